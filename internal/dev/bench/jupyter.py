"""A real Jupyter Server on loopback, with one notebook open."""

from __future__ import annotations

import json
import secrets
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from .sandbox import PATIENCE_SECONDS, Sandbox

NOTEBOOK = "analysis.ipynb"

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.extension_manager=readonly",  # the default one asks PyPI
    "--LabApp.expose_app_in_browser=True",
]


@dataclass(frozen=True)
class Server:
    url: str
    token: str

    def post(self, path: str, /, **body: object) -> Any:
        request = urllib.request.Request(
            f"{self.url}/{path}",
            json.dumps(body).encode(),
            {"Authorization": f"token {self.token}", "Content-Type": "application/json"},
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response)

    def open_notebook(self) -> str:
        """Returns the id of the notebook's new kernel."""
        session = self.post("api/sessions", path=NOTEBOOK, type="notebook", kernel={})
        return str(session["kernel"]["id"])


def await_port(process: subprocess.Popen[bytes], sandbox: Sandbox, log: Path) -> int:
    file = sandbox.runtime / f"jpserver-{process.pid}.json"
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if "is running at" in log.read_text():
            return int(json.loads(file.read_text())["port"])
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")


@contextmanager
def jupyter_lab(programs: Path, sandbox: Sandbox) -> Iterator[Server]:
    (sandbox.workspace / NOTEBOOK).write_text(nbformat.writes(nbformat.v4.new_notebook()))
    token, log = secrets.token_hex(), sandbox.root / "server.log"
    own = {f"JUPYTER_{kind}_DIR": str(sandbox.root / kind.lower()) for kind in ("CONFIG", "DATA")}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [programs / "jupyter-lab", *OPTIONS],
            cwd=sandbox.workspace,
            env={**sandbox.env, **own, "JUPYTER_TOKEN": token},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ) as process,
    ):
        try:
            yield Server(f"http://127.0.0.1:{await_port(process, sandbox, log)}", token)
        finally:
            process.terminate()
