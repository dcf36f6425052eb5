"""Reading a column as numbers in order, for its statistics and for a chart."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import arrays, mapped, tensors
from .grid import Column, Totals
from .kinds import kind_of

Stretch = tuple[int, int]
Point = tuple[int, Any]  # a position, and the number there

_PIECE = 1 << 16
_PLAIN = {id(float), id(int), id(bool)}
# As many as are read in about half a second.
_MOST_PLAIN, _MOST_BOXED = 2_000_000, 50_000


class NotNumbers(Exception):
    """A column holds something else. The argument says what."""


class Extremes(NamedTuple):
    """The first of the least, and the first of the greatest."""

    least: Point
    greatest: Point


def _number(value: Any) -> Any:
    if id(type(value)) in _PLAIN:
        return value
    kind = kind_of(value)
    if value is None or kind.name == "pandas null":
        return math.nan
    if kind.genuine and kind.name == "decimal":
        return math.nan if value.is_nan() else float(value)
    if kind.genuine and kind.name == "numpy scalar" and value.dtype.kind in "biuf":
        return float(value) if value.dtype.kind == "f" else value.item()
    if arrays.is_array(value) and value.size == 1 and value.dtype.kind in "biuf":
        mapped.require(value)
        return _number(value.flat[0])
    if kind.name == "tensor":  # as in losses.append(loss)
        shape, dtype, device = tensors.describe(value, kind)
        if device != "cpu":
            raise NotNumbers(f"a tensor on {device}, which would be waited for")
        if math.prod(shape) == 1 and not dtype.startswith(("complex", "q")):
            mapped.require(value)
            return tensors.item(value, kind)
    raise NotNumbers(f"a value of type {kind.label}")


def read_numbers(column: Column, start: int, stop: int) -> list[Any]:
    """Return a stretch as builtin numbers, with nan for each null."""
    values = column.read(start, stop)
    return values if set(map(id, map(type, values))) <= _PLAIN else list(map(_number, values))


def affordable(column: Column, length: int) -> int:
    """Return how many of a column's numbers can be read in good time."""
    first = column.read(0, min(length, 5))
    if any(kind_of(x).name in ("tensor", "ndarray") for x in first):
        return _MOST_BOXED // 2
    is_plain = not column.slow and all(x is None or id(type(x)) in _PLAIN for x in first)
    return _MOST_PLAIN if is_plain else _MOST_BOXED * 4


def pieces(column: Column, stretches: Iterable[Stretch]) -> Iterator[tuple[int, list[Any]]]:
    """Yield the numbers of the stretches a piece at a time, each with its position."""
    for start, stop in stretches:
        for at in range(start, stop, _PIECE):
            yield at, read_numbers(column, at, min(at + _PIECE, stop))


def extremes(found: Iterable[tuple[int, list[Any]]]) -> Extremes | None:
    """Return the extremes of pieces that come in order, or None if all is nan."""
    lows, highs = [], []
    for start, numbers in found:
        known = [x for x in numbers if x == x]
        if known:
            low, high = min(known), max(known)
            lows.append((start + numbers.index(low), low))
            highs.append((start + numbers.index(high), high))
    if not lows:
        return None
    return Extremes(min(lows, key=lambda x: x[1]), max(highs, key=lambda x: x[1]))


def with_extremes(parts: list[Totals], length: int) -> list[Stretch]:
    """Return the stretches in which a column's scan first met its least and its greatest."""
    known = [i for i, part in enumerate(parts) if part.bounds]
    if not known:
        return []
    ends = (
        min(known, key=lambda i: parts[i].bounds[0]),
        max(known, key=lambda i: parts[i].bounds[1]),
    )
    size = arrays.SCAN_CHUNK
    return [(i * size, min((i + 1) * size, length)) for i in sorted(set(ends))]
