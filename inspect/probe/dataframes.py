"""pandas frames, series and indexes.

They are read from their blocks. The public accessors fill item caches, build
hash tables, consolidate, and dispatch to the overrides of a subclass.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import arrays, columnar, geometry, traits
from .grid import Column, Grid, Verbatim, checksum, series_preview, single, table_preview
from .kinds import Kind, Shower, kind_of
from .mapped import is_mapped, require
from .scalars import Preview, is_safe_zone
from .static import MISSING, class_name, instance_dict, loaded, package_of

_FIRST = 6
_BLOCKS = 24
_ARROW_SAMPLE = 64


def _is_pandas(value: object) -> bool:
    return package_of(type(value)) == "pandas"


def manager(value: Any) -> Any:
    """Return the block manager of a frame or series whose axes are pandas' own."""
    found = instance_dict(value)["_mgr"]
    if not all(kind_of(axis).genuine for axis in found.axes):
        raise TypeError("an axis is of a class that pandas does not provide")
    return found


def _dtype(values: Any) -> str:
    if arrays.is_array(values):
        return arrays.dtype_name(values.dtype)
    if geometry.is_array(values):
        return geometry.dtype(values)
    if not _is_pandas(values):
        return class_name(type(values))
    dtype = values.dtype
    if kind_of(dtype).name == "numpy dtype":
        return arrays.dtype_name(dtype)
    if not _is_pandas(dtype) or not is_safe_zone(getattr(dtype, "tz", None)):
        return class_name(type(dtype))
    return "Sparse" if class_name(type(dtype)) == "SparseDtype" else str(dtype)


def _is_at_hand(values: Any) -> bool:
    """Report whether a listing may read a few values, or labels of an index."""
    is_index = kind_of(values).name == "pandas index"
    return not is_mapped(values) and (_is_cheap_index if is_index else _is_cheap)(values)


def _is_cheap(values: Any) -> bool:
    """Report whether reading a few values takes constant time and runs no user code."""
    if arrays.is_array(values):
        return arrays.is_cheap(values)
    if not _is_pandas(values):
        return geometry.is_array(values)
    name = class_name(type(values))
    if name == "Categorical":
        return _is_cheap_index(values.categories)
    if name == "ArrowExtensionArray":
        return values.dtype.kind in "biuf"
    return name != "SparseArray" and is_safe_zone(getattr(values.dtype, "tz", None))


def _is_cheap_index(index: Any) -> bool:
    if not kind_of(index).genuine:
        return False
    name = class_name(type(index))
    if name == "MultiIndex":
        return all(_is_cheap_index(level) for level in index._levels)
    return name == "RangeIndex" or _is_cheap(index._data)


def _read(values: Any, start: int, stop: int) -> list[Any]:
    if arrays.is_array(values):
        return arrays.column(values).read(start, stop)
    if geometry.is_array(values):
        return _read(instance_dict(values)["_data"], start, stop)
    if class_name(type(values)) == "Categorical":  # iterating it converts every category
        categories = values.categories
        codes = values._ndarray[start:stop].tolist()
        names = {code: categories[code] if code >= 0 else float("nan") for code in set(codes)}
        return [names[code] for code in codes]
    if class_name(type(values)) == "ArrowStringArray":  # ten times faster than iterating
        null = values.dtype.na_value
        return [null if x is None else x for x in _arrow(values)[start:stop].to_pylist()]
    return list(values[start:stop])


def _arrow(values: Any) -> Any:
    held = instance_dict(values)
    return held.get("_pa_array", held.get("_data"))


def labels(index: Any, start: int, stop: int) -> list[Any]:
    """Return a stretch of an index's labels."""
    name = class_name(type(index))
    if name == "RangeIndex":
        return list(index._range[start:stop])
    if name == "MultiIndex":
        return [index[i] for i in range(start, min(stop, len(index)))]
    return _read(index._data, start, stop)


def _lazy_labels(index: Any) -> Iterator[Any]:
    if _is_at_hand(index):
        for start in range(0, len(index), 16):
            yield from labels(index, start, start + 16)


def _frame(value: Any, _kind: Kind, room: int, inner: Shower) -> str:
    columns, index = manager(value).axes
    return table_preview(len(index), len(columns), _lazy_labels(columns), room, inner)


def _series(value: Any, _kind: Kind, room: int, inner: Shower) -> str:
    held = manager(value)
    values = held.blocks[0].values
    first = _read(values, 0, _FIRST) if _is_at_hand(values) else []
    index = held.axes[0]
    if any(type(x) is str for x in first) and _is_at_hand(index):
        names = labels(index, 0, _FIRST)
        if all(type(name) is str for name in names):  # a record, whose labels may mark a credential
            first = [
                Verbatim(f"{inner.show(name, room)}: {inner.show(item, room)}")
                for name, item in zip(names, first)
            ]
    return series_preview(len(index), _dtype(values), first, room, inner)


def _index_dtype(index: Any) -> str:
    fixed = {"RangeIndex": "int64", "MultiIndex": "tuple"}.get(class_name(type(index)))
    return fixed or _dtype(index._data)


def _index(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    if not kind.genuine:
        return f"<{kind.label} object>"
    first = labels(value, 0, _FIRST) if _is_at_hand(value) else []
    return series_preview(len(value), _index_dtype(value), first, room, inner)


def _scalar(value: Any, kind: Kind, _room: int, _inner: Shower) -> str:
    return str(value) if kind.genuine else f"<{kind.label} object>"


def _interval(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    if not kind.genuine:
        return f"<{kind.label} object>"
    bounds = f"{inner.show(value.left, room)}, {inner.show(value.right, room)}"
    return ("[" if value.closed_left else "(") + bounds + ("]" if value.closed_right else ")")


def _values_state(values: Any) -> list[Any]:
    if arrays.is_array(values):
        return arrays.digest(values)
    if geometry.is_array(values):
        return [*arrays.digest(instance_dict(values)["_data"]), _dtype(values)]
    if not _is_pandas(values):
        return [id(values)]
    backing = getattr(values, "_ndarray", None)
    if arrays.is_array(backing):
        return [*arrays.digest(backing), _dtype(values)]
    held = instance_dict(values)
    parts = [held.get(name) for name in ("_data", "_mask", "_sparse_values")]
    found = [item for part in parts if arrays.is_array(part) for item in arrays.digest(part)]
    if class_name(type(values)).startswith("Arrow"):
        # An assignment replaces the Arrow data, whose old address may then be used again.
        found.append(id(_arrow(values)))
        if _is_cheap(values):
            found.append(checksum(columnar.arrow_first(_arrow(values), _ARROW_SAMPLE)))
    return found


def state(value: Any, _kind: Kind) -> list[Any]:
    """Return what a fingerprint of a frame or series is made of."""
    held = manager(value)
    blocks = held.blocks
    if len(blocks) > _BLOCKS:
        blocks = (*blocks[:: len(blocks) // _BLOCKS + 1], blocks[-1])
    found = [instance_dict(value).get("_name")]
    for axis in held.axes:
        found += [id(axis), len(axis), instance_dict(axis).get("_name")]
    return found + [item for block in blocks for item in _values_state(block.values)]


def column_values(held: Any, position: int) -> Any:
    """Return the array behind one column of a frame's manager."""
    for block in held.blocks:
        places = block.mgr_locs.indexer
        if type(places) is slice:
            span = range(*places.indices(len(held.axes[0])))
            found = [span.index(position)] if position in span else []
        else:
            found = (places == position).nonzero()[0].tolist()
        if found:
            return block.values[found[0]] if block.values.ndim == 2 else block.values
    raise RuntimeError("the frame changed while it was read")


def _column(values: Any) -> Column:
    if arrays.is_array(values):
        return arrays.column(values)
    name = class_name(type(values))
    quick = name in ("ArrowStringArray", "StringArray", "Categorical")
    column = Column(_dtype(values), lambda start, stop: _read(values, start, stop), slow=not quick)
    if not _is_pandas(values):
        return column
    if name == "Categorical" and _is_cheap(values):
        return traits.of_categorical(column, values, lambda a, b: labels(values.categories, a, b))
    if name in ("FloatingArray", "ArrowExtensionArray"):
        column = column._replace(nan_is_null=False)
    return traits.weighed(column, _arrow(values)) if name.startswith("Arrow") else column


def _with_index(table: Grid, index: Any) -> Grid:
    title = ", ".join(name for name in index.names if type(name) is str)
    return table._replace(row_labels=lambda a, b: labels(index, a, b), row_title=title)


def frame_grid(value: Any, _kind: Kind) -> Grid:
    """Lay out a DataFrame."""
    held = manager(value)
    columns, index = held.axes
    require(columns)
    table = Grid(
        len(index),
        len(columns),
        lambda start, stop: labels(columns, start, stop),
        lambda i: _column(column_values(held, i)),
    )
    return _with_index(table, index)


def series_grid(value: Any, _kind: Kind) -> Grid:
    """Lay out a Series."""
    held = manager(value)
    index, name = held.axes[0], instance_dict(value).get("_name")
    return _with_index(single(len(index), _column(held.blocks[0].values), name), index)


def index_grid(value: Any, kind: Kind) -> Grid:
    """Lay out an Index."""
    if not kind.genuine:
        raise TypeError("the index is of a class that pandas does not provide")
    if class_name(type(value)) not in ("RangeIndex", "MultiIndex"):
        return single(len(value), _column(value._data))
    return single(len(value), Column(_index_dtype(value), lambda a, b: labels(value, a, b), True))


def series_at(value: Any, position: int) -> Any:
    """Return one column of a frame as a Series that the frame does not know of."""
    held = manager(value)
    values, series = column_values(held, position), loaded("pandas", "Series")
    if series is MISSING:
        raise TypeError("pandas is being imported")
    name = labels(held.axes[0], position, position + 1)[0]
    return series(values, index=held.axes[1], dtype=values.dtype, name=name, copy=False)


PREVIEWS: dict[str, Preview] = {
    "pandas frame": _frame,
    "pandas series": _series,
    "pandas index": _index,
    "pandas scalar": _scalar,
    "pandas null": _scalar,
    "pandas interval": _interval,
}
