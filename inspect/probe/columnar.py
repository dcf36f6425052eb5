"""Polars and Arrow tables and columns."""

from __future__ import annotations

from typing import Any

from . import traits
from .grid import Column, Grid, Verbatim, checksum, series_preview, single, table_preview
from .kinds import Kind, Shower
from .mapped import is_mapped
from .scalars import Preview
from .static import class_name, field, loaded, twin

_FIRST = 6
_EXACT_ROWS = 256
_SAMPLED_COLUMNS = 12
_POLARS_PLAIN = ("Int", "UInt", "Float", "Boolean", "String", "Utf8", "Categorical", "Enum")
_ARROW_PLAIN = ("int", "uint", "float", "double", "bool", "string", "large_string", "null")


def _polars_dtype(series: Any) -> str:
    return class_name(type(series.dtype))  # the full name lists every field or category


def _polars_first(series: Any, stop: int) -> list[Any]:
    # Converting the other types can import modules, or copy a nested value of any size.
    plain = _polars_dtype(series).startswith(_POLARS_PLAIN)
    return series._s.slice(0, stop).to_list() if plain and not is_mapped(series) else []


def _polars_frame(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    frame = twin(value, kind.base)
    rows, width = frame.shape
    return table_preview(rows, width, (frame.to_series(i).name for i in range(width)), room, inner)


def _polars_series(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    series = twin(value, kind.base)
    first = _polars_first(series, _FIRST)
    return series_preview(len(series), _polars_dtype(series), first, room, inner)


def _series_state(series: Any) -> list[Any]:
    length = len(series)
    values = _polars_first(series, length if length <= _EXACT_ROWS else 16)
    if values and length > _EXACT_ROWS:
        values += [series._s.get_index(i) for i in range(length - 1, 16, -(length // 16))]
    return [series.name, length, checksum(values)]


def polars_state(value: Any, kind: Kind) -> list[Any]:
    """Return what a fingerprint of a Polars frame or series is made of."""
    held = twin(value, kind.base)
    if kind.name == "polars series":
        return _series_state(held)
    width = held.width
    positions = range(width - 1, -1, -(width // (_SAMPLED_COLUMNS + 1) + 1))
    return [width, *[part for i in positions for part in _series_state(held.to_series(i))]]


def _polars_column(series: Any) -> Column:
    name = _polars_dtype(series)

    def read(start: int, stop: int) -> list[Any]:
        part = series.slice(start, stop - start)
        if name in ("List", "Array"):
            lists = (part[i] for i in range(len(part)))
            return [None if x is None else x.slice(0, 40).to_list() for x in lists]
        values: list[Any] = part.to_list()
        return values

    dtype = name if name in ("Enum", "Categorical") else str(series.dtype)
    return traits.of_polars(Column(dtype, read, slow=not name.startswith(_POLARS_PLAIN)), series)


def polars_grid(value: Any, kind: Kind) -> Grid:
    """Lay out a Polars frame or series."""
    # A clone shares the data. Reading the original would make it refuse changes meanwhile.
    held = twin(value, kind.base).clone()
    if kind.name == "polars series":
        return single(len(held), _polars_column(held), held.name or None)
    return Grid(
        held.height,
        held.width,
        lambda start, stop: held.columns[start:stop],
        lambda i: _polars_column(held.to_series(i)),
    )


def _arrow_dtype(array: Any) -> str:
    datatype = array.type
    if issubclass(type(datatype), loaded("pyarrow.lib", "BaseExtensionType")):
        return "extension"
    if class_name(type(datatype)) == "DictionaryType":
        return f"dictionary<{datatype.value_type}>"
    return class_name(type(datatype)) if datatype.num_fields > 8 else str(datatype)


def _is_arrow_plain(dtype: str) -> bool:
    return dtype.startswith(_ARROW_PLAIN)


def arrow_first(array: Any, stop: int) -> list[Any]:
    """Return the first values, or none if they are a mapped file's."""
    return [] if is_mapped(array) else array.slice(0, stop).to_pylist()  # a slice counts its nulls


def _arrow_table(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    schema = field(kind.base, "schema", value)
    names = (schema.field(i).name for i in range(len(schema)))
    return table_preview(field(kind.base, "num_rows", value), len(schema), names, room, inner)


def _arrow_array(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    length = kind.base.__len__(value)
    if not kind.genuine:
        return series_preview(length, "extension", [], room, inner)
    dtype = _arrow_dtype(value)
    first = arrow_first(value, _FIRST) if _is_arrow_plain(dtype) else []
    return series_preview(length, dtype, first, room, inner)


def _arrow_text(array: Any, position: int) -> Any:
    # Arrow's own printer is bounded, and unlike as_py it never imports pandas.
    item = array.slice(position, 1)
    if item.null_count:
        return None
    if hasattr(item, "chunks"):
        item = next(chunk for chunk in item.chunks if len(chunk))
    if hasattr(item, "dictionary"):
        return _arrow_cells(item.dictionary.slice(item.indices[0].as_py(), 1)).read(0, 1)[0]
    if str(item.type).startswith("struct"):
        return {f.name: _arrow_cells(x).read(0, 1)[0] for f, x in zip(item.type, item.flatten())}
    return Verbatim(item.to_string(skip_new_lines=True).strip()[1:-1].strip())


def _arrow_lines(array: Any) -> list[Any]:
    # Each call gives up the GIL, which a running cell is slow to return: print whole stretches.
    chunks = [chunk for chunk in getattr(array, "chunks", [array]) if len(chunk)]
    rows = [row for x in chunks for row in x.to_string(window=len(x)).splitlines()[1:-1]]
    texts = (row.strip().rstrip(",") for row in rows)
    return [None if text == "null" else Verbatim(text) for text in texts]


def _arrow_column(array: Any) -> Column:
    return traits.of_arrow(_arrow_cells(array), array)


def _arrow_cells(array: Any) -> Column:
    dtype = _arrow_dtype(array)
    if _is_arrow_plain(dtype):
        return Column(dtype, lambda start, stop: array.slice(start, stop - start).to_pylist())
    if dtype.startswith(("date", "time", "duration")):
        return Column(dtype, lambda a, b: _arrow_lines(array.slice(a, b - a)), slow=True)
    return Column(dtype, lambda a, b: [_arrow_text(array, i) for i in range(a, b)], slow=True)


def arrow_grid(value: Any, kind: Kind) -> Grid:
    """Lay out an Arrow table, batch or array."""
    if kind.name == "arrow array":
        return single(len(value), _arrow_column(value))
    schema = value.schema
    return Grid(
        value.num_rows,
        len(schema),
        lambda start, stop: [schema.field(i).name for i in range(start, min(stop, len(schema)))],
        lambda i: _arrow_column(value.column(i)),
    )


PREVIEWS: dict[str, Preview] = {
    "polars frame": _polars_frame,
    "polars series": _polars_series,
    "arrow table": _arrow_table,
    "arrow array": _arrow_array,
}
