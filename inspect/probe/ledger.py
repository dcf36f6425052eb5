"""The whole code of every cell that ran, and the names that exist."""

from __future__ import annotations

import re
from typing import Any

from .agent_runs import agent_runs
from .calls import cell_is_running, cell_number, last_error
from .history import is_running
from .listing import names_in, value_in
from .static import MISSING, class_name, head

_MAX_CELLS = 20_000
_MAX_CODE = 4_000_000
_MAX_NAMES = 50_000
_NUMBERED = re.compile(r"_i?\d+")


def read_ledger(shell: Any) -> dict[str, Any]:
    """Return cells and names as of one moment, unless cells keep starting and ending."""
    manager = shell.history_manager
    inputs = manager.input_hist_raw if manager is not None else [""]
    for _ in range(5):
        total, busy = len(inputs) - 1, cell_is_running(shell)
        running = total > 0 and is_running(shell, inputs[total])
        names = _names(shell)
        if (total, busy) == (len(inputs) - 1, cell_is_running(shell)):
            break

    errors = getattr(manager, "exceptions", None)
    last_count, last_line = _last_failure(shell)
    cells: list[dict[str, Any]] = []
    size = 0
    for count in range(total, max(total - _MAX_CELLS, 0), -1):
        size += len(inputs[count])
        if size > _MAX_CODE:
            break
        cell = {"count": count, "code": inputs[count], "status": "" if errors is None else "ok"}
        if count == total and running:
            cell["status"] = "running"
        elif count == last_count:
            cell.update(status="error", failedLine=last_line)
        elif errors and count in errors:
            parts = errors[count].get("traceback", ())
            cell.update(status="error", traceback="\n".join(part[:200] for part in parts[:50]))
        cells.append(cell)
    # `%reset in` blanks the inputs, and a history that is turned off keeps none.
    complete = (
        len(cells) == total
        and total >= shell.execution_count - 2
        and all(cell["code"] for cell in cells)
    )
    by_agent = [dict(run) for run in head(agent_runs(shell), _MAX_CELLS)]
    return {"cells": cells[::-1], "agentRuns": by_agent, "complete": complete, **names}


def _names(shell: Any) -> dict[str, Any]:
    namespace, hidden = shell.user_ns, shell.user_ns_hidden
    variables, supplied = {}, []
    names = [name for name in names_in(namespace) if not _NUMBERED.fullmatch(name)]
    for name in names[:_MAX_NAMES]:
        value = value_in(namespace, name)
        if value is MISSING or len(name) > 200 or not name.isidentifier():
            continue
        if value_in(hidden, name) is value:
            supplied.append(name)
        else:
            variables[name] = class_name(type(value))[:100]
    return {"variables": variables, "supplied": supplied, "tooMany": len(names) > _MAX_NAMES}


def _last_failure(shell: Any) -> tuple[int | None, int]:
    """Return the count and line of the last error. IPython 8 remembers no other.

    Cells with the same code share one file, which is known by the newest of their counts.
    So where IPython keeps every error, that record is used instead.
    """
    if hasattr(shell.history_manager, "exceptions"):
        return None, 0
    calls = last_error(shell).calls
    count = cell_number(shell, calls[0].frame) if calls else None
    if count is None:
        return None, 0
    inputs = shell.history_manager.input_hist_raw
    if count >= len(inputs):
        return None, 0
    if inputs.count(inputs[count]) > 1:
        result = shell.last_execution_result
        if result is None or result.execution_count != count or result.success:
            return None, 0
    return count, calls[0].line
