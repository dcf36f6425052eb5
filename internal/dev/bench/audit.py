"""Auditing a folder of notebooks beside ruff, and one very large notebook."""

from __future__ import annotations

import base64
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .report import Row, in_turns
from .sandbox import Sandbox

CORPUS_VARIABLE = "KERNELTAP_CORPUS"
RUFF = "check --no-cache --isolated --select F401,F821,E402"
MIB = 1 << 20

# A child's peak memory starts at its parent's, so a small parent has to start it.
PEAK_MEMORY = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""


def run_time(command: Sequence[str], sandbox: Sandbox) -> float:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    status = subprocess.call(command, stdout=quiet, stderr=quiet, env=sandbox.env)
    if status not in (0, 1):  # 1 is findings
        raise RuntimeError(f"{command[:2]} exited with {status}")
    return (time.perf_counter() - start) * 1000


def peak_mebibytes(command: Sequence[str], sandbox: Sandbox) -> float:
    wrapped = [sys.executable, "-S", "-c", PEAK_MEMORY, *command]
    return int(subprocess.check_output(wrapped, env=sandbox.env)) / MIB


def corpus_rows(corpus: Path, sandbox: Sandbox) -> Iterator[Row]:
    notebooks = [str(path) for path in sorted(corpus.rglob("*.ipynb"))]
    megabytes = sum(os.path.getsize(path) for path in notebooks) / 1e6
    audit = [str(sandbox.binary), "audit", str(corpus)]
    ruff = [str(Path(sys.executable).with_name("ruff")), *RUFF.split(), *notebooks]
    measure = f"Audit {len(notebooks)} notebooks, {megabytes:.0f} MB"
    for command, name, goal in (
        (ruff, f"`ruff {RUFF}`", 0.25),
        (["cat", *notebooks], "`cat`", None),
    ):
        ours, baseline = in_turns(
            lambda: run_time(audit, sandbox),
            lambda command=command: run_time(command, sandbox),  # type: ignore[misc]
            samples=11,
            warm_up=1,
        )
        yield Row(measure, "ms", ours, baseline, name, max_ratio=goal)
    ours, baseline = in_turns(
        lambda: peak_mebibytes(audit, sandbox),
        lambda: peak_mebibytes(ruff, sandbox),
        samples=3,
        warm_up=0,
    )
    yield Row("Peak memory of that audit", "MiB", ours, baseline, "The same ruff", max_value=100)


def write_large_notebook(path: Path) -> None:
    """Writes just under the default limit of 100 MiB, in plots and printed text."""
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["epoch 1, loss 0.25\n"] * 2000},
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"image/png": base64.b64encode(random.Random(1).randbytes(150_000)).decode()},
        },
    ]
    cell = {"cell_type": "code", "execution_count": 1, "source": "plot(x)", "outputs": outputs}
    count = (100 * MIB - 1000) // (len(json.dumps(cell)) + 2)
    path.write_text(json.dumps({"cells": [cell] * count, "metadata": {}, "nbformat": 4}))


def rows(sandbox: Sandbox) -> Iterator[Row]:
    if corpus := os.environ.get(CORPUS_VARIABLE):
        yield from corpus_rows(Path(corpus), sandbox)
    else:
        print(f"Set {CORPUS_VARIABLE} to a folder of notebooks to time its audit.", file=sys.stderr)
    large = sandbox.workspace / "large.ipynb"
    write_large_notebook(large)
    command = [str(sandbox.binary), "audit", str(large)]
    run_time(command, sandbox)
    peaks = [peak_mebibytes(command, sandbox) for _ in range(3)]
    size = [large.stat().st_size / MIB] * len(peaks)
    yield Row(
        "Peak memory to audit one large notebook", "MiB", peaks, size, "Its size", max_ratio=2
    )
