"""Runs cells in a real IPython, and tells what they did. One JSON request and answer a line."""

from __future__ import annotations

import contextlib
import io
import json
import sys
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

STAND_INS = {"v": "1", "l": "[1]", "d": "{'p': 1, 'q': 1}", "f": "lambda: 1"}


def run(shell: Any, code: str) -> dict[str, Any]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        error = shell.run_cell(code).error_in_exec
    if error is None:
        return {"output": printed.getvalue()}
    line = error.__traceback__.tb_next.tb_lineno
    return {"output": printed.getvalue(), "error": f"{type(error).__name__}: {error}", "line": line}


def missing_names(shell: Any, statements: list[str]) -> list[str]:
    """Return every name that a cell lacks, by lending it one after each NameError."""
    missing = []
    for statement in statements:
        lent = {}
        while error := run(shell, statement).get("error"):
            assert error.startswith("NameError"), error
            name = error.split("'")[1]
            shell.user_ns[name] = lent[name] = eval(STAND_INS[name[0]])
            missing.append(name)
        for name in lent:
            if not statement.startswith((f"{name} =", f"{name} +=")):
                shell.user_ns.pop(name, None)
    return missing


def main() -> None:
    shell: Any = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.showtraceback = lambda *_, **__: None
    fresh = dict(shell.user_ns)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("fresh"):
            shell.user_ns.clear()
            shell.user_ns.update(fresh)
        answer = {
            "runs": [run(shell, code) for code in request.get("cells", ())],
            "missing": [missing_names(shell, cell) for cell in request.get("lend", ())],
            "types": {
                name: type(value).__name__
                for name, value in shell.user_ns.items()
                if name not in fresh and name[0] != "_"
            },
        }
        print(json.dumps(answer), flush=True)


main()
