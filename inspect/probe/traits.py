"""What statistics must know of a library's column, beyond the values that a page shows."""

from __future__ import annotations

from typing import Any

from .grid import Column, Reader
from .static import class_name, loaded


def of_categorical(column: Column, values: Any, categories: Reader) -> Column:
    """Order a pandas Categorical by its codes."""

    def codes(start: int, stop: int) -> list[Any]:
        return [None if code < 0 else code for code in values._ndarray[start:stop].tolist()]

    return column._replace(keys=codes, categories=categories) if values.ordered else column


def of_polars(column: Column, series: Any) -> Column:
    """Compare times by their stored numbers: Python's have no nanoseconds, and go by wall clock."""
    dtype = series.dtype
    name = class_name(type(dtype))
    column = column._replace(nan_is_null=False)
    if name == "Enum":
        return _of_enum(column, dtype.categories)
    if name in ("Datetime", "Duration", "Time"):
        number = loaded("polars", "Int64")
        return column._replace(keys=lambda a, b: series.slice(a, b - a).cast(number).to_list())
    if name in ("String", "Utf8", "Binary", "Struct"):
        return column._replace(weigh=lambda a, b: series.slice(a, b - a).estimated_size())
    return column


def _of_enum(column: Column, categories: Any) -> Column:
    ranks: dict[str, int] = {}

    def keys(start: int, stop: int) -> list[Any]:
        if not ranks:
            ranks.update((name, i) for i, name in enumerate(categories.to_list()))
        return [ranks.get(name) for name in column.read(start, stop)]

    return column._replace(keys=keys, categories=lambda a, b: categories.slice(a, b - a).to_list())


def of_arrow(column: Column, array: Any) -> Column:
    """Compare by value what is shown as Arrow prints it."""
    dtype = column.dtype
    column = column._replace(nan_is_null=False)
    if dtype.startswith("duration"):
        read = column.read
        return column._replace(keys=lambda a, b: [x and int(x) for x in read(a, b)])
    if dtype.startswith(("date", "time")):  # in ISO 8601, and in UTC
        read = column.read
        return column._replace(keys=lambda a, b: [x and str(x) for x in read(a, b)])
    if dtype.startswith("decimal") or dtype.partition("[")[0].endswith(("binary", "binary_view")):
        column = column._replace(keys=lambda a, b: array.slice(a, b - a).to_pylist())
    if dtype.startswith("dictionary"):
        return _of_dictionary(column, array) if array.type.ordered else column
    return weighed(column, array)


def weighed(column: Column, array: Any) -> Column:
    """Let Arrow tell the size of a column's text."""
    kind = class_name(type(array.type))
    is_text = kind in ("DataType", "FixedSizeBinaryType") and any(
        word in str(array.type) for word in ("string", "binary")
    )
    if not is_text or "view" in str(array.type):  # a slice of views counts all their buffers
        return column
    return column._replace(weigh=lambda a, b: array.slice(a, b - a).nbytes)


def _of_dictionary(column: Column, array: Any) -> Column:
    chunks = getattr(array, "chunks", [array])
    if not chunks or not all(x.dictionary.equals(chunks[0].dictionary) for x in chunks[1:]):
        return column

    def indices(start: int, stop: int) -> list[Any]:
        part = array.slice(start, stop - start)
        return [i for chunk in getattr(part, "chunks", [part]) for i in chunk.indices.to_pylist()]

    names = chunks[0].dictionary
    if "string" not in column.dtype:  # converting other types may import pandas
        return column._replace(keys=indices)
    return column._replace(keys=indices, categories=lambda a, b: names[a:b].to_pylist())
