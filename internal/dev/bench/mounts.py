"""A mounted server's tool, against the same server called directly."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .agent import Agent
from .report import Row, in_turns, milliseconds
from .sandbox import Sandbox

SERVER = Path(__file__).resolve().parents[3] / ".tools" / "mounts" / "bin" / "mcp-server-git"


def rows(sandbox: Sandbox) -> Iterator[Row]:
    def status(agent: Agent, tool: str) -> float:
        return milliseconds(lambda: agent.call(tool, repo_path=str(sandbox.workspace)))

    subprocess.run(["git", "init", "--quiet", sandbox.workspace], check=True)
    mount = {"name": "git", "command": str(SERVER)}
    settings = sandbox.root / "config.yaml"
    settings.write_text(json.dumps({"mounts": [mount], "security": {"autoApprove": ["git__*"]}}))
    sandbox.env["KERNELTAP_CONFIG"] = str(settings)
    with sandbox.agent() as mounted, sandbox.agent(SERVER) as direct:
        ours, baseline = in_turns(
            lambda: status(mounted, "git__git_status"),
            lambda: status(direct, "git_status"),
            samples=100,
            warm_up=5,
        )
    yield Row("Call `git_status` of a mount", "ms", ours, baseline, "mcp-server-git alone")
