"""Builds a notebook on sales.csv through the official MCP SDK, and approves each question."""

from __future__ import annotations

import asyncio
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult, ImageContent
from mcp_agent import call

PATH = "sales.ipynb"
# For each kernelspec: part of its command, and the cells.
STORIES = {
    "python3": (
        "-m ipykernel_launcher",
        [
            "import pandas as pd\nsales = pd.read_csv('sales.csv')\nprint('sum', sales.n.sum())",
            "sales.plot();",
        ],
    ),
    "ir": (
        "IRkernel::main()",
        ["sales <- read.csv('sales.csv')\ncat('sum', sum(sales$n))", "plot(sales$n)"],
    ),
}


async def main(binary: str, kernel: str, place: str) -> None:
    command, cells = STORIES[kernel]
    questions: list[str] = []

    async def approve(context: object, params: Any) -> ElicitResult:
        questions.append(params.message)
        return ElicitResult(action="accept", content={"approve": True})

    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    async with Client(server, elicitation_callback=approve, read_timeout_seconds=120) as client:
        opening: dict[str, object] = {"path": PATH}
        if kernel != "python3":
            opening["kernel_name"] = kernel
        await call(client, "open_notebook", opening, "Created", place)
        assert len(questions) == 1 and command in questions[0], questions

        edits = [{"op": "insert", "type": "markdown", "source": "# Sales"}]
        edits += [{"op": "insert", "source": source} for source in cells]
        arguments = {"path": PATH, "edits": edits, "run": True, "timeout_seconds": 90}
        ran = await call(client, "edit_cells", arguments, "sum 12")
        assert sum(isinstance(block, ImageContent) for block in ran.content) == 1, ran
        await call(client, "list_variables", {"kernel": PATH}, "sales: ")

        await call(client, "restart_kernel", {"kernel": PATH}, "has restarted")
        arguments = {"path": PATH, "select": "all", "timeout_seconds": 90}
        await call(client, "run_cells", arguments, "In[1] by agent, ok", "In[2] by agent, ok")
        arguments = {"path": PATH, "timeout_seconds": 100}
        await call(client, "nb_replay", arguments, "reproduces")
        assert len(questions) == 5, questions


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 300))
