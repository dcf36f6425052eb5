"""Find the frames of the running cell or the last error, and read their locals without harm."""

from __future__ import annotations

import asyncio
import inspect
import itertools
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from types import CoroutineType, FrameType, GeneratorType
from typing import Any, NamedTuple

_MACHINERY = ("IPython", "ipykernel")
_LOCALS_ARE_SNAPSHOTS = sys.version_info < (3, 13)


class Call(NamedTuple):
    """A frame and the line that it was on when it was found."""

    frame: FrameType
    line: int


class Trace(NamedTuple):
    """Calls, outermost first, and the error that ended them if they are not running."""

    calls: list[Call]
    error: BaseException | None


def cell_is_running(shell: Any) -> bool:
    """Tell whether the shell is inside a cell, which may be suspended at an await."""
    return bool(getattr(shell.display_trap, "_nested_level", 0) > 0)


def cell_number(shell: Any, frame: FrameType) -> int | None:
    """Return the execution count of the cell that holds a frame's code."""
    number: int | None = getattr(shell.compile, "_filename_map", {}).get(frame.f_code.co_filename)
    return number


def is_users(shell: Any, frame: FrameType) -> bool:
    """Tell whether a frame's code is from a cell, a cell magic's body or a script under %run."""
    return frame.f_globals is shell.user_global_ns or _module(frame) == "__main__"


def current_trace(shell: Any) -> Trace:
    """Return where the running cell is, or else where the last error was raised."""
    for _ in range(20):
        if not cell_is_running(shell):
            return last_error(shell)
        for stack in itertools.chain(_thread_stacks(), _task_stacks(shell)):
            from_cell = itertools.dropwhile(lambda call: not _runs_cell(call.frame), stack)
            calls = _without_machinery(shell, from_cell)
            if calls:
                return Trace(calls, None)
        time.sleep(0.002)  # the cell is between two statements
    return Trace([], None)


def last_error(shell: Any) -> Trace:
    """Return the frames of the last error that reached the user."""
    calls = []
    traceback = getattr(sys, "last_traceback", None)
    while traceback is not None:
        calls.append(Call(traceback.tb_frame, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    return Trace(_without_machinery(shell, calls), getattr(sys, "last_value", None))


def _module(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def _runs_cell(frame: FrameType) -> bool:
    return frame.f_code.co_name == "run_code" and _module(frame) == "IPython.core.interactiveshell"


def _without_machinery(shell: Any, calls: Iterable[Call]) -> list[Call]:
    """Drop the kernel's frames and what they call, until they call the user's code again."""
    kept, hidden = [], True
    for call in calls:
        if is_users(shell, call.frame):
            hidden = False
        elif _module(call.frame).partition(".")[0] in _MACHINERY:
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
    main = threading.main_thread().ident
    for thread in sorted(sys._current_frames(), key=lambda thread: thread != main):
        if thread != threading.get_ident():
            yield [
                Call(frame, frame.f_lineno or 0)
                for frame in _outward(sys._current_frames().get(thread))
            ][::-1]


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


def local_names(frame: FrameType) -> set[str]:
    """Return the names that a function's frame may bind."""
    code = frame.f_code
    return {*code.co_varnames, *code.co_cellvars, *code.co_freevars}


def read_locals(frame: FrameType, *, running: bool) -> dict[str, Any] | None:
    """Return a copy of a frame's locals, or None where reading them could break the code in it.

    Before Python 3.13, f_locals refreshes a dict that the frame keeps, the same one that locals()
    returns. That would break a loop over locals(), and keep alive what the function later deletes.
    """
    code = frame.f_code
    if not code.co_flags & inspect.CO_OPTIMIZED:
        namespace = frame.f_locals
        return dict.copy(namespace) if issubclass(type(namespace), dict) else None
    if not (running and _LOCALS_ARE_SNAPSHOTS):
        return dict(frame.f_locals)
    if {"locals", "vars"} & set(code.co_names):
        return None
    box = [frame.f_locals]
    values = box[0].copy()
    if values.keys() <= local_names(frame) and not _is_traced(frame):
        _clear_if_unshared(box)
    return values


def _is_traced(frame: FrameType) -> bool:
    """When a trace or profile function returns, Python writes the dict back into the variables."""
    return frame.f_trace is not None or any(
        "event" in other.f_code.co_varnames[1 : other.f_code.co_argcount] and other.f_back is frame
        for top in sys._current_frames().values()
        for other in _outward(top)
    )


def _clear_if_unshared(box: list[dict[str, Any]]) -> None:
    # Its references: the frame, the box, `compress` and the argument. The check and the clearing
    # are chained in C, so that no other thread can take the dict between them.
    unshared = map((4).__eq__, map(sys.getrefcount, box))
    list(map(dict.clear, itertools.compress(box, unshared)))
