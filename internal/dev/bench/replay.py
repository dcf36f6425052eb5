"""Replaying notebooks beside `jupyter execute`, papermill and nbval: whole processes."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import nbformat
import psutil
import zmq
from jupyter_client.connect import write_connection_file
from jupyter_client.session import Session

from .report import Row, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

PROGRAMS = Path(__file__).resolve().parents[3] / ".tools" / "runners" / "bin"
# By default it saves after each cell, which the others do not, and takes minutes over 1,000 cells.
PAPERMILL = [str(PROGRAMS / "papermill"), "--no-progress-bar", "--no-request-save-on-cell-execute"]
MIB = 1 << 20
QUIET = subprocess.DEVNULL
# Its name, notebooks, cells in each, and the goal as a share of the fastest other program's time.
CASES = [
    ("a notebook of 20 cells", 1, 20, 0.5),
    ("a folder of 20 such notebooks", 20, 20, 0.5),
    ("a notebook of 1,000 cells", 1, 1000, 0.75),
]
OURS, FLOOR = "kerneltap", "The floor: the kernel alone, over bare sockets"

# Below the ephemeral range, where a connection attempt could take a port before the kernel does.
first_ports = itertools.count(21000, 5)


def sources(cells: int) -> list[str]:
    return [f"x = {i}\nprint(x * 2)" for i in range(cells)]


def write_notebook(path: Path, cells: int) -> Path:
    notebook = nbformat.v4.new_notebook(
        metadata={"kernelspec": {"name": "python3", "display_name": "3", "language": "python"}}
    )
    for i, source in enumerate(sources(cells)):
        printed = nbformat.v4.new_output("stream", name="stdout", text=f"{i * 2}\n")
        notebook.cells.append(
            nbformat.v4.new_code_cell(source, execution_count=i + 1, outputs=[printed])
        )
    nbformat.write(notebook, path)
    return path


def environment(sandbox: Sandbox) -> dict[str, str]:
    """Gives every program the same kernel."""
    return {
        **sandbox.env,
        "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(PROGRAMS.parent),
        "JUPYTER_DATA_DIR": str(sandbox.root / "data"),
    }


def run_all(commands: Sequence[Sequence[str | Path]], sandbox: Sandbox) -> None:
    for command in commands:
        done = subprocess.run(
            command, cwd=sandbox.workspace, env=environment(sandbox), capture_output=True
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command[0]} failed:\n{(done.stdout + done.stderr).decode()}")


def run_bare(cells: int, sandbox: Sandbox) -> None:
    """Starts a kernel, sends it each cell once the last has ended, and kills it."""
    first = next(first_ports)
    file, info = write_connection_file(
        str(sandbox.new_connection_file()),
        ip="127.0.0.1",
        key=os.urandom(16).hex().encode(),
        shell_port=first,
        iopub_port=first + 1,
        stdin_port=first + 2,
        hb_port=first + 3,
        control_port=first + 4,
    )
    session = Session(key=info["key"].encode())
    command = [str(PROGRAMS / "python"), "-m", "ipykernel_launcher", "-f", file]
    command.append("--HistoryManager.hist_file=:memory:")  # as kerneltap and nbclient do
    with (
        subprocess.Popen(command, env=environment(sandbox), stdout=QUIET, stderr=QUIET) as kernel,
        zmq.Context() as context,
        context.socket(zmq.DEALER) as shell,
        context.socket(zmq.SUB) as iopub,
    ):
        try:
            iopub.subscribe(b"")
            for socket, port in ((shell, info["shell_port"]), (iopub, info["iopub_port"])):
                socket.reconnect_ivl, socket.linger, socket.rcvtimeo = 5, 0, PATIENCE_SECONDS * 1000
                socket.connect(f"tcp://127.0.0.1:{port}")
            iopub.recv_multipart()  # the welcome, which proves the subscription
            for code in sources(cells):
                session.send(shell, "execute_request", {"code": code, "silent": False})
                shell.recv_multipart()
                while json.loads(iopub.recv_multipart()[-1]).get("execution_state") != "idle":
                    pass
        finally:
            kernel.kill()
            os.remove(file)


def run_floor(notebooks: int, cells: int, sandbox: Sandbox) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda _: run_bare(cells, sandbox), range(notebooks)))


def own_peak(command: Sequence[str | Path], sandbox: Sandbox, *, every: float = 0.002) -> float:
    """Samples the process alone, since the peak that wait4 gives covers its kernels too."""
    peak = 0
    with subprocess.Popen(
        command, cwd=sandbox.workspace, env=environment(sandbox), stdout=QUIET, stderr=QUIET
    ) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            with suppress(psutil.ZombieProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(every)
    if child.returncode != 0:
        raise RuntimeError(f"{command[0]} failed")
    return peak / MIB


def write_folder(count: int, cells: int, sandbox: Sandbox) -> tuple[Path, list[Path]]:
    folder = sandbox.workspace / f"{count}x{cells}"
    folder.mkdir()
    return folder, [write_notebook(folder / f"{i}.ipynb", cells) for i in range(count)]


def case_rows(name: str, count: int, cells: int, goal: float, sandbox: Sandbox) -> Iterator[Row]:
    folder, files = write_folder(count, cells, sandbox)
    ours: list[str | Path] = [sandbox.binary, "replay", "--fail-on=difference", folder]
    execute: list[str | Path] = [PROGRAMS / "jupyter", "execute", *files]
    commands: dict[str, Sequence[Sequence[str | Path]]] = {
        OURS: [ours],
        "`jupyter execute`": [execute],
        "papermill": [[*PAPERMILL, file, sandbox.root / "out.ipynb"] for file in files],
        "nbval": [[PROGRAMS / "pytest", "-q", "-p", "no:cacheprovider", "--nbval", folder]],
    }
    sides: dict[str, Callable[[], None]] = {
        side: partial(run_all, each, sandbox) for side, each in commands.items()
    }
    sides[FLOOR] = partial(run_floor, count, cells, sandbox)
    # In turns, so that a change in load meets all. The small case, first, warms up for all.
    warm_up, samples = (1, 5) if count * cells < 100 else (0, 3)
    rounds = [
        {side: milliseconds(run) for side, run in sides.items()} for _ in range(warm_up + samples)
    ]
    times = {side: [one[side] for one in rounds[warm_up:]] for side in sides}
    fastest = min(commands.keys() - {OURS}, key=lambda side: median(times[side]))
    for side in list(sides)[1:]:
        limit = goal if side == fastest else None
        yield Row(f"Replay {name}", "ms", times[OURS], times[side], side, max_ratio=limit)
    yield Row(
        "Its peak memory, without kernels",
        "MiB",
        [own_peak(ours, sandbox)],
        [own_peak(execute, sandbox)],
        "`jupyter execute`",
        max_value=50,
    )


def rows(sandbox: Sandbox) -> Iterator[Row]:
    if not PROGRAMS.is_dir():
        sys.exit(f"{PROGRAMS.parent} is missing: `make bench` installs it.")
    for case in CASES:
        yield from case_rows(*case, sandbox)
