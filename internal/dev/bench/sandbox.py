"""Kernels and servers in directories of their own."""

from __future__ import annotations

import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

from .agent import Agent

PATIENCE_SECONDS = 60


class Sandbox:
    def __init__(self, binary: Path, root: Path) -> None:
        self.binary = binary
        self.root = root
        self.workspace = root / "work"
        self.runtime = root / "run"
        self.workspace.mkdir()
        self.runtime.mkdir()
        self.env = {
            **os.environ,
            "JUPYTER_RUNTIME_DIR": str(self.runtime),
            "IPYTHONDIR": str(root / "ipython"),
            "XDG_CONFIG_HOME": str(root / "config"),
            "KERNELTAP_SEARCH_DIR": str(root),
            "KERNELTAP_STATE_DIR": str(root / "state"),
        }

    def new_connection_file(self) -> Path:
        return self.runtime / f"kernel-{uuid.uuid4()}.json"

    @contextmanager
    def kernel(self, code: str, *, is_target: bool = True) -> Iterator[BlockingKernelClient]:
        """Starts a kernel that has run `code`, inside the workspace or out of kerneltap's sight."""
        manager = KernelManager(connection_file=str(self.new_connection_file()))
        manager.start_kernel(
            cwd=str(self.workspace if is_target else self.root),
            env=self.env,
            extra_arguments=["--log-level=ERROR"],
        )
        client = manager.client()
        try:
            client.start_channels(hb=False)
            client.wait_for_ready(timeout=PATIENCE_SECONDS)
            reply = client.execute_interactive(code, timeout=PATIENCE_SECONDS)
            if reply["content"]["status"] != "ok":
                raise RuntimeError(f"the kernel's set-up failed: {reply}")
            yield client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)

    @contextmanager
    def agent(self, *command: str | Path) -> Iterator[Agent]:
        """Starts `kerneltap mcp`, or another server, and yields once it is initialized."""
        with subprocess.Popen(
            command or [self.binary, "mcp"],
            cwd=self.workspace,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as server:
            agent = Agent(server)
            agent.initialize()
            yield agent


@contextmanager
def open_sandbox(binary: Path) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="kerneltap-bench-") as root:
        yield Sandbox(binary, Path(root).resolve())
