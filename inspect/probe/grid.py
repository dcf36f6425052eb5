"""One shape for everything that has rows, whichever library holds them."""

from __future__ import annotations

import marshal
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .kinds import Shower
from .text import count, join


class Verbatim(str):
    """A cell that its library has formatted already, shown without quotes."""

    __slots__ = ()


Reader = Callable[[int, int], list[Any]]  # the values of rows start to stop


class Totals(NamedTuple):
    """Figures of a stretch of numbers. Its least and greatest are absent if all are null."""

    nulls: int
    bounds: list[Any]
    sum: float
    places: list[int]  # the rows that first have the bounds


class Column(NamedTuple):
    """A column that is read on demand."""

    dtype: str
    read: Reader
    slow: bool = False  # each value is costly, so statistics take few
    scan: Callable[[], Iterator[Totals]] | None = None  # every row, in native code
    keys: Reader | None = None  # what to count and compare, where the values shown would mislead
    categories: Reader | None = None  # set if they have an order
    weigh: Callable[[int, int], int] | None = None  # the bytes that reading these rows would copy
    nan_is_null: bool = True


class Grid(NamedTuple):
    """Rows and columns that are read on demand."""

    length: int
    width: int
    labels: Reader
    column: Callable[[int], Column]
    row_labels: Reader | None = None  # None numbers the rows
    row_title: str = ""
    seekable: bool = True  # reaching a row costs the same wherever it is
    is_ordered: bool = True


def labelled(length: int, labels: Sequence[Any], column: Callable[[int], Column]) -> Grid:
    """Return a grid whose column labels are at hand."""
    return Grid(length, len(labels), lambda start, stop: list(labels[start:stop]), column)


def single(length: int, column: Column, label: Any = None) -> Grid:
    """Return a grid of one column."""
    return labelled(length, [Verbatim("value") if label is None else label], lambda _: column)


def table_preview(rows: int, width: int, labels: Iterable[Any], room: int, inner: Shower) -> str:
    """Return "2 rows x 2 columns: a, b", drawing only the labels that fit."""
    size = f"{count(rows, 'row')} x {count(width, 'column')}"
    names = (x[: room + 1] if type(x) is str and x else inner.show(x, room) for x in labels)
    return f"{size}: {join(names, room - len(size))}" if width else size


def series_preview(length: int, dtype: str, first: list[Any], room: int, inner: Shower) -> str:
    """Return "3 int64 values: [1, 2, 3]", given the first of them."""
    size = count(length, f"{dtype} value")
    if not first:
        return size
    body = join((inner.show(narrow(x, dtype), room) for x in first), room - len(size))
    return f"{size}: [{body}{', ...' if length > len(first) else ''}]"


def checksum(values: list[Any]) -> int:
    """Hash numbers and texts that a library has just converted to builtins."""
    short = [value[:200] if type(value) is str else value for value in values]
    return hash(marshal.dumps(short, 2))  # later versions record reference counts


def narrow(value: Any, dtype: str) -> Any:
    """Drop the digits that a 32-bit float gained on its way to a Python float."""
    if type(value) is not float or dtype not in ("float32", "Float32", "float"):
        return value
    if math.isfinite(value) and abs(value) < 3.4e38:
        for digits in (6, 7, 8, 9):
            short = float(f"{value:.{digits}g}")
            if struct.pack("f", short) == struct.pack("f", value):
                return short
    return value
