"""How much slower a cell of pure Python is while its stack is sampled."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from statistics import mean

from .report import Row, in_turns
from .sandbox import PATIENCE_SECONDS, Sandbox

SAMPLES = 15
SECONDS = 1.0

# The cell does the same work again and again, and notes when each round starts and ends.
SETUP = """
import json, os, time

rounds = []

def step(n):
    return sum(i * i for i in range(n))

def train():
    while not os.path.exists("stop"):
        start = time.time()
        for _ in range(50):
            step(10_000)
        rounds.append((start, time.time()))
"""


def rows(sandbox: Sandbox) -> Iterator[Row]:
    with sandbox.kernel(SETUP) as user, sandbox.agent() as agent:
        agent.call("get_stack", sample_seconds=0.1)  # loads the sampler
        user.execute("train()", user_expressions={"rounds": "json.dumps(rounds)"})

        def sample() -> None:
            if "Share of the time" not in (text := agent.call("get_stack", sample_seconds=SECONDS)):
                raise RuntimeError(f"no profile in {text}")

        time.sleep(0.5)
        sampled, alone = in_turns(
            lambda: span(sample),
            lambda: span(lambda: time.sleep(SECONDS)),
            samples=SAMPLES,
            warm_up=1,
        )
        (sandbox.workspace / "stop").touch()
        reply = user.get_shell_msg(timeout=PATIENCE_SECONDS)
    (sandbox.workspace / "stop").unlink()
    listed = reply["content"]["user_expressions"]["rounds"]["data"]["text/plain"]
    rounds = json.loads(listed.strip("'"))

    def within(spans: list[tuple[float, float]]) -> list[float]:
        return [
            mean((end - start) * 1000 for start, end in rounds if since <= start and end <= until)
            for since, until in spans
        ]

    measure = "A round of a busy cell, while `sample_seconds` watches it"
    yield Row(measure, "ms", within(sampled), within(alone), "the same, unwatched", max_ratio=1.03)


def span(action: Callable[[], None]) -> tuple[float, float]:
    start = time.time()
    action()
    return start, time.time()
