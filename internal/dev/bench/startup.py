"""Time from starting `kerneltap mcp` to its answer to `initialize`."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator

from jupyter_client.connect import write_connection_file

from .report import Row, in_turns, milliseconds
from .sandbox import Sandbox

STALE_FILES = 200


def leave_stale_files(sandbox: Sandbox, count: int) -> None:
    """Writes what crashed kernels of this workspace would have left."""
    for i in range(count):
        write_connection_file(
            str(sandbox.new_connection_file()),
            ip="127.0.0.1",
            key=b"stale",
            kernel_name="python3",
            jupyter_session=str(sandbox.workspace / f"old-{i}.ipynb"),
        )


def rows(sandbox: Sandbox) -> Iterator[Row]:
    def start_kerneltap() -> float:
        start = time.perf_counter()
        with sandbox.agent():
            return (time.perf_counter() - start) * 1000

    def import_jupyter_client() -> None:
        command = [sys.executable, "-c", "import jupyter_client"]
        subprocess.run(command, cwd=sandbox.workspace, check=True)

    leave_stale_files(sandbox, STALE_FILES)
    ours, baseline = in_turns(
        start_kerneltap, lambda: milliseconds(import_jupyter_client), samples=30, warm_up=3
    )
    yield Row(
        f"Start to `initialize`, with {STALE_FILES} stale connection files",
        "ms",
        ours,
        baseline,
        '`python -c "import jupyter_client"`',
        max_ratio=0.2,
    )
