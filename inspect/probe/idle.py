"""Answer between cells, from a user expression of an empty silent request on shell.

An empty cell passes no AST transformer and leaves nothing in linecache. The answer goes
back as a payload, because a user expression's value passes through the user's formatters.
"""

from __future__ import annotations

from typing import Any

from .boot import NAME, leave, name_notebook, serve, state_of


def main(shell: Any, call: dict[str, Any]) -> None:
    """Put the answer to one call in the reply to the current request."""
    if call["operation"] == "leave":
        leave(shell)
        answer = "{}"
    elif call["operation"] == "notebook":
        answer = name_notebook(shell)
    else:
        header = getattr(shell, "parent_header", {}).get("header", {})
        answer = serve(shell, state_of(shell), call, header)
    if call.get("mime"):
        answer_as_value(shell, {call["mime"]: answer})
    else:
        shell.payload_manager.write_payload({"source": NAME, "answer": answer})


def answer_as_value(shell: Any, bundle: dict[str, Any]) -> None:
    """Stand in for the formatters once, for the value of the expression that is about to end.

    xeus-python has collected the payloads by then, and would hand ours to the user's next cell.
    """
    entries = vars(shell.display_formatter)
    previous = entries.get("format")

    def format_once(*_: Any, **__: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if previous is None:
            del entries["format"]
        else:
            entries["format"] = previous
        return bundle, {}

    entries["format"] = format_once
