"""The CPU time of taking in images from IOPub, against jupyter_client receiving the same ones."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

import psutil
from jupyter_client.blocking.client import BlockingKernelClient

from .agent import Agent
from .recorder import cpu_seconds
from .report import Row
from .sandbox import PATIENCE_SECONDS, Sandbox

# Enough for many of the 10 ms ticks in which the system counts a process's CPU time, and fewer
# than the 1,000 messages that ZeroMQ queues for a slow subscriber.
COUNT = 800
SAMPLES = 7

# Noise does not compress, so this PNG has 200 kB before base64.
SET_UP = """
import base64, io, random
from PIL import Image
file = io.BytesIO()
Image.frombytes("RGB", (258, 258), random.Random(0).randbytes(258 * 258 * 3)).save(file, "PNG")
assert 200_000 <= file.tell() < 202_000
bundle = {"image/png": base64.b64encode(file.getvalue()).decode(), "text/plain": "<Figure>"}
"""


def display_images(user: BlockingKernelClient, count: int) -> None:
    """Has a kernel that ran SET_UP display images, and returns once the client has every one."""
    request = user.execute(f"for _ in range({count}): display(bundle, raw=True)")
    received = 0
    while True:
        message = user.get_iopub_msg(timeout=PATIENCE_SECONDS)
        if message["parent_header"].get("msg_id") != request:
            continue
        if message["msg_type"] == "display_data":
            received += len(message["content"]["data"]["image/png"]) > 200_000
        elif message["content"].get("execution_state") == "idle":
            break
    user.get_shell_msg(timeout=PATIENCE_SECONDS)
    if received != count:
        raise RuntimeError(f"jupyter_client got {received} of {count} images")


def await_run(agent: Agent, count: int) -> None:
    """Returns once kerneltap has heard the end of the cell with this execution count."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while f"In[{count}] by person, ok" not in (text := agent.call("get_activity", limit=1)):
        if time.monotonic() > deadline:
            raise RuntimeError(f"kerneltap did not hear In[{count}] end:\n{text}")
        time.sleep(0.01)


def check_images(agent: Agent, count: int) -> None:
    """Each image that kerneltap took in is either kept, or counted as dropped to make room."""
    text = agent.call("get_images", limit=1)
    dropped = re.search(r"(\d+) older images dropped: only the newest (\d+) are kept", text)
    if not dropped or sum(map(int, dropped.groups())) != count or "258x258" not in text:
        raise RuntimeError(f"kerneltap did not get all {count} images:\n{text}")


def rows(sandbox: Sandbox) -> Iterator[Row]:
    ours, baseline = [], []
    with sandbox.kernel(SET_UP) as user, sandbox.agent() as agent:
        server = psutil.Process(agent.pid)
        await_run(agent, 1)
        for sample in range(1 + SAMPLES):
            ours_before, baseline_before = cpu_seconds(server), time.process_time()
            display_images(user, COUNT)
            baseline.append((time.process_time() - baseline_before) * 1000)
            await_run(agent, sample + 2)
            ours.append((cpu_seconds(server) - ours_before) * 1000)
        check_images(agent, COUNT * (1 + SAMPLES))
    yield Row(
        f"CPU time to take in {COUNT} images of 200 kB from IOPub",
        "ms",
        ours[1:],
        baseline[1:],
        "jupyter_client, receiving the same messages",
        max_ratio=0.5,
    )
