"""Reading a column as numbers in order, for its statistics and for a chart."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import arrays, mapped, tensors
from .grid import Column, Totals
from .kinds import kind_of

Stretch = tuple[int, int]
Point = tuple[int, Any]  # a position, and the number there

MOST_READ = 2_000_000  # take about half a second
_FIRST_PIECE, _PIECE = 1 << 11, 1 << 16
_PLAIN = {id(float), id(int), id(bool)}


class NotNumbers(Exception):
    """A column holds something else. The argument says what."""


class TooSlow(Exception):
    """The time for reading all is over, and a sample must do."""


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


def pieces(
    column: Column, stretches: Iterable[Stretch], seconds: float = math.inf
) -> Iterator[tuple[int, list[Any]]]:
    """Yield the numbers of the stretches a piece at a time, each with its position."""
    deadline = time.monotonic() + seconds
    for start, stop in stretches:
        size = _FIRST_PIECE
        while start < stop:
            if time.monotonic() > deadline:
                raise TooSlow
            yield start, read_numbers(column, start, min(start + size, stop))
            start, size = start + size, min(size * 2, _PIECE)


def extremes(found: Iterable[tuple[int, list[Any]]]) -> Extremes | None:
    """Return the extremes of pieces that come in order, or None if all is nan."""
    points = []
    for start, numbers in found:
        known = [x for x in numbers if x == x]
        if known:
            points += [(start + numbers.index(x), x) for x in (min(known), max(known))]
    return _outermost(points)


def scanned_extremes(parts: list[Totals]) -> Extremes | None:
    """Return the extremes that a column's scan met."""
    return _outermost([point for part in parts for point in zip(part.places, part.bounds)])


def _outermost(points: list[Point]) -> Extremes | None:
    if not points:
        return None
    return Extremes(min(points, key=lambda x: x[1]), max(points, key=lambda x: x[1]))
