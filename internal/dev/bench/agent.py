"""A minimal MCP client, so that timings are the server's and not an SDK's."""

from __future__ import annotations

import itertools
import json
import subprocess
from typing import Any


def text_of(result: Any) -> str:
    return "\n".join(block.get("text", "") for block in result["content"])


class Agent:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.pid = server.pid
        self._requests, self._responses = server.stdin, server.stdout
        self._ids = itertools.count(1)

    def initialize(self) -> None:
        self._request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "bench", "version": "0"},
        )
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: object) -> str:
        result = self._request("tools/call", name=tool, arguments=arguments)
        text = text_of(result)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {text}")
        return text

    def _request(self, method: str, **params: object) -> Any:
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=params)
        for line in self._responses:
            response = json.loads(line)
            if response.get("id") != request_id:
                continue
            if "error" in response:
                raise RuntimeError(f"{method} failed: {response['error']}")
            return response["result"]
        raise RuntimeError(f"the server ended before it answered {method}")

    def _send(self, **message: object) -> None:
        self._requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._requests.flush()
