"""Starting a kernel for a new notebook and running a line in it, against jupyter_client."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Iterator

from .execute import CODE, allow, run_through_mcp
from .report import Row, in_turns
from .sandbox import Sandbox


def rows(sandbox: Sandbox) -> Iterator[Row]:
    def open_notebook() -> float:
        with sandbox.agent() as agent:
            start = time.perf_counter()
            agent.call("open_notebook", path=f"{next(numbers)}.ipynb")
            run_through_mcp(agent)
            return (time.perf_counter() - start) * 1000

    def start_kernel() -> float:
        start = time.perf_counter()
        with sandbox.kernel(f"{CODE};", is_target=False):
            return (time.perf_counter() - start) * 1000

    allow(sandbox)
    sandbox.env["VIRTUAL_ENV"] = sys.prefix  # gives both the same kernel
    numbers = itertools.count()
    ours, baseline = in_turns(open_notebook, start_kernel, samples=9, warm_up=1)
    name = "jupyter_client, starting a kernel for that line"
    yield Row(f"`open_notebook`, and run `{CODE}`", "ms", ours, baseline, name)
