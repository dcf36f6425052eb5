"""Prints what the official MCP client gets from `kerneltap mcp` while a notebook runs."""

from __future__ import annotations

import argparse
import asyncio
import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import uuid
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult, ImageContent, TextContent, TextResourceContents

from .user import User, open_notebook


class Agent:
    """Calls tools and prints their results unchanged."""

    def __init__(self, client: Client, output: Path) -> None:
        self._client = client
        self._output = output
        self.saved: list[Path] = []

    async def call(self, tool: str, **arguments: object) -> str:
        print(f"\nThe agent calls {tool} {json.dumps(arguments)}:")
        result = await self._client.call_tool(tool, arguments)
        for block in result.content:
            if isinstance(block, TextContent):
                print(textwrap.indent(block.text.rstrip(), "  | ", lambda _: True))
            elif isinstance(block, ImageContent):
                print(f"  | [{block.mime_type} block, saved as {self._save(block)}]")
        if result.is_error:
            raise RuntimeError(f"{tool} failed")
        return "".join(block.text for block in result.content if isinstance(block, TextContent))

    async def wait_for_plot(self) -> None:
        """Unlike a model, a script can ask before the plot has reached the server."""
        for _ in range(100):
            [resource] = (await self._client.read_resource("kerneltap://targets")).contents
            assert isinstance(resource, TextResourceContents)
            if any(target["newImages"] for target in json.loads(resource.text)["targets"]):
                return
            await asyncio.sleep(0.1)

    def _save(self, image: ImageContent) -> Path:
        extension = image.mime_type.removeprefix("image/")
        path = self._output / f"plot-{len(self.saved) + 1}.{extension}"
        self._output.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(image.data))
        self.saved.append(path)
        return path


async def play(user: User, agent: Agent) -> None:
    user.run_next_cell()
    await agent.call("inspect_variable", name="rides", limit=5)

    user.run_next_cell()
    user.start_next_cell()
    user.wait_for_output()
    print("\nThat cell is still running.")
    await agent.call("list_variables")
    user.wait_until_done()

    user.run_next_cell()
    await agent.wait_for_plot()
    await agent.call("get_images")
    if not agent.saved:
        raise RuntimeError("get_images returned no plot")

    user.run_next_cell()
    await agent.call("get_stack")
    print(f"\nThe user ran nothing for the agent's sake. Their plot is in {agent.saved[0]}.")


def audit(binary: Path, notebook: Path, env: dict[str, str]) -> None:
    print(f"\nBefore sharing it, the user saves and runs `kerneltap audit {notebook.name}`:")
    command = [str(binary), "audit", "--fail-on", "never", notebook.name]
    report = subprocess.check_output(command, cwd=notebook.parent, env=env, encoding="utf-8")
    print(textwrap.indent(report.rstrip(), "  | ", lambda _: True))
    if "saved_error" not in report:
        raise RuntimeError("the audit missed the cell that failed")


async def tidy_up(user: User, agent: Agent) -> None:
    print("\nThey delete In[2] by mistake. Nothing looks wrong.")
    user.delete_cell(2)
    user.save()
    if "learning_rate = 0.002" not in await agent.call("check_state"):
        raise RuntimeError("check_state missed the deleted cell's variable")


async def approve(context: object, params: Any) -> ElicitResult:
    print("The user is asked, and approves:")
    print(textwrap.indent(params.message, "  ? ", lambda _: True))
    return ElicitResult(action="accept", content={"approve": True})


async def fix(agent: Agent, notebook: Path) -> None:
    print("\nThey ask the agent to fix the cell that failed.")
    cells = await agent.call("nb_read", path=notebook.name, offset=4, outputs="none")
    [failed] = re.findall(r"code, In\[5\], id=(\S+)", cells)
    edit = {"op": "replace", "cell": failed, "old": '"harbor"', "new": '"harbour"'}
    if "by agent, ok" not in await agent.call(
        "edit_cells", path=notebook.name, edits=[edit], run=True
    ):
        raise RuntimeError("the fixed cell did not run")
    print("\nIn JupyterLab the change, the question and the output appear in the open notebook.")


async def prove(agent: Agent, notebook: Path) -> None:
    print("\nThey ask whether it now runs from top to bottom.")
    if "NameError" not in await agent.call("nb_replay", path=notebook.name, timeout_seconds=300):
        raise RuntimeError("the replay missed the deleted cell")
    edit = {"op": "insert", "after": "top", "source": "learning_rate = 0.002"}
    await agent.call("edit_cells", path=notebook.name, edits=[edit])
    if "3 same" not in await agent.call("nb_replay", path=notebook.name, timeout_seconds=300):
        raise RuntimeError("the repaired notebook did not give the saved outputs")
    print("\nIt runs. Only the fixed cell differs, since the file still holds its old error.")


async def run(binary: Path, example: Path, output: Path, scratch: Path) -> None:
    # Directories of its own keep the demo away from any Jupyter that is running.
    workspace, runtime = scratch / "project", scratch / "runtime"
    workspace.mkdir()
    runtime.mkdir()
    env = {
        **os.environ,
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "IPYTHONDIR": str(scratch / "ipython"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "JUPYTER_DATA_DIR": str(scratch / "data"),
        "KERNELTAP_STATE_DIR": str(scratch / "state"),
    }
    os.environ["JUPYTER_DATA_DIR"] = str(scratch / "data")  # Hides the user's own kernelspecs.
    notebook = Path(shutil.copy(example, workspace))
    server = StdioServerParameters(command=str(binary), args=["mcp"], cwd=workspace, env=env)

    print(f"The user opens {notebook.name}. Their agent starts `kerneltap mcp` in its folder.")
    with open_notebook(notebook, runtime / f"kernel-{uuid.uuid4()}.json", env) as user:
        async with Client(server, elicitation_callback=approve) as client:
            agent = Agent(client, output)
            await play(user, agent)
            user.save()
            audit(binary, notebook, env)
            await tidy_up(user, agent)
            await fix(agent, notebook)
            await prove(agent, notebook)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m internal.dev.demo", description=__doc__)
    parser.add_argument("binary", type=Path, help="the kerneltap command")
    parser.add_argument("notebook", type=Path, help="the example notebook")
    parser.add_argument("output", type=Path, help="the directory to save plots in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="kerneltap-demo-") as scratch:
        asyncio.run(run(args.binary.resolve(), args.notebook, args.output, Path(scratch).resolve()))


if __name__ == "__main__":
    main()
