"""Read what IPython remembers of earlier cells, from stored text alone."""

from __future__ import annotations

import re
import sys
from typing import Any

from .boot import notebook_of
from .calls import cell_is_running, last_error
from .preview import preview, type_name
from .text import cut

_MAX_CELLS = 200
_MAX_TEXT = 4000
_MAX_TOTAL = 400_000
# What VS Code's own requests print: the version of ipywidgets, the path of Python, and JSON.
_FOR_VSCODE = re.compile(r'[-0-9a-f]{36}:IPyWidgets:|EXECUTABLE.+EXECUTABLE$|\[?\{"|\["|\[\]$')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def read_history(shell: Any) -> dict[str, Any]:
    """Return the newest cells that fit, oldest first."""
    manager = shell.history_manager
    inputs = manager.input_hist_raw if manager is not None else [""]
    total = max(
        len(inputs) - 1, 0
    )  # the list starts with a filler, so an index is an execution count
    errors = manager.exceptions if hasattr(manager, "exceptions") else _last_error_by_count(shell)
    # Where only the last error is kept, any cell before it may have failed too.
    known_from = 0
    if not hasattr(manager, "exceptions") and getattr(sys, "last_value", None) is not None:
        known_from = max(errors, default=total + (not shell.last_execution_succeeded))

    in_vscode = bool(notebook_of(shell)["path"])
    cells: list[dict[str, Any]] = []
    size = 0
    for count in range(total, max(total - _MAX_CELLS, 0), -1):
        error = errors.get(count, {})
        printed = _printed(manager, count)
        texts = {
            "code": _ends([inputs[count]]),
            "output": _ends(_without_vscodes(printed) if in_vscode else printed),
            "result": _result(manager, count),
            "errorName": cut(error.get("ename", ""), 100),
            "errorValue": cut(error.get("evalue", ""), 1000),
            "traceback": _ends(
                [_COLOUR.sub("", part) + "\n" for part in error.get("traceback", ())]
            ),
        }
        size += sum(map(len, texts.values()))
        if size > _MAX_TOTAL:
            break
        cells.append(
            {
                "count": count,
                **texts,
                "running": count == total and is_running(shell, inputs[count]),
                "outcomeUnknown": count < known_from and not texts["result"],
            }
        )
    return {"cells": cells[::-1], "total": total}


def is_running(shell: Any, code: str) -> bool:
    """A running request is not always the newest cell: it may be one that keeps no history."""
    if not cell_is_running(shell):
        return False
    content = shell.parent_header.get("content", {})
    if "code" not in content:  # a widget's message came in since
        return True
    return bool(
        content.get("store_history", True)
        and not content.get("silent")
        and content["code"].startswith(code)
    )


def _printed(manager: Any, count: int) -> list[str]:
    """Return the pieces of a cell's printed text. IPython keeps them from version 9.1."""
    pieces: list[str] = []
    for output in getattr(manager, "outputs", {}).get(count, ()):
        if output.output_type in ("out_stream", "err_stream"):
            stream = output.bundle.get("stream", ())
            pieces.extend([stream] if type(stream) is str else stream)
    return pieces


def _without_vscodes(pieces: list[str]) -> list[str]:
    """IPython files what a request with no number prints under the next cell, ahead of its own."""
    start = 0
    while pieces[start + 1 : start + 2] == ["\n"] and (
        pieces[start] == sys.executable or _FOR_VSCODE.match(pieces[start])
    ):
        start += 2
    return pieces[start:]


def _result(manager: Any, count: int) -> str:
    text = manager.output_hist_reprs.get(count)
    if type(text) is str:
        return _ends([text])
    return preview(manager.output_hist[count]) if count in manager.output_hist else ""


def _last_error_by_count(shell: Any) -> dict[int, dict[str, str]]:
    """IPython 8 keeps no errors by cell, but the last one can be traced to its cell."""
    _, error, count, _ = last_error(shell)
    if count is None or error is None:
        return {}
    arguments = vars(BaseException)["args"].__get__(error)[:5]
    message = ", ".join(
        argument if type(argument) is str else preview(argument) for argument in arguments
    )
    return {count: {"ename": type_name(error), "evalue": message}}


def _ends(pieces: list[str]) -> str:
    """Join pieces of text, keeping only the head and the tail of a long whole."""
    length = sum(map(len, pieces))
    if length <= _MAX_TEXT:
        return "".join(pieces)
    half = _MAX_TEXT // 2
    head = tail = ""
    for piece in pieces:
        head += piece[: half - len(head)]
        if len(head) == half:
            break
    for piece in reversed(pieces):
        tail = piece[len(tail) - half :] + tail
        if len(tail) == half:
            break
    return f"{head}\n[{length - 2 * half} characters cut]\n{tail}"
