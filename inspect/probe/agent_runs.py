"""The agent's runs, which IPython's history lacks, kept for whichever process checks the state."""

from __future__ import annotations

import contextlib
from collections import deque
from typing import Any

from .boot import STATE_ATTRIBUTE

_MOST_RUNS = 500
_MOST_CODE = 1_000_000


def agent_runs(shell: Any) -> deque[dict[str, Any]]:
    """Return the newest runs, oldest first. They leave with the probe."""
    state = vars(shell).get(STATE_ATTRIBUTE, {})
    runs: deque[dict[str, Any]] = state.setdefault("agent runs", deque(maxlen=_MOST_RUNS))
    return runs


def keep_run(shell: Any, code: str, undo: contextlib.ExitStack) -> None:
    """Note a run that is about to start, and at its end how it went."""
    manager, before = shell.history_manager, shell.last_execution_result
    after = len(manager.input_hist_raw) - 1 if manager is not None else 0
    run: dict[str, Any] = {"code": code, "after": after, "status": "running"}
    runs = agent_runs(shell)
    runs.append(run)
    while sum(len(kept["code"]) for kept in runs) > _MOST_CODE:
        runs.popleft()

    def finish() -> None:
        result = shell.last_execution_result
        if result is before or result is None:
            run["status"] = ""
            return
        run["status"] = "ok" if result.success else "error"
        error = result.error_in_exec
        trace = None if error is None else vars(BaseException)["__traceback__"].__get__(error)
        while trace is not None and not _is_cells(shell, trace.tb_frame.f_globals):
            trace = trace.tb_next
        if trace is not None:
            run["failedLine"] = trace.tb_lineno

    undo.callback(finish)


def _is_cells(shell: Any, namespace: dict[str, Any]) -> bool:
    """Scratch code runs in a copy of the user's namespace."""
    return namespace is shell.user_global_ns or dict.get(namespace, "In") is shell.user_ns.get(
        "In", shell
    )
