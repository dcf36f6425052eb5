"""Find in `Out` the values that variables had at an earlier listing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..kinds import kind_of
from ..listing import row_of
from ..static import head, stored

_MOST = 1000


def results_of(shell: Any) -> list[tuple[int, Any]]:
    """Return the cells' results that IPython keeps, by count, newest first."""
    held = stored(shell.history_manager, "_trait_values")
    out = held.get("output_hist") if type(held) is dict else None
    pairs = head(reversed(out.items()), _MOST) if type(out) is dict else []
    return [(number, value) for number, value in pairs if type(number) is int]


def serve(shell: Any, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return a count for each of the fingerprints that a result still has."""
    wanted, types, counts = set(request["fingerprints"]), set(request["types"]), {}
    for number, value in results_of(shell):
        if kind_of(value).label in types and (mark := row_of("_", value)[3]) in wanted:
            counts[mark] = number
    return {"counts": counts}
