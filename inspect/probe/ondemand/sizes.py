"""Memory by variable, and what only a running call, `Out` or the last error keeps alive."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from .. import regions
from ..calls import Trace, cell_is_running, current_trace, is_users, last_error
from ..environment import resident_bytes
from ..frames import read_locals
from ..kinds import kind_of
from ..listing import is_users_name, names_in, value_in
from ..static import MISSING
from ..text import line, matches
from . import buffers
from .results import results_of
from .weighing import Account, Scale

Fields = dict[str, Any]

_SECONDS = 1.6
_WORK_PER_SECOND = 150_000  # objects, on a slow machine beside a running cell
_MOST_WORK, _ALL_WORK = 50_000, 400_000  # each object visited costs the kernel about 150 bytes
_ROWS = 30
_NOTABLE = 100_000  # bytes
_CODE = ("module", "class", "function", "builtin")
_UNDERSCORES = ("_", "__", "___")


class Holder(NamedTuple):
    """A name in a scope. Its value is fetched only to be weighed, so that a del is not delayed."""

    name: str
    scope: Any
    key: Any
    by: str = ""  # what keeps it alive, if no variable does


class _Locals(NamedTuple):
    """A frame as a scope."""

    frame: FrameType

    def get(self, name: str, default: Any) -> Any:
        values = read_locals(self.frame)
        return default if isinstance(values, str) else values.get(name, default)


def serve(shell: Any, request: Mapping[str, Any]) -> Fields:
    """Weigh all, since a filter must not change who is charged, and return the largest."""
    namespace, hidden = shell.user_ns, shell.user_ns_hidden
    names = [
        name
        for name in sorted(names_in(namespace))
        if is_users_name(name) and value_in(hidden, name) is not value_in(namespace, name)
    ]
    holders = [Holder(name, namespace, name) for name in names if name not in _UNDERSCORES]
    if cell_is_running(shell):
        holders += _locals(shell, current_trace(shell), "call")
    results = dict(results_of(shell))
    holders += [Holder(f"Out[{number}]", results, number, "Out") for number in results]
    holders += [Holder(name, namespace, name) for name in names if name in _UNDERSCORES]
    holders += _locals(shell, last_error(shell), "traceback")
    return {**weigh_all(holders, request), "memoryBytes": resident_bytes()}


def _locals(shell: Any, trace: Trace, by: str) -> Iterator[Holder]:
    # The user's frames come first, so that a value goes by the name that they gave it.
    for call in sorted(trace.calls[:200], key=lambda call: not is_users(shell, call.frame)):
        function = call.frame.f_code.co_name
        values = "" if function.startswith(("<module>", "<cell")) else read_locals(call.frame)
        if not isinstance(values, str):
            scope = _Locals(call.frame)
            yield from (Holder(f"{x} in {function}()", scope, x, by) for x in names_in(values))


def _rank(holder: Holder) -> int:
    """Charge an array or table ahead of its views, and those ahead of what merely holds them."""
    value = value_in(holder.scope, holder.key)
    name = kind_of(value).name
    if holder.by or holder.name in _UNDERSCORES:
        return 5
    if name in ("int", "float", "str", "constant", "module", "class"):
        return 0
    if name in ("ndarray", "tensor"):
        with suppress(Exception):  # a sparse tensor has no storage
            is_array = name == "ndarray"
            buffer = (
                buffers.of_array(value)[0] if is_array else buffers.of_tensor(value, kind_of(value))
            )
            return 1 if buffer.used == buffer.size else 3
    return 2 if name.endswith(("frame", "table")) else 3 if name.endswith("series") else 4


def weigh_all(holders: list[Holder], request: Mapping[str, Any]) -> Fields:
    """Return a page of rows, largest first, with totals."""
    end, scale, rows = time.monotonic() + _SECONDS, Scale(), []
    regions.forget()
    holders = sorted(holders, key=_rank)
    unweighed, total = [], 0
    for done, holder in enumerate(holders):
        now, value = time.monotonic(), value_in(holder.scope, holder.key)
        if now > end:
            unweighed.append(line(holder.name, 100))
        elif value is not MISSING:
            # Most values are quick, so each may take more than an even share.
            share = (end - now) / min(len(holders) - done, 3)
            work = min(share * _WORK_PER_SECOND / 2, _MOST_WORK, (_ALL_WORK - scale.visited) / 4)
            row = _row(scale.weigh(holder.name, value, int(work), now + share))
            total += row["bytes"]
            is_data = not holder.by and kind_of(value).name not in _CODE
            if is_data or row["bytes"] + sum(row["elsewhere"].values()) >= _NOTABLE:
                rows.append({**row, "type": kind_of(value).label, "heldBy": holder.by})
    pattern, offset = request.get("filter") or "", request.get("offset") or 0
    rows = [row for row in rows if not pattern or matches(row["name"], pattern)]
    rows.sort(key=lambda x: -x["bytes"] - x["sharedBytes"] - sum(x["elsewhere"].values()))
    return {
        "sizes": rows[offset : offset + _ROWS],
        "total": len(rows),
        "bytes": total,
        "restBytes": sum(row["bytes"] for row in rows[offset + _ROWS :]),
        "unweighed": unweighed[:20],
        "unweighedTotal": len(unweighed),
    }


def _row(account: Account) -> Fields:
    shared = [(name, size) for name, size in account.shared.most_common() if size >= _NOTABLE]
    whole = [(account.part_of, 0)] if account.part_of else []
    pinned = [view for view in account.views.values() if view[0] > 2 * view[1]]
    is_pinning = sum(size for size, _ in pinned) >= max(_NOTABLE, account.bytes / 4)
    return {
        "name": line(account.name, 100),
        "bytes": int(account.bytes),
        "estimate": account.is_estimate,
        "partial": account.is_partial,
        "sharedBytes": sum(size for _, size in shared),
        "sharedWith": [line(name, 100) for name, _ in shared[:3] or whole],
        "pinnedBytes": int(sum(size for size, _ in pinned)) if is_pinning else 0,
        "viewBytes": int(sum(used for _, used in pinned)) if is_pinning else 0,
        "elsewhere": dict(+account.elsewhere),
        "graph": account.holds_graph,
    }
