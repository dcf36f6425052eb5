"""Reading, editing and running cells with a tab open, beside jupyter-mcp-server."""

from __future__ import annotations

import itertools
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import nbformat
from playwright.sync_api import Browser, sync_playwright

from . import peer
from .agent import Agent
from .execute import allow
from .jupyter import NOTEBOOK, Server, jupyter_lab
from .report import Row, in_turns, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

SMALL, LARGE = 20, 1000
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]

numbers = itertools.count(1)


def write_notebook(sandbox: Sandbox, name: str, cells: int) -> None:
    code = [nbformat.v4.new_code_cell(f"x{i} = {i}\nx{i} + 1", id=f"c{i}") for i in range(cells)]
    spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    book = nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": spec})
    (sandbox.workspace / name).write_text(nbformat.writes(book))


@contextmanager
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


def open_tab(chromium: Browser, server: Server, name: str) -> str:
    """Returns the id of the notebook's kernel."""
    page = chromium.new_page()
    page.goto(f"{server.url}/lab/workspaces/{next(numbers)}/tree/{name}?token={server.token}")
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    ready = f"() => {kernel}?.status === 'idle' && {kernel}.id"
    return str(page.wait_for_function(ready, timeout=PATIENCE_SECONDS * 1000).json_value())


def edit(agent: Agent, name: str, place: str = "in the user's tab") -> None:
    change = {"op": "replace", "cell": "c3", "source": f"x3 = {next(numbers)}"}
    if place not in (text := agent.call("edit_cells", path=name, edits=[change])):
        raise RuntimeError(f"the edit was not made {place}: {text}")


def require_result(text: str) -> None:
    if "42" not in text:
        raise RuntimeError(f"no result in {text}")


def row(
    measure: str, ours: Callable[[], Any], theirs: Callable[[], Any], name: str, goal: float
) -> Row:
    samples = in_turns(
        lambda: milliseconds(ours), lambda: milliseconds(theirs), samples=15, warm_up=2
    )
    return Row(measure, "ms", *samples, name, max_ratio=goal)


def peer_rows(ours: Agent, theirs: Agent) -> Iterator[Row]:
    name = peer.describe()
    yield row(
        f"Read {SMALL} cells from a tab",
        lambda: ours.call("nb_read", path=NOTEBOOK),
        lambda: theirs.call("read_notebook", notebook_name="bench", response_format="detailed"),
        name,
        0.5,
    )
    yield row(
        "Replace a cell there",
        lambda: edit(ours, NOTEBOOK),
        lambda: theirs.call(
            "overwrite_cell_source", cell_index=4, cell_source=f"x4 = {next(numbers)}"
        ),
        name,
        0.5,
    )
    insert = [{"op": "insert", "source": "6 * 7"}]
    yield row(
        "Insert a cell there and run it",
        lambda: require_result(ours.call("edit_cells", path=NOTEBOOK, edits=insert, run=True)),
        lambda: require_result(
            theirs.call("insert_execute_code_cell", cell_index=-1, cell_source="6 * 7")
        ),
        name,
        0.5,
    )


def lab_with_extension(sandbox: Sandbox) -> AbstractContextManager[Server]:
    subprocess.run(
        [sandbox.binary, "setup", "jupyterlab"],
        env={**sandbox.env, "JUPYTER_DATA_DIR": str(sandbox.root / "data")},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return jupyter_lab(peer.ENVIRONMENT / "bin", sandbox)


def rows(sandbox: Sandbox) -> Iterator[Row]:
    allow(sandbox)
    with lab_with_extension(sandbox) as server, browser() as chromium:
        sizes = {NOTEBOOK: SMALL, "small.ipynb": SMALL, "large.ipynb": LARGE}
        for name, cells in sizes.items():
            write_notebook(sandbox, name, cells)
        other = peer.Peer(sandbox, server, open_tab(chromium, server, NOTEBOOK))
        with sandbox.agent() as ours:
            with other.attached() as theirs:
                yield from peer_rows(ours, theirs)
            for name in ("small.ipynb", "large.ipynb"):
                open_tab(chromium, server, name)
                ours.call("nb_read", path=name)
            yield row(
                f"Replace a cell in a tab of {LARGE:,} cells",
                lambda: edit(ours, "large.ipynb"),
                lambda: edit(ours, "small.ipynb"),
                f"the same with {SMALL} cells",
                3,
            )
