"""What the scripts beside this one share: `kerneltap mcp` behind the official SDK."""

from __future__ import annotations

import asyncio
import os
import time

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent


def connect(binary: str, mode: str = "auto") -> Client:
    arguments = ["mcp", "--execute", "allow"]
    server = StdioServerParameters(command=binary, args=arguments, env=dict(os.environ))
    return Client(server, mode=mode, read_timeout_seconds=60)


def text_of(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


async def call(
    client: Client, tool: str, arguments: dict[str, object], *expected: str
) -> CallToolResult:
    """Calls a tool that must succeed, with each of `expected` in its text."""
    result = await client.call_tool(tool, arguments)
    text = text_of(result)
    assert not result.is_error, f"{tool} failed:\n{text}"
    for part in expected:
        assert part in text, f"no {part!r} from {tool}:\n{text}"
    return result


async def wait_until_heard(client: Client, output: str) -> None:
    """Waits for a cell's output to reach the server, which may hear it after the user does."""
    deadline = time.monotonic() + 60
    while output not in (activity := text_of(await client.call_tool("get_activity"))):
        assert time.monotonic() < deadline, f"no {output!r} in:\n{activity}"
        await asyncio.sleep(0.05)
