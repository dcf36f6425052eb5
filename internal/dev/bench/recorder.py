"""What recording costs: memory and CPU while idle, and time at a kernel's start."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from jupyter_client.connect import write_connection_file

from .report import Row, in_turns
from .sandbox import PATIENCE_SECONDS, Sandbox

SETTLE_SECONDS = 3
IDLE_SECONDS = 10
ROOT = Path(__file__).resolve().parents[3]
KERNEL = ["python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]

# Stands in for ipykernel, whose own start varies by far more than kerneltap adds to it.
FIRST_LINE = "import sys; print(flush=True); sys.stdin.read()"

PLOTS = """
import matplotlib.pyplot as plt
for n in range(25):
    plt.plot([i * i % (n + 7) for i in range(200)])
    plt.show()
"""


def recorder_of(connection_file: str) -> psutil.Process:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[1:3] == ["record", connection_file]:
                return process
        time.sleep(0.01)
    raise RuntimeError("no recorder is running")


def record(sandbox: Sandbox, connection_file: str) -> psutil.Process:
    command = [str(sandbox.binary), "connect", connection_file]
    subprocess.run(command, env=sandbox.env, check=True, capture_output=True)
    return recorder_of(connection_file)


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def unshared_mebibytes(process: psutil.Process) -> float:
    """Leaves out the binary's own pages, whose number varies with the system's file cache."""
    memory = process.memory_info()
    return float(memory.rss - getattr(memory, "shared", 0)) / 2**20


def idle_rows(sandbox: Sandbox) -> Iterator[Row]:
    with sandbox.kernel("import os") as user:
        recorder = record(sandbox, user.connection_file)
        user.execute_interactive(PLOTS, timeout=PATIENCE_SECONDS, output_hook=lambda _: None)
        reply = user.execute("", silent=True, user_expressions={"pid": "os.getpid()"}, reply=True)
        kernel_pid = int(reply["content"]["user_expressions"]["pid"]["data"]["text/plain"])
        kernel = psutil.Process(kernel_pid)
        time.sleep(SETTLE_SECONDS)
        ours, kernels, cpu, own = [], [], [], []
        for _ in range(3):
            before = cpu_seconds(recorder)
            time.sleep(IDLE_SECONDS)
            cpu.append((cpu_seconds(recorder) - before) * 1000)
            ours.append(recorder.memory_info().rss / 2**20)
            own.append(unshared_mebibytes(recorder))
            kernels.append(kernel.memory_info().rss / 2**20)
    yield Row(
        "Recorder's idle memory, after 25 plots", "MiB", ours, kernels, "the kernel", max_value=20
    )
    yield Row("The part of that which recorders cannot share", "MiB", own, ours, "all of it")
    # The system counts CPU time in ticks of 10 ms, so less than one is not measurable.
    yield Row(
        f"Recorder's CPU time in {IDLE_SECONDS} idle seconds",
        "ms",
        cpu,
        [IDLE_SECONDS * 1000.0] * len(cpu),
        "the time that passed",
        max_value=0,
    )


def lay_out_package(sandbox: Sandbox) -> None:
    """Gives kernels the Python package and its binary, as `pip install --target` would."""
    site = sandbox.root / "site"
    shutil.copytree(ROOT / "python" / "kerneltap", site / "kerneltap")
    (site / "bin").mkdir()
    (site / "bin" / "kerneltap").symlink_to(sandbox.binary)
    (site / "ipykernel_launcher.py").write_text(FIRST_LINE)
    sandbox.env["PYTHONPATH"] = str(site)


def start_milliseconds(sandbox: Sandbox, argv: list[str]) -> float:
    """Times a kernelspec's command, until the first line of the kernel's own code."""
    file = str(sandbox.new_connection_file())
    write_connection_file(file, ip="127.0.0.1", key=b"bench")
    names = {"python": sys.executable, "{connection_file}": file}
    start = time.perf_counter()
    with subprocess.Popen(
        [names.get(word, word) for word in argv],
        cwd=sandbox.workspace,
        env=sandbox.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as kernel:
        if not (kernel.stdout and kernel.stdout.readline()):
            raise RuntimeError(f"{argv} did not reach the kernel's code")
        elapsed = (time.perf_counter() - start) * 1000
        if argv != KERNEL:
            recorder_of(file).terminate()
    return elapsed


def start_row(sandbox: Sandbox, what: str, argv: list[str]) -> Row:
    ours, plain = in_turns(
        lambda: start_milliseconds(sandbox, argv),
        lambda: start_milliseconds(sandbox, KERNEL),
        samples=30,
        warm_up=1,
    )
    added = [with_it - without for with_it, without in zip(ours, plain, strict=True)]
    return Row(
        f"Time by which {what} delays a kernel's first line",
        "ms",
        added,
        plain,
        "a plain kernel's time to that line",
        max_value=100,
    )


def rows(sandbox: Sandbox) -> Iterator[Row]:
    yield from idle_rows(sandbox)
    lay_out_package(sandbox)
    packaged = json.loads((ROOT / "kernel.json").read_text(encoding="utf-8"))["argv"]
    yield start_row(sandbox, "`kernel.json`", packaged)
    launcher = [str(sandbox.binary), "launch", "--connection-file", "{connection_file}", "--"]
    yield start_row(sandbox, "`launch`", [*launcher, *KERNEL])
