"""Describe where the running cell is, or where the last error was raised."""

from __future__ import annotations

import linecache
from collections.abc import Mapping
from typing import Any

from .calls import Call, Trace, cell_number, current_trace, is_users
from .causes import Cause, causes_of
from .errors import STOPS, ProbeError
from .frames import local_names, read_locals
from .listing import value_in
from .preview import describe
from .regions import forget
from .reprs import error_line
from .static import MISSING, stored
from .text import cut, line

# How many frames are shown at the outer and the inner end, and how many locals of one.
_ENDS, _CAUSE_ENDS = (8, 16), (2, 3)
_CHOSEN_LOCALS, _CAUSE_LOCALS, _OTHER_LOCALS = 100, 12, 4
_SHOWN_CAUSES = 6


class _Stack:
    """A trace and its causes, whose frames are numbered on from its own."""

    def __init__(self, shell: Any, trace: Trace | None = None) -> None:
        self.shell, self.trace = shell, trace or current_trace(shell)
        self.calls = list(self.trace.calls)
        self.own = range(len(self.calls))
        self.causes: list[tuple[Cause, range]] = []
        for cause in causes_of(shell, self.trace.error):
            start = len(self.calls)
            self.calls += cause.calls
            self.causes.append((cause, range(start, len(self.calls))))

    def check(self, number: int) -> None:
        if not self.calls:
            raise ProbeError(
                "NOT_FOUND",
                "There are no frames: no cell is running and none has failed. Leave frame out.",
            )
        if not 0 <= number < len(self.calls):
            last = len(self.calls) - 1
            raise ProbeError(
                "NOT_FOUND", f"There is no frame {number}: the stack now has frames 0 to {last}."
            )

    def users(self, numbers: range) -> list[int]:
        return [number for number in numbers if is_users(self.shell, self.calls[number].frame)]

    def locals(self, number: int) -> dict[str, Any] | str:
        call = self.calls[number]
        return read_locals(call.frame, at_prompt=call.at_prompt)

    def is_cell(self, number: int) -> bool:
        """A cell's locals are the kernel's variables, which have their own listing."""
        frame = self.calls[number].frame
        is_top = frame.f_code.co_name.startswith(("<module>", "<cell line"))
        return is_top and frame.f_globals is self.shell.user_global_ns


def describe_stack(
    shell: Any, request: dict[str, Any], trace: Trace | None = None
) -> dict[str, Any]:
    """Return the frames, with the chosen one's locals and a few from the user's other frames."""
    forget()
    stack, chosen = _Stack(shell, trace), request.get("frame")
    if chosen is None:
        chosen = max(stack.users(stack.own), default=0)
    else:
        stack.check(chosen)
    listed: dict[int, int] = {}  # by frame: an error and its cause share the one that caught it

    def describe_part(error: Any, numbers: range, ends: tuple[int, int]) -> dict[str, Any]:
        users = stack.users(numbers)
        limits = dict.fromkeys(users, _OTHER_LOCALS)
        limits.update(dict.fromkeys(users[-1:], _CAUSE_LOCALS))
        limits[chosen] = _CHOSEN_LOCALS
        frames = []
        for number in sorted({*numbers[: ends[0]], *numbers[-ends[1] :], *users[-1:], chosen}):
            if number in numbers:
                call, limit = stack.calls[number], limits.get(number, 0)
                frames.append({"frame": number, **place_of(shell, stack.trace, call)})
                if number == chosen or limit > listed.get(id(call.frame), -1):
                    listed[id(call.frame)] = limit
                    frames[-1].update(_locals(stack, number, limit))
        text = "" if error is None else error_line(error, 1000 if numbers is stack.own else 300)
        return {"error": text, "frames": frames, "omittedFrames": len(numbers) - len(frames)}

    answer = describe_part(stack.trace.error, stack.own, _ENDS)
    causes = [
        {"relation": cause.relation, "of": cause.of, "cause": i}
        | describe_part(cause.error, numbers, _CAUSE_ENDS)
        for i, (cause, numbers) in enumerate(stack.causes, 1)
        # The last of a long chain is where it all began.
        if i < _SHOWN_CAUSES or i == len(stack.causes) or chosen in numbers
    ]
    answer.update(causes=causes, omittedCauses=len(stack.causes) - len(causes))
    return {**answer, **_since(shell, stack.trace)}


def frame_scopes(shell: Any, number: int) -> list[Mapping[str, Any]]:
    """Return the namespaces in which a name is looked up from one frame."""
    stack = _Stack(shell)
    stack.check(number)
    values = stack.locals(number)
    if isinstance(values, str):
        raise ProbeError("UNSUPPORTED", f"The locals of frame {number} are not read: {values}.")
    return [values, stack.calls[number].frame.f_globals]


def find_frame(shell: Any, trace: Trace, number: int) -> tuple[Call, dict[str, Any]]:
    """Return the call that a stack of this trace gives a number, and its place."""
    stack = _Stack(shell, trace)
    stack.check(number)
    return stack.calls[number], {"frame": number, **place_of(shell, trace, stack.calls[number])}


def find_scopes(shell: Any, name: str) -> tuple[list[Mapping[str, Any]], list[str]]:
    """Return where to look a name up when no frame is given, and notes on frames that have it."""
    namespace, held = shell.user_ns, value_in(shell.user_ns, name)
    try:
        stack = _Stack(shell)
        parts = [stack.own, *[numbers for _, numbers in stack.causes]]
        users = [number for numbers in parts for number in reversed(stack.users(numbers))]
        others = reversed(range(len(stack.calls))) if held is MISSING else ()
    except STOPS:
        raise
    except Exception:  # a variable is still found in a kernel whose stack cannot be
        return [namespace], []
    for number in dict.fromkeys([*users, *others]):
        values = "" if stack.is_cell(number) else stack.locals(number)
        if isinstance(values, str) or values.get(name, held) is held:
            continue
        whose = "the running cell" if stack.trace.error is None else "the last error"
        function = line(stack.calls[number].frame.f_code.co_name, 100)
        place = f"frame {number} ({function}) of {whose}"
        if held is not MISSING:
            return [namespace], [f"This is the global. There is another {name} in {place}."]
        if number not in users:
            message = f"'{name}' is no variable of the kernel, but a local in {place}."
            raise ProbeError("NOT_FOUND", f"{message} Give that frame.")
        return [{name: values[name]}], [f"{name} is no global, but a local in {place}."]
    return [namespace], []


def _since(shell: Any, trace: Trace) -> dict[str, int]:
    """Say which cell failed, and what has run after it. None of that raised a later error."""
    manager, failed = shell.history_manager, trace.cell
    if manager is None or failed is None:
        return {}
    inputs, errors = manager.input_hist_raw, getattr(manager, "exceptions", ())
    later = range(failed + 1, len(inputs))
    again = [count for count in later if inputs[count] == inputs[failed] != ""]
    # A front end names the cell, which tells an edited one. IPython keeps only the last name.
    last = shell.last_execution_result
    same_cell = trace.cell_id and stored(stored(last, "info"), "cell_id") == trace.cell_id
    if same_cell and last.success and last.execution_count in later:
        again.append(last.execution_count)
    succeeded = max((count for count in again if count not in errors), default=0)
    return {"errorCount": failed, "succeededCount": succeeded, "cellsSince": len(later)}


def place_of(shell: Any, trace: Trace, call: Call) -> dict[str, Any]:
    """Return the function, file, line and source of a call."""
    code = call.frame.f_code
    count = cell_number(shell, call.frame, trace.cell)
    return {
        # Early IPython 8 renames a cell's own code to "<cell line: 3>".
        "function": "<module>" if code.co_name.startswith("<cell line") else cut(code.co_name, 100),
        "file": cut(code.co_filename, 300) if count is None else f"In[{count}]",
        "line": call.line,
        "source": cut(linecache.getline(code.co_filename, call.line).strip(), 200),
    }


def _locals(stack: _Stack, number: int, limit: int) -> dict[str, Any]:
    if stack.is_cell(number):
        return {}
    values = stack.locals(number) if limit else ""
    if isinstance(values, str):
        return {"omittedLocals": len(set(local_names(stack.calls[number].frame))), "note": values}
    names = [
        name
        for name in values
        if type(name) is str and name.isidentifier() and not name.startswith("__")
    ]
    shown = [{**describe(name, values[name]), "fingerprint": ""} for name in names[:limit]]
    return {"locals": shown, "omittedLocals": len(names) - len(shown)}
