"""The user's side of the demo: a real kernel, driven as a notebook drives it."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

PATIENCE_SECONDS = 120
OUTPUT_TYPES = ("stream", "display_data", "execute_result", "error")


class User:
    """Runs the code cells of a notebook from top to bottom, and edits it."""

    def __init__(self, client: BlockingKernelClient, notebook: Path) -> None:
        self._path = notebook
        self._notebook = json.loads(notebook.read_text(encoding="utf-8"))
        code = [cell for cell in self._notebook["cells"] if cell["cell_type"] == "code"]
        self._cells = enumerate(code, start=1)
        self._client = client
        self._running = ""
        self._outputs: list[dict[str, Any]] = []

    def start_next_cell(self) -> None:
        count, cell = next(self._cells)
        code = "".join(cell["source"])
        print(f"\nThe user runs In[{count}]:\n{textwrap.indent(code, '    ')}")
        self._outputs = []
        cell.update(execution_count=count, outputs=self._outputs)
        self._running = self._client.execute(code)

    def delete_cell(self, count: int) -> None:
        cells = self._notebook["cells"]
        cells[:] = [cell for cell in cells if cell.get("execution_count") != count]

    def save(self) -> None:
        self._path.write_text(json.dumps(self._notebook, indent=1), encoding="utf-8")

    def run_next_cell(self) -> None:
        self.start_next_cell()
        self.wait_until_done()

    def wait_for_output(self) -> None:
        for message in self._messages_of_running_cell():
            if message["msg_type"] == "stream":
                return
        raise RuntimeError("the cell ended without printing anything")

    def wait_until_done(self) -> None:
        for _ in self._messages_of_running_cell():
            pass

    def _messages_of_running_cell(self) -> Iterator[dict[str, Any]]:
        while True:
            message = self._client.get_iopub_msg(timeout=PATIENCE_SECONDS)
            if message["parent_header"].get("msg_id") != self._running:
                continue
            if message["content"].get("execution_state") == "idle":
                return
            if message["msg_type"] in OUTPUT_TYPES:
                message["content"].pop("transient", None)
                self._outputs.append({"output_type": message["msg_type"], **message["content"]})
            yield message


@contextmanager
def open_notebook(notebook: Path, connection_file: Path, env: dict[str, str]) -> Iterator[User]:
    """Starts a kernel for the notebook the way Jupyter Server does."""
    manager = KernelManager(connection_file=str(connection_file))
    manager.start_kernel(
        cwd=str(notebook.parent),
        env={**env, "JPY_SESSION_NAME": str(notebook)},
        extra_arguments=["--log-level=ERROR"],
    )
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=PATIENCE_SECONDS)
        yield User(client, notebook)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
