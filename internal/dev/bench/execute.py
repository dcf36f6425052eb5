"""Running a trivial line, against a bare jupyter_client's round trip."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient

from .agent import Agent
from .report import Row, in_turns, milliseconds
from .sandbox import PATIENCE_SECONDS, Sandbox

CODE, RESULT = "6 * 7", "42"


def run_bare(client: BlockingKernelClient) -> None:
    messages: list[dict[str, Any]] = []
    client.execute_interactive(
        CODE, store_history=False, output_hook=messages.append, timeout=PATIENCE_SECONDS
    )
    if not any(m["content"].get("data") == {"text/plain": RESULT} for m in messages):
        raise RuntimeError(f"no result in {messages}")


def run_through_mcp(agent: Agent) -> None:
    if f"result: {RESULT}" not in (text := agent.call("execute_code", code=CODE)):
        raise RuntimeError(f"no result in {text}")


def allow(sandbox: Sandbox) -> None:
    settings = sandbox.root / "config.yaml"
    settings.write_text(
        "security: {autoApprove: [execute_code, execute_in_copy, open_notebook, run_cells]}\n"
    )
    sandbox.env["KERNELTAP_CONFIG"] = str(settings)


def rows(sandbox: Sandbox) -> Iterator[Row]:
    allow(sandbox)
    with (
        sandbox.kernel("pass"),
        sandbox.kernel("pass", is_target=False) as bare,
        sandbox.agent() as agent,
    ):
        ours, baseline = in_turns(
            lambda: milliseconds(lambda: run_through_mcp(agent)),
            lambda: milliseconds(lambda: run_bare(bare)),
            samples=300,
            warm_up=20,
        )
    yield Row(
        f"Run `{CODE}` through MCP",
        "ms",
        ours,
        baseline,
        "jupyter_client, until the reply and the idle",
        max_ratio=1.3,
    )
