"""Calls tools of every kind through the official MCP SDK. sdk_test.go has prepared the kernel."""

from __future__ import annotations

import asyncio
import base64
import io
import json
import os
import sys

from mcp import Client
from mcp.types import ImageContent, TextResourceContents, Tool
from mcp_agent import call, connect, text_of, wait_until_heard
from PIL import Image

TARGETS = "kerneltap://targets"

# For each tool: its arguments, and what its text must hold.
CALLS: dict[str, tuple[dict[str, object], list[str]]] = {
    "list_variables": ({"filter": "pri*"}, ["prices: list = [3, 5, 8]"]),
    "inspect_variable": ({"name": "prices", "limit": 2}, ["Type: list", "length: 3"]),
    "get_images": ({"limit": 1}, ["Captured 1 image(s)"]),
    "get_activity": ({}, ["share(prices, 0)", "ZeroDivisionError"]),
    "get_stack": ({}, ["ZeroDivisionError", "share", "total: int = 16"]),
    "get_environment": ({}, ["ipykernel", sys.version.split()[0]]),
    "check_state": ({}, ["shop.ipynb", "prices"]),
    "execute_code": ({"code": "sum(prices)"}, ["by agent", "16"]),
    "execute_in_copy": ({"code": "sum(prices)"}, ["In a copy", "16"]),
    "interrupt_kernel": ({}, ["running"]),
    "save_image": ({"path": "plots/red.png"}, ["to plots/red.png"]),
    "nb_read": ({"path": "shop.ipynb"}, ["cell 1, code, In[1], id=", "\n  !pip install rich"]),
    "nb_analyze": ({"path": "shop.ipynb"}, ['"code":"runtime_install"']),
    "nb_capture": ({"path": "shop.ipynb", "persist": True}, ['"evidenceId":"ev-']),
    "nb_graph": ({"path": "shop.ipynb", "format": "json"}, ['"edges":[]']),
    "nb_card": ({"path": "shop.ipynb"}, ['"markdown":"#', '"version":"2.1.0"']),
}


def check_listing(tools: list[Tool]) -> None:
    unlisted = set(CALLS) - {tool.name for tool in tools}
    assert not unlisted, f"tools/list lacks {sorted(unlisted)}"
    for tool in tools:
        hints = tool.annotations
        assert tool.description and hints and tool.output_schema is None, tool
        assert None not in (
            hints.read_only_hint,
            hints.destructive_hint,
            hints.idempotent_hint,
            hints.open_world_hint,
        ), tool


async def check_calls(client: Client) -> None:
    for tool, (arguments, expected) in CALLS.items():
        if tool == "execute_in_copy" and not os.environ.get("KERNELTAP_TEST_COPIES"):
            refusal = await client.call_tool(tool, arguments)
            assert refusal.is_error and "UNSUPPORTED" in text_of(refusal), refusal
            continue
        result = await call(client, tool, arguments, *expected)
        assert text_of(result).startswith("targets:") != tool.startswith("nb_"), result
        assert result.structured_content is None, result
        images = [
            (block.mime_type, Image.open(io.BytesIO(base64.b64decode(block.data))).size)
            for block in result.content
            if isinstance(block, ImageContent)
        ]
        assert images == ([("image/png", (40, 30))] if tool == "get_images" else []), images

    failure = await client.call_tool("inspect_variable", {"name": "price"})
    assert failure.is_error and "NOT_FOUND" in text_of(failure), failure


async def check_targets(client: Client) -> None:
    listed = await client.list_resources()
    assert TARGETS in [str(resource.uri) for resource in listed.resources], listed
    [contents] = (await client.read_resource(TARGETS)).contents
    assert isinstance(contents, TextResourceContents), contents
    [target] = json.loads(contents.text)["targets"]
    assert (target["notebook"], target["language"]) == ("shop.ipynb", "python"), target


async def main(binary: str, mode: str) -> None:
    async with connect(binary, mode) as client:
        assert client.instructions, "the server gave no instructions"
        check_listing((await client.list_tools()).tools)
        await call(client, "list_variables", {}, "prices")
        print("attached", flush=True)
        await asyncio.to_thread(sys.stdin.read)  # The user draws and fails meanwhile.
        await wait_until_heard(client, "ZeroDivisionError")
        await check_calls(client)
        await check_targets(client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
