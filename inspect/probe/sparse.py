"""SciPy's sparse matrices and arrays, read from their own arrays and never converted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from . import arrays, mapped
from .grid import Column, Grid, labelled
from .kinds import Kind, Shower
from .scalars import Preview
from .static import MISSING, class_attribute, head, stored
from .text import count

NOTE = "Rows and statistics cover the stored entries, and leave out the zeros between them."


def _format(value: Any) -> str:
    name = class_attribute(type(value), "_format")
    return name if type(name) is str else ""


def _array(held: Any) -> Any:
    if not arrays.is_array(held):
        raise TypeError("it does not store plain arrays")
    return held


def _shape(value: Any) -> tuple[int, ...]:
    return tuple(int(x) for x in tuple.__iter__(stored(value, "_shape")))


def _dtype(value: Any) -> str:
    is_listed = _format(value) in ("dok", "lil")
    return arrays.dtype_name(
        stored(value, "dtype") if is_listed else _array(stored(value, "data")).dtype
    )


def _entries(value: Any) -> Any:
    held = stored(value, "_dict")
    return value if held is MISSING else held  # older versions are the dict themselves


def _stored_count(value: Any, most_rows: int) -> int | None:
    """Count the entries, unless that takes long or reads a mapped file."""
    form = _format(value)
    if form == "dok":
        return dict.__len__(_entries(value))
    data = _array(stored(value, "data"))
    if form == "lil":
        return sum(map(list.__len__, data)) if len(data) <= most_rows else None
    if form in ("csr", "csc"):
        starts = _array(stored(value, "indptr"))
        return int(starts[-1]) if arrays.is_cheap(starts) else None
    return None if form == "dia" else int(data.size)


def _preview(value: Any, _kind: Kind, room: int, _inner: Shower) -> str:
    size, entries = f"shape {_shape(value)} {_dtype(value)}", _stored_count(value, room * 20)
    if _format(value) == "dia":
        size += f", {count(len(_array(stored(value, 'offsets'))), 'diagonal')}"
    return size if entries is None else f"{size}, {count(entries, 'stored value')}"


def _readable(held: Any) -> Any:
    mapped.require(_array(held))
    arrays.require_memory(held)
    return held


def _compressed(value: Any) -> tuple[int, list[Column]]:
    starts, minor, data = (_readable(stored(value, x)) for x in ("indptr", "indices", "data"))
    length = int(starts[-1])

    def major(start: int, stop: int) -> list[Any]:
        # Positions of another dtype would have all of starts converted.
        places = type(starts)(max(min(stop, length) - start, 0), starts.dtype)
        places[:] = range(start, start + len(places))
        return arrays.to_list(starts.searchsorted(places, "right") - 1)

    axes = [Column(arrays.dtype_name(minor.dtype), major), arrays.column(minor[:length])]
    axes = axes[::-1] if _format(value) == "csc" else axes[-len(_shape(value)) :]
    return length, [*axes, arrays.column(data[:length])]


def _listed(value: Any) -> tuple[int, list[Column]]:
    def entries(start: int, stop: int) -> Iterator[tuple[Any, ...]]:
        if _format(value) == "dok":
            pairs = head(dict.items(_entries(value)), stop, start)
            return ((*key, x) if type(key) is tuple else (key, x) for key, x in pairs)
        rows = enumerate(zip(_array(stored(value, "rows")), _array(stored(value, "data"))))
        found = ((i, *x) for i, row in rows for x in zip(*map(list.__iter__, row)))
        return islice(found, start, stop)

    def column(i: int, dtype: str) -> Column:
        return Column(dtype, lambda start, stop: [x[i] for x in entries(start, stop)])

    dtypes = ["int"] * len(_shape(value)) + [_dtype(value)]
    return _stored_count(value, 1 << 62) or 0, [column(*x) for x in enumerate(dtypes)]


def grid(value: Any, _kind: Kind) -> Grid:
    """Return a row for each stored entry."""
    form = _format(value)
    if form in ("csr", "csc"):
        length, columns = _compressed(value)
    elif form in ("dok", "lil"):
        length, columns = _listed(value)
    elif form == "coo":
        axes = stored(value, "coords")
        axes = axes if type(axes) is tuple else (stored(value, "row"), stored(value, "col"))
        parts = [_readable(x) for x in (*axes, stored(value, "data"))]
        length, columns = len(parts[-1]), [arrays.column(x) for x in parts]
    else:
        raise TypeError("it stores blocks or diagonals, which are in its attribute data")
    places = len(columns) - 1
    labels = ["row", "column"] if places == 2 else [f"axis {i}" for i in range(places)]
    table = labelled(length, [*labels, "value"], columns.__getitem__)
    return table._replace(seekable=form not in ("dok", "lil"))


PREVIEWS: dict[str, Preview] = {"sparse": _preview}
