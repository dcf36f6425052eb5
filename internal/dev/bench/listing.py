"""Listing variables, against the shortest way to do it with jupyter_client."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from jupyter_client.blocking.client import BlockingKernelClient

from .report import Row, in_turns, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

COUNT = 200

# Small builtin values only. A large one would make the baseline's repr() slow.
VALUES = ["{i}", "{i} / 7", "'text {i}'", "[{i}, 2, 3]", "{{'key': {i}}}"]

# Ten columns of eight bytes a row.
FRAME_AND_LIST = """
import numpy, pandas
frame = pandas.DataFrame(numpy.ones(({rows}, 10)), columns=list("abcdefghij"), copy=False)
numbers = list(range({items}))
del numpy, pandas
"""
LARGE = {"rows": 12_500_000, "items": 10_000_000}
SMALL = {"rows": 3, "items": 3}

# One string, which spares the baseline IPython's slow pretty-printing of containers.
BASELINE_EXPRESSION = r"""(lambda hidden: "\n".join(
    f"  {name}: {type(value).__name__} = {repr(value)[:100]}"
    for name, value in sorted(globals().items())
    if not name.startswith("_") and name not in hidden
))(get_ipython().user_ns_hidden)"""


def set_up(count: int) -> str:
    return "\n".join(f"var{i} = {VALUES[i % len(VALUES)].format(i=i)}" for i in range(count))


def list_by_user_expressions(client: BlockingKernelClient) -> str:
    client.execute("", silent=True, user_expressions={"listing": BASELINE_EXPRESSION})
    reply = client.get_shell_msg(timeout=PATIENCE_SECONDS)
    literal = reply["content"]["user_expressions"]["listing"]["data"]["text/plain"]
    return str(ast.literal_eval(literal))


def check_complete(listing: str, count: int) -> None:
    if missing := [i for i in range(count) if f"var{i}: " not in listing]:
        raise RuntimeError(f"{len(missing)} variables are missing from:\n{listing}")


def small_values_row(sandbox: Sandbox) -> Row:
    # The baseline has a kernel to itself, so it pays for neither the probe nor a listener.
    with (
        sandbox.kernel(set_up(COUNT)),
        sandbox.kernel(set_up(COUNT), is_target=False) as bare,
        sandbox.agent() as agent,
    ):
        check_complete(agent.call("list_variables"), COUNT)
        check_complete(list_by_user_expressions(bare), COUNT)
        ours, baseline = in_turns(
            lambda: milliseconds(lambda: agent.call("list_variables")),
            lambda: milliseconds(lambda: list_by_user_expressions(bare)),
            samples=300,
            warm_up=20,
        )
    return Row(
        f"List {COUNT} variables through MCP",
        "ms",
        ours,
        baseline,
        "jupyter_client with `user_expressions`",
        max_ratio=0.6,
    )


def large_values_row(sandbox: Sandbox) -> Row:
    others = COUNT - 2
    with (
        sandbox.kernel(set_up(others) + FRAME_AND_LIST.format(**LARGE)) as large,
        sandbox.kernel(set_up(others) + FRAME_AND_LIST.format(**SMALL)) as small,
        sandbox.agent() as agent,
    ):

        def list_in(client: BlockingKernelClient) -> str:
            kernel = Path(client.connection_file).stem.removeprefix("kernel-")
            return agent.call("list_variables", kernel=kernel)

        listing = list_in(large)
        check_complete(listing, others)
        if not all(str(size) in listing for size in LARGE.values()):
            raise RuntimeError(f"the large values are missing from:\n{listing}")
        check_complete(list_in(small), others)
        ours, baseline = in_turns(
            lambda: milliseconds(lambda: list_in(large)),
            lambda: milliseconds(lambda: list_in(small)),
            samples=300,
            warm_up=20,
        )
    return Row(
        f"List {COUNT} variables, a 1 GB frame and a list of 10 million among them",
        "ms",
        ours,
        baseline,
        "the same names with small values",
        max_ratio=1.2,
    )


def rows(sandbox: Sandbox) -> Iterator[Row]:
    yield small_values_row(sandbox)
    yield large_values_row(sandbox)
