"""The operation that runs an agent's code in a copy of the kernel.

It loads the other modules only where they can work: they need Linux and ctypes.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import threading
from typing import Any

from ..boot import state_of, unpatched
from ..loader import load

Fields = dict[str, Any]

_WAIT_SECONDS = 1.0  # well within the time of one request; the client asks again


def serve(shell: Any, request: Fields) -> Fields:
    """Check that a copy can be made, run a call in one, or cancel that call."""
    state = state_of(shell)
    if request["action"] == "check":
        return _check(state, request)
    job = state["keeper"].jobs.get(request["id"]) if "keeper" in state else None
    if request["action"] == "cancel":
        if job:
            job.deadline = 0
        return {}
    if not job and (refusal := _check(state, request)):
        return refusal
    job = state.setdefault("keeper", load("keeper").Keeper(shell, state)).submit(request)
    if job is None:
        return {"ended": "queued"}
    return dict(job.outcome) if job.done.wait(_WAIT_SECONDS) else {"running": True}


def _check(state: Fields, request: Fields) -> Fields:
    """Return what the outcome would be, if that is a refusal."""
    if obstacle := _obstacle(state, request["system"]["machine"]):
        return {"ended": "unsupported", "obstacle": obstacle}
    keeper = state.get("keeper")
    if keeper and keeper.copy:
        return {}  # its memory is freed before another is made
    if request["keep"]:
        return {"ended": "gone", "lastEnd": keeper.last_end if keeper else ""}
    return {} if load("headroom").Headroom().allows_start() else {"ended": "memory"}


def _obstacle(state: Fields, machine: str) -> str:
    if not sys.platform.startswith("linux"):
        return "the kernel does not run on Linux"
    if os.uname().machine != machine or sys.maxsize < 1 << 32:
        return f"the kernel does not run on {machine}, as kerneltap does"
    if "hook" not in state:
        return "it takes ipykernel, and the setting `probe: live`"
    if sys.implementation.name != "cpython" or "t" in sys.abiflags:
        return "it takes CPython with a GIL"
    if importlib.util.find_spec("_ctypes") is None:
        return "this Python lacks ctypes"
    if unpatched("_thread", "get_ident") is not threading.get_ident:
        return "gevent or eventlet has replaced its threads"
    missing: str = load("clone").missing_confinement()
    return missing and f"it could not be confined, as the system lacks {missing}"
