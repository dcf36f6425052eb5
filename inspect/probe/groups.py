"""Group-bys of pandas and Polars. The groups are never found, as that fills a cache."""

from __future__ import annotations

from typing import Any

from .kinds import Kind, Shower
from .scalars import Preview
from .static import MISSING, instance_dict, stored
from .text import count

NOTE = "These are the rows of the whole table, before grouping."


def table(value: Any) -> Any:
    """Return the frame or series that is grouped."""
    found = stored(value, "obj")
    return stored(value, "df") if found is MISSING else found


def _pandas(value: Any, _kind: Kind, room: int, inner: Shower) -> str:
    held = instance_dict(value)
    keys, chosen = held["keys"], held.get("_selection")
    by = f"level {inner.show(held['level'], room)}" if keys is None else inner.show(keys, room)
    cache = stored(held.get("_grouper", held.get("grouper")), "_cache")
    groups = cache.get("ngroups") if type(cache) is dict else None
    text = f"{count(groups, 'group')} by {by}" if type(groups) is int else f"by {by}"
    if chosen is not None:
        text += f", selecting {inner.show(chosen, room)}"
    return f"{text}, of {inner.show(table(value), room)}"


def _polars(value: Any, _kind: Kind, room: int, inner: Shower) -> str:
    keys = [*tuple.__iter__(stored(value, "by")), *dict.keys(stored(value, "named_by"))]
    by = inner.show(keys[0] if len(keys) == 1 else keys, room)
    return f"by {by}, of {inner.show(table(value), room)}"


PREVIEWS: dict[str, Preview] = {"pandas groups": _pandas, "polars groups": _polars}
