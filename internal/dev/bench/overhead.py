"""How much slower a user's cells are while kerneltap observes and records them."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_client.blocking.client import BlockingKernelClient

from .intake import await_run
from .report import Row, in_turns, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

COUNT = 1000
# The kernels take turns by the batch. By the cell, the work that observers do after one cell
# would slow the baseline's next; by the thousand, the machine's drift would swamp the difference.
BATCH = 20
WARM_UP_BATCHES = 2

CELLS = ["x = {i}", "print('step', x)", "x * 2", "values = [x + n for n in range(10)]"]

# ZeroMQ's own thread takes the messages in, and nothing looks at them.
SUBSCRIBER = """
import sys, zmq
socket = zmq.Context().socket(zmq.SUB)
socket.rcvhwm = 0
socket.subscribe("")
handshake = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED)
socket.connect(sys.argv[1])
assert handshake.poll(60_000)
print("subscribed", flush=True)
sys.stdin.read()
"""


def run_cells(user: BlockingKernelClient, count: int) -> None:
    """Runs short cells, each once the one before has its reply and its `idle`."""
    for i in range(count):
        reply = user.execute_interactive(
            CELLS[i % len(CELLS)].format(i=i), timeout=PATIENCE_SECONDS, output_hook=lambda _: None
        )
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"a cell failed: {reply}")


def time_batches(
    observed: BlockingKernelClient, alone: BlockingKernelClient
) -> tuple[list[float], list[float]]:
    return in_turns(
        lambda: milliseconds(lambda: run_cells(observed, BATCH)),
        lambda: milliseconds(lambda: run_cells(alone, BATCH)),
        samples=COUNT // BATCH,
        warm_up=WARM_UP_BATCHES,
    )


def observed_row(sandbox: Sandbox) -> Row:
    with (
        sandbox.kernel("pass") as observed,
        sandbox.kernel("pass", is_target=False) as alone,
    ):
        file = observed.connection_file
        subprocess.run(
            [sandbox.binary, "connect", file], env=sandbox.env, check=True, capture_output=True
        )
        with sandbox.agent() as agent:
            agent.call("list_variables")  # puts the probe in
            ours, baseline = time_batches(observed, alone)
            last = 1 + COUNT + WARM_UP_BATCHES * BATCH
            await_run(agent, last)
        # A server that starts now has only the recording to tell it of a run's duration.
        with sandbox.agent() as late:
            if f"In[{last}] by person, ok in " not in (text := late.call("get_activity", limit=1)):
                raise RuntimeError(f"the last cell was not recorded:\n{text}")
    return Row(
        f"A user's {COUNT:,} short cells, observed and recorded: each {BATCH} take",
        "ms",
        ours,
        baseline,
        "the same cells, unobserved",
        max_ratio=1.03,
    )


@contextmanager
def idle_subscriber(kernel: BlockingKernelClient) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-c", SUBSCRIBER, f"tcp://{kernel.ip}:{kernel.iopub_port}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as subscriber:
        if not (subscriber.stdout and subscriber.stdout.readline()):
            raise RuntimeError("the subscriber did not attach")
        yield


def floor_row(sandbox: Sandbox) -> Row:
    """What any two listeners cost, whatever they do with what they hear."""
    with (
        sandbox.kernel("pass", is_target=False) as observed,
        sandbox.kernel("pass", is_target=False) as alone,
        idle_subscriber(observed),
        idle_subscriber(observed),
    ):
        heard, baseline = time_batches(observed, alone)
    return Row(
        "The same, with two subscribers that do nothing in place of kerneltap",
        "ms",
        heard,
        baseline,
        "the same cells, unobserved",
    )


def rows(sandbox: Sandbox) -> Iterator[Row]:
    yield observed_row(sandbox)
    yield floor_row(sandbox)
