"""Each kind of work at ten times its size, against the same at normal size."""

from __future__ import annotations

import itertools
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from . import audit, intake, listing, overhead, startup
from .agent import Agent
from .recorder import cpu_seconds, record
from .report import Row, in_turns, milliseconds
from .sandbox import Sandbox, open_sandbox

FACTOR = 10
# Long work is done in parts, so that the two sizes can take turns.
PARTS = 5


class Cost(NamedTuple):
    milliseconds: float
    mebibytes: float


Sampler = Callable[[], Cost]
Workload = Callable[[Sandbox, int], AbstractContextManager[Sampler]]


def peak_mebibytes(pid: int) -> float:
    """Only Linux keeps a running process's peak. Elsewhere this is its present size."""
    if sys.platform == "linux":
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return float(psutil.Process(pid).memory_info().rss) / 2**20


def list_all_pages(agent: Agent) -> str:
    pages = [agent.call("list_variables")]
    while more := re.search(r"more: pass offset\D*(\d+)", pages[-1]):
        pages.append(agent.call("list_variables", offset=int(more[1])))
    return "\n".join(pages)


@contextmanager
def variables(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    with sandbox.kernel(listing.set_up(count)), sandbox.agent() as agent:
        listing.check_complete(list_all_pages(agent), count)
        yield lambda: Cost(milliseconds(lambda: list_all_pages(agent)), peak_mebibytes(agent.pid))


@contextmanager
def kernels(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    def start_and_list_each() -> Cost:
        start = time.perf_counter()
        with sandbox.agent() as agent:
            for number, file in enumerate(files):
                text = agent.call("list_variables", kernel=file.stem.removeprefix("kernel-"))
                if f"number: int = {number}" not in text:
                    raise RuntimeError(f"kernel {number} did not answer:\n{text}")
            return Cost((time.perf_counter() - start) * 1000, peak_mebibytes(agent.pid))

    with ExitStack() as stack:
        users = [stack.enter_context(sandbox.kernel(f"number = {n}")) for n in range(count)]
        files = [Path(user.connection_file) for user in users]
        start_and_list_each()  # puts the probes in
        yield start_and_list_each


@contextmanager
def stale_files(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    """Goes on to a listing, so that no reading of the files can hide behind `initialize`."""
    startup.leave_stale_files(sandbox, count)
    with kernels(sandbox, 1) as sampler:
        yield sampler


def cost_to(processes: list[psutil.Process], action: Callable[[], None]) -> Cost:
    before = sum(map(cpu_seconds, processes))
    action()
    spent = sum(map(cpu_seconds, processes)) - before
    return Cost(spent * 1000, sum(peak_mebibytes(process.pid) for process in processes))


@contextmanager
def images(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    runs = itertools.count(2)
    batch = intake.COUNT // PARTS  # more in one cell could overflow the user's own queue

    def display_part() -> None:
        for _ in range(count // intake.COUNT):
            intake.display_images(user, batch)
            intake.await_run(agent, next(runs))

    with sandbox.kernel(intake.SET_UP) as user, sandbox.agent() as agent:
        intake.await_run(agent, 1)
        yield lambda: cost_to([psutil.Process(agent.pid)], display_part)
        intake.check_images(agent, count)


@contextmanager
def cells(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    part = count // PARTS
    last_runs = itertools.count(1 + part, part)

    def run_part() -> None:
        overhead.run_cells(user, part)
        intake.await_run(agent, next(last_runs))

    with sandbox.kernel("pass") as user:
        recorder = record(sandbox, user.connection_file)
        with sandbox.agent() as agent:
            agent.call("list_variables")
            yield lambda: cost_to([psutil.Process(agent.pid), recorder], run_part)


def link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # another file system, or another user's file
        shutil.copyfile(source, destination)


@contextmanager
def corpora(sandbox: Sandbox, count: int) -> Iterator[Sampler]:
    for n in range(count):
        corpus = os.environ[audit.CORPUS_VARIABLE]
        shutil.copytree(corpus, sandbox.workspace / str(n), copy_function=link_or_copy)
    command = [str(sandbox.binary), "audit", str(sandbox.workspace)]
    yield lambda: Cost(audit.run_time(command, sandbox), audit.peak_mebibytes(command, sandbox))


def compare(
    binary: Path, measure: str, workload: Workload, size: int, *, samples: int
) -> Iterator[Row]:
    with (
        open_sandbox(binary) as one,
        open_sandbox(binary) as other,
        workload(one, size * FACTOR) as sample_large,
        workload(other, size) as sample_normal,
    ):
        large, normal = in_turns(sample_large, sample_normal, samples=samples, warm_up=0)
    name = f"the same with {size:,}"
    ours, baseline = ([cost.milliseconds for cost in side] for side in (large, normal))
    yield Row(measure.format(f"{size * FACTOR:,}"), "ms", ours, baseline, name, max_ratio=FACTOR)
    ours, baseline = ([max(cost.mebibytes for cost in side)] for side in (large, normal))
    yield Row("Peak memory of that", "MiB", ours, baseline, name, max_ratio=FACTOR)


def rows(sandbox: Sandbox) -> Iterator[Row]:
    plan: list[tuple[str, Workload, int, int]] = [
        ("List {} variables, every page", variables, listing.COUNT, 50),
        ("Start and list, with {} stale connection files", stale_files, startup.STALE_FILES, 15),
        ("Start, and list each of {} kernels", kernels, 1, 15),
        ("CPU time of `mcp` for a fifth of {} images", images, intake.COUNT, PARTS),
        ("CPU time to observe and record a fifth of {} cells", cells, overhead.COUNT, PARTS),
    ]
    if os.environ.get(audit.CORPUS_VARIABLE):
        plan.append(("Audit {} copies of the corpus", corpora, 1, 3))
    for measure, workload, size, samples in plan:
        yield from compare(sandbox.binary, measure, workload, size, samples=samples)
