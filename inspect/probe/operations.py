"""The named operations. A call is data: nothing in it is ever evaluated."""

from __future__ import annotations

import contextlib
import contextvars
import json
import sys
import time
from collections.abc import Callable
from typing import Any

from .boot import notebook_of, state_of
from .calls import cell_is_running
from .credentials import find_credentials
from .drawing import draw
from .environment import describe_environment
from .errors import ProbeError
from .guard import describe_work, post_guard
from .history import read_history
from .interrupts import describe_reach, interrupt
from .ledger import read_ledger
from .listing import list_variables
from .loader import has_sources, load
from .paths import parse
from .stack import describe_stack, find_scopes, frame_scopes
from .value import inspect_value
from .worker import Worker

Fields = dict[str, Any]

# Inspecting a value runs its own code, so it is refused first, which leaves threads for the rest.
_MAX_OVERDUE_FOR_VALUES = 4
_MAX_OVERDUE = 12


def _variables(shell: Any, request: Fields, _partial: Fields) -> Fields:
    return list_variables(shell.user_ns, shell.user_ns_hidden, request)


def _value(shell: Any, request: Fields, partial: Fields) -> Fields:
    frame = request.get("frame")
    if frame is not None:
        return inspect_value(frame_scopes(shell, frame), request, partial)
    scopes, notes = find_scopes(shell, parse(request.get("name") or "")[0])
    return inspect_value(scopes, request, partial, notes)


def _draw(shell: Any, request: Fields, _partial: Fields) -> Fields:
    if cell_is_running(shell):
        message = "A figure is drawn only between cells. Try again when the cell has finished."
        raise ProbeError("KERNEL_BUSY", message)
    return draw([shell.user_ns], request)


_OPERATIONS: dict[str, Callable[[Any, Fields, Fields], Fields]] = {
    "variables": _variables,
    "value": _value,
    "draw": _draw,
    "stack": lambda shell, request, _: describe_stack(shell, request),
    "environment": describe_environment,
    "history": lambda shell, *_: read_history(shell),
    "credentials": lambda shell, *_: find_credentials(shell),
    "notebook": lambda shell, *_: notebook_of(shell),
    "ledger": lambda shell, *_: read_ledger(shell),
    "guard": lambda shell, request, _: post_guard(shell, state_of(shell), request),
    "work": lambda shell, *_: {**describe_work(state_of(shell)), **describe_reach(shell)},
    "interrupt": lambda shell, *_: interrupt(shell),
    "copy": lambda shell, request, _: load("copies").serve(shell, request),
    "modes": lambda shell, *_: load("modes").install(shell),
    "curves": lambda shell, request, _: load("curves").serve(shell, request),
    "results": lambda shell, request, _: load("results").serve(shell, request),
    "sample": lambda shell, request, partial: load("sampling").serve(shell, request, partial),
    "sizes": lambda shell, request, _: load("sizes").serve(shell, request),
}


def answer(shell: Any, state: Fields, call: Fields, header: Fields) -> str:
    """Run one operation within the call's time, and return its result or failure as JSON text."""
    started = _start(shell, state, call, header)
    return started if isinstance(started, str) else started()


def begin(shell: Any, state: Fields, call: Fields, header: Fields) -> str | Callable[[], str]:
    """Return `answer`'s result if that takes no waiting, or else a function that waits for it."""
    if call["operation"] == "variables":
        return _start(shell, state, call, header)
    # Others may reach the user's code, which must not run until a thread watches its deadline.
    return lambda: answer(shell, state, call, header)


def _start(shell: Any, state: Fields, call: Fields, header: Fields) -> str | Callable[[], str]:
    if not has_sources(call):
        return _failure("UNLOADED", "")
    deadline = time.monotonic() + call["seconds"]
    overdue = state["overdue"]
    for thread in list(overdue):
        if not thread.is_alive():
            with contextlib.suppress(ValueError):  # another call was quicker
                overdue.remove(thread)
    runs_their_code = call["operation"] in ("value", "draw")
    if len(overdue) >= (_MAX_OVERDUE_FOR_VALUES if runs_their_code else _MAX_OVERDUE):
        return _failure(
            "KERNEL_BUSY",
            f"{len(overdue)} earlier inspections are stuck in code that cannot be stopped, such "
            "as a __repr__ that sleeps or waits for a lock. No more are started until they end or "
            "the kernel restarts.",
        )

    partial: Fields = {}

    def job() -> str:
        _redirect_output(shell, header)
        try:
            return _success(
                shell, _OPERATIONS[call["operation"]](shell, json.loads(call["request"]), partial)
            )
        except ProbeError as error:
            return _failure(error.code, error.message)
        except Exception as error:
            return _failure("INTERNAL", f"{type(error).__name__}: {error}")

    def wait() -> str:
        if not worker.finish_within(deadline - time.monotonic()):
            overdue.append(worker.thread)
        if worker.answer is not None:
            return worker.answer
        if partial:
            return _success(shell, partial)
        return _failure(
            "TIMEOUT",
            f"The kernel did not finish this in {call['seconds']:.1f} s. "
            "Ask for less, or again when it is idle.",
        )

    worker = Worker(job)
    # A new thread keeps the GIL for a time slice, so a quick job has ended when this returns.
    worker.thread.start()
    return wait if worker.answer is None else worker.answer


def _success(shell: Any, result: Fields) -> str:
    # JSON text in ASCII passes through every packer, whatever surrogates the strings hold.
    return json.dumps(
        {"result": {**result, "cellRunning": cell_is_running(shell)}}, separators=(",", ":")
    )


def _failure(code: str, message: str) -> str:
    return json.dumps({"code": code, "message": message})


def _redirect_output(shell: Any, header: Fields) -> None:
    """Attribute what this thread prints or displays to our request, not to the user's cell."""
    for output in (sys.stdout, sys.stderr, shell.display_pub):
        with contextlib.suppress(Exception):
            parent = object.__getattribute__(output, "_parent_header")
            if type(parent) is contextvars.ContextVar:
                parent.set(header)
