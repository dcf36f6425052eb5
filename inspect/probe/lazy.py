"""Values that stand for work not yet done, or for data that is elsewhere.

Each is described from what it stores, or from getters of its library that only report that.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from . import dataframes
from .grid import Verbatim
from .kinds import Kind, Shower, kind_of
from .scalars import Preview
from .static import (
    MISSING,
    class_attribute,
    class_name,
    field,
    head,
    instance_dict,
    package_of,
    stored,
)
from .text import count, join

_MOST = 1000


class Outline(NamedTuple):
    """What is known of a lazy value."""

    text: str
    columns: list[tuple[Any, str]]  # label and type


def _duckdb(value: Any, kind: Kind) -> Outline:
    if class_attribute(kind.base, "_schema") is not MISSING:
        names, types = stored(value, "_schema")  # from DuckDB 2, whose getters use the connection
    else:
        names, types = field(kind.base, "columns", value), field(kind.base, "types", value)
    return Outline("lazy query", list(zip(names, map(str, types))))


def _ibis(value: Any, _kind: Kind) -> Outline:
    node = stored(value, "_arg")
    fields, dtype = stored(stored(node, "schema"), "fields"), stored(node, "dtype")
    if fields is not MISSING:
        return Outline("lazy query", [(name, str(x)) for name, x in dict.items(fields)])
    return Outline(
        f"lazy {dtype} expression" if package_of(type(dtype)) == "ibis" else "lazy query", []
    )


def _dask_frame(value: Any, _kind: Kind) -> Outline:
    empty = stored(value, "_meta")  # a pandas object with no rows
    if empty is MISSING:
        empty = stored(stored(value, "_expr"), "_meta")
    kind = kind_of(empty)
    if kind.name not in ("pandas frame", "pandas series"):
        return Outline("lazy query", [])
    grid = dataframes.frame_grid if kind.name == "pandas frame" else dataframes.series_grid
    table = grid(empty, kind)
    labels = table.labels(0, table.width)
    return Outline("lazy query", [(x, table.column(i).dtype) for i, x in enumerate(labels)])


def _dask_array(value: Any, _kind: Kind) -> Outline:
    empty, shape = stored(value, "_meta"), tuple(map(sum, stored(value, "_Array__chunks")))
    return Outline(f"lazy shape {shape} {field(kind_of(empty).base, 'dtype', empty)}", [])


def _django(value: Any, _kind: Kind) -> Outline:
    model, rows = stored(value, "model"), stored(value, "_result_cache")
    if type(rows) is list:
        return Outline(f"query of {class_name(model)} with {count(len(rows), 'row')} fetched", [])
    query, options = stored(value, "_query"), class_attribute(model, "_meta")
    # Other queries select more than the model's own fields, or fewer.
    shaping = ("annotations", "_extra", "extra", "deferred_loading", "select_related")
    is_shaped = any(
        x not in ({}, None, False, (frozenset(), True))
        for x in map(instance_dict(query).get, shaping)
    )
    fields = []
    if stored(value, "_fields") is None and not is_shaped and not stored(options, "parents"):
        fields = [
            (stored(x, "attname"), class_name(type(x))) for x in stored(options, "local_fields")
        ]
    return Outline(f"lazy query of {class_name(model)}", fields)


def _sqlalchemy_query(value: Any, _kind: Kind) -> Outline:
    selected, columns = stored(value, "_raw_columns"), []
    for part in selected:
        is_table = stored(part, "_columns") is not MISSING
        for column in stored(part, "_columns") if is_table else [part]:
            if type(stored(column, "type")) is object or stored(column, "name") is MISSING:
                return Outline("lazy query", [])
            columns.append((str(column.name), class_name(type(stored(column, "type")))))
    return Outline("lazy query", columns)


def _sqlalchemy_result(value: Any, _kind: Kind) -> Outline:
    names = head(stored(stored(value, "_metadata"), "_keys"), _MOST)
    return Outline("rows not read", [(str.__str__(name)[:], "") for name in names])


_OUTLINES: dict[str, Callable[[Any, Kind], Outline]] = {
    "duckdb relation": _duckdb,
    "ibis expression": _ibis,
    "dask frame": _dask_frame,
    "dask array": _dask_array,
    "django query": _django,
    "sqlalchemy query": _sqlalchemy_query,
    "sqlalchemy result": _sqlalchemy_result,
}
KINDS = frozenset((*_OUTLINES, "polars lazy"))


def outline(value: Any, kind: Kind) -> Outline:
    """Describe a value of one of KINDS."""
    # Polars finds a schema by calling the query's Python functions and opening its files.
    with suppress(Exception):
        return _OUTLINES[kind.name](value, kind)
    return Outline("lazy query", [])


def _preview(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    text, columns = outline(value, kind)
    if text.startswith("lazy"):
        text += ", not computed"
    if not columns:
        return text
    names = (inner.show(Verbatim(x) if type(x) is str and x else x, room) for x, _ in columns)
    return f"{text}, {count(len(columns), 'column')}: {join(names, room)}"


def stored_dataset(value: Any, kind: Kind) -> str:
    """Describe an h5py object. That waits for h5py's lock, so a listing does without."""
    with suppress(Exception):
        if kind.genuine and kind.label == "Dataset" and value.name:
            return f"{value.name!r} on disk, shape {value.shape} {value.dtype}"
        if kind.genuine and value.name:
            return f"{value.name!r} on disk"
    return ""


PREVIEWS: dict[str, Preview] = dict.fromkeys(KINDS, _preview)
