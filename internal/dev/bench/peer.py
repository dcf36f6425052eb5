"""jupyter-mcp-server beside kerneltap, on one kernel of one JupyterLab."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.metadata import distributions

from . import execute, listing
from .agent import Agent, text_of
from .jupyter import NOTEBOOK, Server, jupyter_lab
from .memory import idle_mebibytes
from .recorder import ROOT
from .report import Row, in_turns, milliseconds
from .sandbox import Sandbox

NAME = "jupyter-mcp-server"
ENVIRONMENT = ROOT / ".tools" / "peer"

# It looks for a result every fifth of this many seconds. The default, 5, and 0 both take 1 s.
PROGRESS_INTERVAL = 1


@dataclass(frozen=True)
class Peer:
    sandbox: Sandbox
    server: Server
    kernel: str

    @contextmanager
    def started(self) -> Iterator[Agent]:
        """Starts it on stdio, as its README does. It sends no telemetry unless told where."""
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.sandbox.root),
            "JUPYTER_URL": self.server.url,
            "JUPYTER_TOKEN": self.server.token,
            "ALLOW_IMG_OUTPUT": "true",
            "START_NEW_CODE_SANDBOX": "false",  # or it would wait for a kernel of its own
        }
        with subprocess.Popen(
            [ENVIRONMENT / "bin" / NAME],
            cwd=self.sandbox.workspace,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                agent = Agent(process)
                agent.initialize()
                yield agent
            finally:
                process.kill()  # with a notebook in use, it outlives the end of its input

    @contextmanager
    def attached(self) -> Iterator[Agent]:
        """Has it keep its connection to the kernel, which naming one in each call would not."""
        with self.started() as agent:
            agent.call(
                "use_notebook", notebook_name="bench", notebook_path=NOTEBOOK, kernel_id=self.kernel
            )
            yield agent

    def run_in_extension(self, code: str) -> str:
        """Uses its other form, which lives inside the Jupyter Server and answers over HTTP."""
        call = {"name": "execute_code", "arguments": {"code": code, "kernel_id": self.kernel}}
        response = self.server.post("mcp", jsonrpc="2.0", id=1, method="tools/call", params=call)
        return text_of(response["result"])


def run_on_stdio(agent: Agent, code: str) -> str:
    return agent.call("execute_code", code=code, progress_interval=PROGRESS_INTERVAL)


def list_by_whos(run: Callable[[str], str]) -> None:
    """It has no tool for listing, and its `execute_code` recommends itself for magics."""
    text = run("%whos")
    if sum(line.startswith("var") for line in text.splitlines()) != listing.COUNT:
        raise RuntimeError(f"variables are missing from:\n{text}")


def calculate(run: Callable[[str], str]) -> None:
    if (text := run(execute.CODE)) != execute.RESULT:
        raise RuntimeError(f"no result in {text}")


def list_ours(agent: Agent) -> None:
    listing.check_complete(agent.call("list_variables"), listing.COUNT)


def start_milliseconds(start: Callable[[], AbstractContextManager[Agent]]) -> float:
    before = time.perf_counter()
    with start():
        return (time.perf_counter() - before) * 1000


def describe() -> str:
    sites = [str(path) for path in ENVIRONMENT.glob("lib/*/site-packages")]
    return f"{NAME} {next(iter(distributions(name=NAME, path=sites))).version}"


def call_rows(ours: Agent, run: Callable[[str], str], name: str) -> Iterator[Row]:
    samples = in_turns(
        lambda: milliseconds(lambda: list_ours(ours)),
        lambda: milliseconds(lambda: list_by_whos(run)),
        samples=15,
        warm_up=2,
    )
    yield Row(f"List {listing.COUNT} variables", "ms", *samples, f"{name}, running `%whos`")
    samples = in_turns(
        lambda: milliseconds(lambda: execute.run_through_mcp(ours)),
        lambda: milliseconds(lambda: calculate(run)),
        samples=15,
        warm_up=2,
    )
    yield Row(f"Run `{execute.CODE}`", "ms", *samples, name)


def process_rows(peer: Peer, name: str) -> Iterator[Row]:
    def our_memory() -> float:
        with peer.sandbox.agent() as agent:
            list_ours(agent)
            return idle_mebibytes(agent.pid)

    def their_memory() -> float:
        with peer.attached() as agent:
            list_by_whos(lambda code: run_on_stdio(agent, code))
            return idle_mebibytes(agent.pid)

    samples = in_turns(
        lambda: start_milliseconds(peer.sandbox.agent),
        lambda: start_milliseconds(peer.started),
        samples=5,
        warm_up=0,
    )
    yield Row("Start to `initialize`", "ms", *samples, name)
    samples = in_turns(our_memory, their_memory, samples=3, warm_up=0)
    yield Row("Idle resident memory, after a listing", "MiB", *samples, name)


def rows(sandbox: Sandbox) -> Iterator[Row]:
    execute.allow(sandbox)
    name = describe()
    with jupyter_lab(ENVIRONMENT / "bin", sandbox) as server:
        peer = Peer(sandbox, server, server.open_notebook())
        with peer.attached() as theirs, sandbox.agent() as ours:
            # They set the variables and we list them, which proves that the kernel is the same.
            run_on_stdio(theirs, listing.set_up(listing.COUNT))
            yield from call_rows(ours, lambda code: run_on_stdio(theirs, code), name)
            yield from call_rows(ours, peer.run_in_extension, "the same as a server extension")
        yield from process_rows(peer, name)
