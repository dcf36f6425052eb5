"""Resident memory while attached to one idle kernel."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator

from .report import Row, in_turns
from .sandbox import Sandbox

IDLE_SECONDS = 3

BARE_CLIENT = """
import sys
from jupyter_client import BlockingKernelClient
client = BlockingKernelClient(connection_file=sys.argv[1])
client.load_connection_file()
client.start_channels()
client.kernel_info(reply=True, timeout=60)
print("attached", flush=True)
sys.stdin.read()
client.stop_channels()
"""


def idle_mebibytes(pid: int) -> float:
    time.sleep(IDLE_SECONDS)
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def rows(sandbox: Sandbox) -> Iterator[Row]:
    def kerneltap() -> float:
        with sandbox.agent() as agent:
            if "answer: int = 42" not in (listing := agent.call("list_variables")):
                raise RuntimeError(f"kerneltap did not attach:\n{listing}")
            return idle_mebibytes(agent.pid)

    def bare_client(connection_file: str) -> float:
        with subprocess.Popen(
            [sys.executable, "-c", BARE_CLIENT, connection_file],
            cwd=sandbox.workspace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as client:
            if not (client.stdout and client.stdout.readline()):
                raise RuntimeError("jupyter_client did not attach")
            return idle_mebibytes(client.pid)

    with sandbox.kernel("answer = 42") as user:
        ours, baseline = in_turns(
            kerneltap, lambda: bare_client(user.connection_file), samples=3, warm_up=0
        )
    yield Row(
        "Idle resident memory with one kernel, after a listing",
        "MiB",
        ours,
        baseline,
        "Python with an attached jupyter_client",
        max_value=30,
    )
