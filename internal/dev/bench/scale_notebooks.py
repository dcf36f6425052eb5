"""Editing, running, copying and replaying at ten times the size, against the normal size."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Browser

from . import copies, editing, replay
from .agent import Agent
from .execute import allow
from .report import Row, milliseconds
from .sandbox import Sandbox
from .scale import Cost, Sampler, Workload, compare, peak_mebibytes

BOOK = "book.ipynb"
CELLS = 20


def timed(agent: Agent, action: Callable[[], object]) -> Sampler:
    action()  # the first call finds the tab, or puts the probe in
    return lambda: Cost(milliseconds(action), peak_mebibytes(agent.pid))


def read_all_pages(agent: Agent, cells: int) -> None:
    pages = [agent.call("nb_read", path=BOOK)]
    while more := re.search(r"pass offset\D*(\d+)", pages[-1]):
        pages.append(agent.call("nb_read", path=BOOK, offset=int(more[1])))
    if "user's tab" not in pages[0] or f"id=c{cells - 1}" not in pages[-1]:
        raise RuntimeError(f"the tab was not read to its end:\n{pages[-1]}")


@contextmanager
def agent_with_tab(chromium: Browser, sandbox: Sandbox, cells: int) -> Iterator[Agent]:
    editing.write_notebook(sandbox, BOOK, cells)
    with editing.lab_with_extension(sandbox) as server, sandbox.agent() as agent:
        editing.open_tab(chromium, server, BOOK)
        yield agent


@contextmanager
def tab_reads(chromium: Browser, sandbox: Sandbox, cells: int) -> Iterator[Sampler]:
    with agent_with_tab(chromium, sandbox, cells) as agent:
        yield timed(agent, lambda: read_all_pages(agent, cells))


@contextmanager
def tab_edits(chromium: Browser, sandbox: Sandbox, cells: int) -> Iterator[Sampler]:
    with agent_with_tab(chromium, sandbox, cells) as agent:
        agent.call("nb_read", path=BOOK)
        yield timed(agent, lambda: editing.edit(agent, BOOK))


@contextmanager
def file_edits(sandbox: Sandbox, cells: int) -> Iterator[Sampler]:
    editing.write_notebook(sandbox, BOOK, cells)
    with sandbox.agent() as agent:
        agent.call("nb_read", path=BOOK)
        yield timed(agent, lambda: editing.edit(agent, BOOK, "in the file"))


@contextmanager
def own_runs(sandbox: Sandbox, cells: int) -> Iterator[Sampler]:
    def run_all() -> None:
        text = agent.call("run_cells", path=BOOK, select="all", timeout_seconds=600)
        if f"id=c{cells - 1}" not in text:
            raise RuntimeError(f"the last cell did not run:\n{text}")

    allow(sandbox)
    editing.write_notebook(sandbox, BOOK, cells)
    sandbox.env = replay.environment(sandbox)
    with sandbox.agent() as agent:
        agent.call("open_notebook", path=BOOK)
        yield timed(agent, run_all)


@contextmanager
def kernel_copies(sandbox: Sandbox, megabytes: int) -> Iterator[Sampler]:
    allow(sandbox)
    code = f"import numpy as np\ndata = np.ones({megabytes * 125_000})"
    with sandbox.kernel(code), sandbox.agent() as agent:
        yield timed(agent, lambda: copies.ask(agent))


@contextmanager
def replays(sandbox: Sandbox, notebooks: int, cells: int) -> Iterator[Sampler]:
    def sample() -> Cost:
        start = time.perf_counter()
        peak = replay.own_peak(command, sandbox, every=0.02)
        return Cost((time.perf_counter() - start) * 1000, peak)

    folder, _ = replay.write_folder(notebooks, cells, sandbox)
    command = [str(sandbox.binary), "replay", "--fail-on=difference", str(folder)]
    yield sample


def rows(sandbox: Sandbox) -> Iterator[Row]:
    for measure, in_tab in (
        ("Read {} cells from a tab, every page", tab_reads),
        ("Replace a cell in a tab of {}", tab_edits),
    ):
        with editing.browser() as chromium:
            yield from compare(
                sandbox.binary, measure, partial(in_tab, chromium), CELLS, samples=15
            )
    plan: list[tuple[str, Workload, int, int]] = [
        ("Replace a cell in a file of {}", file_edits, CELLS, 15),
        ("Run {} cells in kerneltap's own kernel, and save their outputs", own_runs, CELLS, 5),
        ("Ask a new copy of a kernel that holds {} MB", kernel_copies, 200, 15),
        ("Replay a notebook of {} cells", lambda box, cells: replays(box, 1, cells), CELLS, 5),
        ("Replay a folder of {} notebooks", partial(replays, cells=CELLS), 20, 1),
    ]
    for measure, workload, size, samples in plan:
        yield from compare(sandbox.binary, measure, workload, size, samples=samples)
