"""A small question to a copy of a 2 GB kernel, and how long making the copy pauses a cell."""

from __future__ import annotations

from collections.abc import Iterator

from .agent import Agent
from .execute import allow, run_through_mcp
from .report import Row, in_turns, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

SAMPLES = 50

SETUP = """
import os, time
import numpy as np

data = np.ones(250_000_000)
pauses = [0.0]

def spin():
    last = time.perf_counter()
    while True:
        time.sleep(0.0002)
        now = time.perf_counter()
        pauses[-1] = max(pauses[-1], now - last)
        last = now
        if os.path.exists(str(len(pauses))):
            pauses.append(0.0)
        if os.path.exists("stop"):
            return
"""


def ask(agent: Agent) -> None:
    if "result: 10" not in (text := agent.call("execute_in_copy", code="int(data[:10].sum())")):
        raise RuntimeError(f"no result in {text}")


def rows(sandbox: Sandbox) -> Iterator[Row]:
    allow(sandbox)
    with sandbox.kernel(SETUP) as user, sandbox.agent() as agent:
        ours, baseline = in_turns(
            lambda: milliseconds(lambda: ask(agent)),
            lambda: milliseconds(lambda: run_through_mcp(agent)),
            samples=SAMPLES,
            warm_up=3,
        )
        # The cell notes its longest pause until a numbered file appears, once for each copy.
        user.execute("spin()", user_expressions={"pauses": "tuple(pauses)"})
        for number in range(1, SAMPLES + 2):
            ask(agent)
            (sandbox.workspace / str(number)).touch()
        (sandbox.workspace / "stop").touch()
        reply = user.get_shell_msg(timeout=PATIENCE_SECONDS)
    listed = reply["content"]["user_expressions"]["pauses"]["data"]["text/plain"]
    pauses = [float(seconds) * 1000 for seconds in listed.strip("()").split(",")][1:-1]
    trivial = "a trivial `execute_code`"
    yield Row("Ask a new copy of a 2 GB kernel", "ms", ours, baseline, trivial, max_ratio=20)
    yield Row("A cell's longest pause for that", "ms", pauses, baseline, trivial, max_ratio=10)
