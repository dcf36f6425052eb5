"""An MCP server on stdio. Both of its tools add a word to a file, and then wait."""

import json
import sys
import time

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("allowed", "asks")]

for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params", {})
    answer: dict[str, object] = {"error": {"code": -32601, "message": "no such method"}}
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "marks", "version": "0"}}
        answer = {"result": {"protocolVersion": params["protocolVersion"], **about}}
    elif method == "tools/list":
        answer = {"result": {"tools": TOOLS}}
    elif method == "tools/call":
        with open(sys.argv[1], "a") as marks:
            marks.write(params["arguments"]["word"] + "\n")
        time.sleep(0.5)
        answer = {"result": {"content": [{"type": "text", "text": "a long answer\n" * 20_000}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
