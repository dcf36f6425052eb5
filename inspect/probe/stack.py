"""Describe where the running cell is, or where the last error was raised."""

from __future__ import annotations

import linecache
from collections.abc import Mapping
from typing import Any

from .calls import Call, Trace, cell_number, current_trace, is_users, local_names, read_locals
from .errors import ProbeError
from .preview import describe, type_name
from .text import cut

_OUTER_FRAMES = 8
_INNER_FRAMES = 16
_CHOSEN_LOCALS = 100
_OTHER_LOCALS = 4


def describe_stack(shell: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Return the frames, with the chosen one's locals and a few from the user's other frames."""
    trace = current_trace(shell)
    calls = trace.calls
    users = {number for number, call in enumerate(calls) if is_users(shell, call.frame)}
    chosen = request.get("frame")
    if chosen is None:
        chosen = max(users, default=0)
    else:
        _check_number(trace, chosen)

    frames = []
    for number, call in enumerate(calls):
        if number == chosen or number < _OUTER_FRAMES or number >= len(calls) - _INNER_FRAMES:
            limit = _CHOSEN_LOCALS if number == chosen else _OTHER_LOCALS if number in users else 0
            frames.append(
                {"frame": number, **_place(shell, call), **_locals(shell, trace, call, limit)}
            )
    return {
        "frames": frames,
        "omittedFrames": len(calls) - len(frames),
        "error": _error_line(trace.error),
    }


def frame_scopes(shell: Any, number: int) -> list[Mapping[str, Any]]:
    """Return the namespaces in which a name is looked up from one frame."""
    trace = current_trace(shell)
    _check_number(trace, number)
    frame = trace.calls[number].frame
    values = read_locals(frame, running=trace.error is None)
    if values is None:
        raise ProbeError(
            "UNSUPPORTED",
            f"Reading the locals of frame {number} could disturb it, as it uses locals() or a "
            "namespace of its own. Choose another frame.",
        )
    return [values, frame.f_globals]


def _check_number(trace: Trace, number: int) -> None:
    if not trace.calls:
        raise ProbeError(
            "NOT_FOUND",
            "There are no frames: no cell is running and none has failed. Leave frame out.",
        )
    if not 0 <= number < len(trace.calls):
        last = len(trace.calls) - 1
        raise ProbeError(
            "NOT_FOUND", f"There is no frame {number}: the stack now has frames 0 to {last}."
        )


def _place(shell: Any, call: Call) -> dict[str, Any]:
    code = call.frame.f_code
    count = cell_number(shell, call.frame)
    return {
        # Early IPython 8 renames a cell's own code to "<cell line: 3>".
        "function": "<module>" if code.co_name.startswith("<cell line") else cut(code.co_name, 100),
        "file": cut(code.co_filename, 300) if count is None else f"In[{count}]",
        "line": call.line,
        "source": cut(linecache.getline(code.co_filename, call.line).strip(), 200),
    }


def _locals(shell: Any, trace: Trace, call: Call, limit: int) -> dict[str, Any]:
    frame = call.frame
    if (
        frame.f_code.co_name.startswith(("<module>", "<cell line"))
        and frame.f_globals is shell.user_global_ns
    ):
        return {}  # these are the kernel's variables, which have their own listing
    values = read_locals(frame, running=trace.error is None) if limit else None
    if values is None:
        return {"omittedLocals": len(local_names(frame))}
    names = [
        name
        for name in values
        if type(name) is str and name.isidentifier() and not name.startswith("__")
    ]
    shown = [{**describe(name, values[name]), "fingerprint": ""} for name in names[:limit]]
    return {"locals": shown, "omittedLocals": len(names) - len(shown)}


def _error_line(error: BaseException | None) -> str:
    if error is None:
        return ""
    try:
        message = cut(str(error), 1000)  # the same call that IPython made to show it
    except Exception:
        message = ""
    return f"{type_name(error)}: {message}" if message else type_name(error)
