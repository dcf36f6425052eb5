"""Find the frames of the running cell or the last error."""

from __future__ import annotations

import asyncio
import itertools
import sys
import threading
from collections.abc import Iterable, Iterator
from types import CoroutineType, FrameType, GeneratorType, TracebackType
from typing import Any, NamedTuple

from .boot import unpatched
from .frames import read_locals
from .origins import is_own_file
from .static import stored

_MACHINERY = ("IPython", "ipykernel")
_SHELL = "IPython.core.interactiveshell"


class Call(NamedTuple):
    """A frame and the line that it was on when it was found."""

    frame: FrameType
    line: int
    at_prompt: bool = False  # pdb has stopped here


class Trace(NamedTuple):
    """Calls, outermost first, and the error that ended them if they are not running."""

    calls: list[Call]
    error: BaseException | None
    cell: int | None = None  # the execution count of the one that failed
    cell_id: str = ""


def cell_is_running(shell: Any) -> bool:
    """Tell whether the shell is inside a cell, which may be suspended at an await."""
    return bool(getattr(shell.display_trap, "_nested_level", 0) > 0)


def cell_number(shell: Any, frame: FrameType, newest: int | None = None) -> int | None:
    """Return the execution count of the cell that holds a frame's code, as of the count newest.

    Cells with the same code share one file, which IPython knows by the last of their counts.
    """
    number: int | None = getattr(shell.compile, "_filename_map", {}).get(frame.f_code.co_filename)
    inputs = getattr(shell.history_manager, "input_hist_raw", ())
    if number is None or newest is None or not newest < number < len(inputs):
        return number
    return next((n for n in range(newest, 0, -1) if inputs[n] == inputs[number]), number)


def is_users(shell: Any, frame: FrameType) -> bool:
    """Tell whether a frame's code is from a cell, a script or a module that is not installed."""
    if frame.f_globals is shell.user_global_ns or _module(frame) == "__main__":
        return True
    return is_own_file(frame.f_code.co_filename) and not _is_machinery(frame)


def current_trace(shell: Any) -> Trace:
    """Return where the running cell is, or else where the last error was raised."""
    for _ in range(20):
        if not cell_is_running(shell):
            return last_error(shell)
        for stack in itertools.chain(_thread_stacks(), _task_stacks(shell)):
            from_cell = itertools.dropwhile(lambda call: not _runs_cell(call.frame), stack)
            calls = without_machinery(shell, from_cell)
            if calls:
                return Trace(calls, None)
        unpatched("time", "sleep")(0.002)  # the cell is between two statements
    return Trace([], None)


def last_error(shell: Any) -> Trace:
    """Return the frames of the last error that reached the user."""
    calls = calls_in(getattr(sys, "last_traceback", None))
    trace = Trace(without_machinery(shell, calls), getattr(sys, "last_value", None))
    # IPython's own frame, which the traceback keeps, still has the record of that very run.
    for frame in _outward(calls[0].frame if calls else None):
        if frame.f_code.co_name in ("run_code", "run_cell_async") and _module(frame) == _SHELL:
            values = read_locals(frame)
            result = None if isinstance(values, str) else values.get("result")
            count, info = stored(result, "execution_count"), stored(result, "info")
            if type(count) is int and stored(info, "store_history") is True:
                cell_id = stored(info, "cell_id")
                return trace._replace(cell=count, cell_id=cell_id if type(cell_id) is str else "")
    return trace


def calls_in(traceback: TracebackType | None) -> list[Call]:
    """Return a traceback's calls, outermost first."""
    calls = []
    while traceback is not None:
        calls.append(Call(traceback.tb_frame, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    return calls


def _module(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def _runs_cell(frame: FrameType) -> bool:
    return frame.f_code.co_name == "run_code" and _module(frame) == _SHELL


def _is_machinery(frame: FrameType) -> bool:
    return _module(frame).partition(".")[0] in _MACHINERY


def without_machinery(shell: Any, calls: Iterable[Call], *, hidden: bool = True) -> list[Call]:
    """Drop the kernel's frames and what they call, until they call the user's code again."""
    kept = []
    for call in calls:
        if is_users(shell, call.frame):
            hidden = False
        elif _is_machinery(call.frame):
            hidden = True
        if not hidden:
            kept.append(call)
    return kept


def _outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _thread_stacks() -> Iterator[list[Call]]:
    """Yield each thread's calls, the main thread's first: a subshell runs its cells on another."""
    main, own = threading.main_thread().ident, unpatched("_thread", "get_ident")()
    for thread in sorted(sys._current_frames(), key=lambda thread: thread != main):
        if thread != own:
            calls, at_prompt = [], False
            for frame in _outward(sys._current_frames().get(thread)):
                calls.append(Call(frame, frame.f_lineno or 0, at_prompt))
                at_prompt = frame.f_code.co_name == "trace_dispatch" and _module(frame) == "bdb"
            yield calls[::-1]


def _task_stacks(shell: Any) -> Iterator[list[Call]]:
    """Yield each suspended task's calls: a cell at a top-level await is on no thread's stack."""
    try:
        tasks = asyncio.all_tasks(shell.kernel.io_loop.asyncio_loop)
    except (AttributeError, RuntimeError):
        return
    for task in tasks:
        calls = []
        step: Any = task.get_coro()
        while type(step) in (CoroutineType, GeneratorType):
            is_coroutine = type(step) is CoroutineType
            frame, step = (
                (step.cr_frame, step.cr_await)
                if is_coroutine
                else (step.gi_frame, step.gi_yieldfrom)
            )
            if frame is not None:
                calls.append(Call(frame, frame.f_lineno or 0))
        yield calls
