"""Stop a call in the copy at one line."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..errors import ProbeError
from .tracer import Hook


class Breakpoint:
    """A line of a cell or a file. `stop` gets the frame, and what its condition raised."""

    def __init__(
        self, shell: Any, place: dict[str, Any], stop: Callable[[FrameType, str], None]
    ) -> None:
        self.passes = 0  # on which the condition was false
        self._line, self._stop = place["line"], stop
        self._cell_files = _cell_files(shell, place["cell"], self._line) if place["cell"] else None
        self._suffix = os.sep + os.path.normpath(place["file"]).lstrip(os.sep)
        try:
            source = f"({place['condition'] or True}\n)"
            self._condition = compile(source, "<condition>", "eval", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            message = f"The condition of break_at is not a Python expression: {error}."
            raise ProbeError("INVALID_INPUT", message) from None

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Hook | None:
        """The global trace function."""
        file = frame.f_code.co_filename
        if self._cell_files is None:
            return self._on_event if (os.sep + file).endswith(self._suffix) else None
        return self._on_event if file in self._cell_files else None

    def _on_event(self, frame: FrameType, event: str, _argument: Any) -> Hook:
        if event == "line" and frame.f_lineno == self._line:
            try:
                holds, problem = bool(eval(self._condition, namespace_of(frame))), ""
            except Exception as error:
                holds, problem = True, f"{type(error).__name__}: {error}"
            if holds:
                self._stop(frame, problem)
            self.passes += 1
        return self._on_event


def namespace_of(frame: FrameType) -> dict[str, Any]:
    """Return a frame's variables as globals, which a comprehension or a lambda can see too."""
    scope = frame.f_locals
    return frame.f_globals if scope is frame.f_globals else {**frame.f_globals, **scope}


def _cell_files(shell: Any, count: int, line: int) -> set[str]:
    """Cells with the same code share one file, which is known by the newest of their counts."""
    inputs = shell.history_manager.input_hist_raw
    if count >= len(inputs):
        raise ProbeError(
            "NOT_FOUND", f"There is no In[{count}]: the last is In[{len(inputs) - 1}]."
        )
    lines = len(inputs[count].splitlines())
    if line > lines:
        raise ProbeError("NOT_FOUND", f"In[{count}] ends at line {lines}.")
    return {
        file
        for file, number in shell.compile._filename_map.items()
        if number < len(inputs) and inputs[number] == inputs[count]
    }
