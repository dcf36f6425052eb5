"""Answers elicitations in every way, in both eras and on both transports."""

from __future__ import annotations

import asyncio
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult
from mcp_agent import call, text_of

CODE = "import time\nran.append(1)\ntime.sleep(1.5)\n'all ' + 'done'"
NOES = [
    ElicitResult(action="decline"),
    ElicitResult(action="cancel"),
    ElicitResult(action="accept", content={"approve": False}),
    ElicitResult(action="accept", content={}),
]


async def check(server: Any, mode: str) -> None:
    answers = [*NOES, ElicitResult(action="accept", content={"approve": True})]
    questions: list[str] = []
    steps: list[float] = []

    async def answer(context: object, params: Any) -> ElicitResult:
        questions.append(params.message)
        return answers.pop(0)

    async def note_progress(progress: float, total: float | None, message: str | None) -> None:
        steps.append(progress)

    async with Client(server, mode=mode, elicitation_callback=answer) as client:
        await call(client, "list_variables", {}, "ran: list")
        for no in NOES:
            result = await client.call_tool("execute_code", {"code": CODE})
            code = "APPROVAL_REQUIRED" if no.action == "cancel" else "DENIED"
            assert result.is_error and code in text_of(result), result
        result = await client.call_tool(
            "execute_code", {"code": CODE}, progress_callback=note_progress
        )
        assert "'all done'" in text_of(result), result
    assert not answers and steps, (mode, answers, steps)
    assert all(CODE in question and "a.ipynb" in question for question in questions), questions


async def main(binary: str, url: str, token: str) -> None:
    for mode in ("auto", "legacy"):
        await check(StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ)), mode)
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            await check(streamable_http_client(url, http_client=http), mode)


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 180))
