"""Follow the lines of the user's code that one call runs, and the values that they change."""

from __future__ import annotations

import contextlib
import dis
import linecache
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from time import monotonic
from types import CodeType, FrameType
from typing import Any

from ..calls import cell_number
from ..fingerprint import fingerprint
from ..listing import value_in
from ..origins import is_own_file
from ..preview import describe, type_name
from ..regions import forget
from ..static import MISSING
from ..text import cut

Hook = Callable[[FrameType, str, Any], Any]

AGENT_FILE = "<agent>"
AGENT_PREFIX = "<agent "  # in a copy, each call's code is a numbered file

_STEPS_AT_EACH_END = 30
_VALUES_IN_A_STEP = 6
_VALUE_SECONDS = 5.0  # after this much reading of values, only lines are followed
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_VARIABLE_OPCODES = ("_NAME", "_GLOBAL", "_FAST", "_DEREF")


@contextlib.contextmanager
def tracing(*hooks: Hook) -> Iterator[None]:
    """Call trace functions for the calls that this thread makes meanwhile."""
    previous = sys.gettrace()
    sys.settrace(_together(list(hooks)))
    try:
        yield
    finally:
        sys.settrace(previous)


def _together(hooks: list[Hook]) -> Hook | None:
    if len(hooks) < 2:
        return hooks[0] if hooks else None
    return lambda *event: _together([wanted for hook in hooks if (wanted := hook(*event))])


class Tracer:
    """Keeps the first and the last steps. It holds no value, and runs none of the user's code."""

    def __init__(self, shell: Any, agent_file: str) -> None:
        self._shell = shell
        self._labels = {agent_file: AGENT_FILE}  # "" for a library's file
        self._names: dict[tuple[CodeType, int], dict[int, dict[str, None]]] = {}
        self._first: list[_Step] = []
        self._last: deque[_Step] = deque(maxlen=_STEPS_AT_EACH_END)
        self._count = 0
        self._seconds_left = _VALUE_SECONDS

    def report(self) -> dict[str, Any]:
        """Return the steps so far."""
        steps = [step.describe() for step in (*self._first, *self._last)]
        return {
            "steps": steps,
            "omittedSteps": self._count - len(steps),
            "valuesIncomplete": self._seconds_left <= 0,
        }

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Hook | None:
        """The global trace function."""
        label = self._label(frame)
        if not label or frame.f_code.co_name in _COMPREHENSIONS:
            return None
        step: _Step | None = None

        def on_event(frame: FrameType, event: str, argument: Any) -> Hook:
            nonlocal step
            if event == "exception":
                # These two are how a loop or an await learns of its end.
                if step and not issubclass(argument[0], (StopIteration, StopAsyncIteration)):
                    step.raised = type_name(argument[1])
            elif not (event == "line" and step and self._repeats(step, frame)):
                step = self._advance(step, frame, label, ends=event == "return")
            return on_event

        return on_event

    def _repeats(self, step: _Step, frame: FrameType) -> bool:
        """A loop on one line, such as a comprehension, is one step."""
        return step.number == self._count and step.line == frame.f_lineno

    def _advance(
        self, step: _Step | None, frame: FrameType, label: str, ends: bool
    ) -> _Step | None:
        began, reads_values = monotonic(), self._seconds_left > 0
        forget()  # the line may have mapped a file
        if step and reads_values:
            step.finish(frame)
        step = None
        if not ends:
            self._count += 1
            step = _Step(self._count, frame, label)
            (self._first if self._count <= _STEPS_AT_EACH_END else self._last).append(step)
            if reads_values:
                step.begin(frame, self._names_in(frame.f_code).get(step.line, {}))
        self._seconds_left -= monotonic() - began
        return step

    def _label(self, frame: FrameType) -> str:
        file = frame.f_code.co_filename
        if file not in self._labels:
            count = cell_number(self._shell, frame)
            if file.startswith(AGENT_PREFIX):
                self._labels[file] = AGENT_FILE
            elif count is not None:
                self._labels[file] = f"In[{count}]"
            else:
                self._labels[file] = cut(file, 300) if is_own_file(file) else ""
        return self._labels[file]

    def _names_in(self, code: CodeType) -> dict[int, dict[str, None]]:
        """Return the variables that each line mentions, in order."""
        key = code, id(code)  # equal code objects can differ in their lines
        if key not in self._names:
            names = self._names[key] = defaultdict(dict)
            starts, line = dict(dis.findlinestarts(code)), code.co_firstlineno
            for instruction in dis.get_instructions(code):
                line = starts.get(instruction.offset) or line
                if any(part in instruction.opname for part in _VARIABLE_OPCODES):
                    used = instruction.argval
                    names[line].update(dict.fromkeys(used if type(used) is tuple else [used]))
        return self._names[key]


class _Step:
    """One line that ran."""

    def __init__(self, number: int, frame: FrameType, label: str) -> None:
        self.number, self.line = number, frame.f_lineno or 0
        self.raised = ""
        self._code, self._label = frame.f_code, label
        self._before: dict[str, str] = {}
        self._changed: list[dict[str, Any]] = []

    def begin(self, frame: FrameType, names: dict[str, None]) -> None:
        self._before = {name: _state(value) for name, value in _values(frame, names)}

    def finish(self, frame: FrameType) -> None:
        self._changed = [
            describe(name, value)
            for name, value in _values(frame, self._before)
            if value is not MISSING and _state(value) != self._before[name]
        ]

    def describe(self) -> dict[str, Any]:
        function = self._code.co_name
        return {
            "step": self.number,
            "function": "<module>" if function.startswith("<cell line") else cut(function, 100),
            "file": self._label,
            "line": self.line,
            "source": cut(linecache.getline(self._code.co_filename, self.line).strip(), 200),
            "changed": self._changed[:_VALUES_IN_A_STEP],
            "omittedChanged": len(self._changed[_VALUES_IN_A_STEP:]),
            "raised": self.raised,
        }


def _state(value: Any) -> str:
    return "" if value is MISSING else fingerprint(value)


def _values(frame: FrameType, names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    code, scope = frame.f_code, frame.f_locals
    for name in names:
        value = value_in(scope, name)
        if value is MISSING and name not in code.co_varnames:
            value = value_in(frame.f_globals, name)
        yield name, value
