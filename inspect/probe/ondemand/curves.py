"""A variable's numbers, thinned to the points that a line chart can show."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .. import containers, lazy, mapped, regions
from ..drawing import is_drawable
from ..errors import ProbeError
from ..grid import Column, Grid
from ..kinds import kind_of
from ..layouts import grid_of, has_rows, heading, records
from ..paths import parse
from ..preview import source
from ..sequences import (
    MOST_READ,
    NotNumbers,
    Point,
    Stretch,
    TooSlow,
    pieces,
    read_numbers,
    scanned_extremes,
)
from ..stack import find_scopes
from ..stats import scan_whole
from ..steps import resolve
from ..text import count, join, line

Fields = dict[str, Any]

_MOST_LINES, _MOST_COLUMNS = 8, 100
_BUCKETS = 400  # each gives its least and greatest, so no spike is lost
_SAMPLE = 20_000
_WHOLE_SECONDS = 0.9
_TICKS = 5
_STEPS = ("step", "steps", "global_step", "epoch", "iteration", "iter")
_SEQUENCES = ("list", "tuple", "deque", "array", "range", "dict")


class _Source(NamedTuple):
    """One column of a grid."""

    label: str
    table: Grid
    column: Column


class _Thinned(NamedTuple):
    """The numbers to draw by position, and how many were read and were not finite."""

    points: dict[int, Any]
    read: int
    missing: int


def serve(shell: Any, request: Mapping[str, Any]) -> Fields:
    """Return the lines of a global, or else of a running function's local."""
    path = request.get("name") or ""
    regions.forget()
    scopes, notes = find_scopes(shell, parse(path)[0])
    return curves_of(resolve(scopes, path), line(path.strip(), 200), notes)


def curves_of(value: Any, name: str, notes: list[str]) -> Fields:
    """Return the lines of a value, or none if it is a figure that draws itself."""
    if is_drawable(value):
        return {"lines": []}
    try:
        return _curves(_sources(containers.contents(value), name, notes), notes)
    except NotNumbers as error:
        raise ProbeError(
            "INVALID_INPUT",
            f"'{name}' is a {kind_of(value).label}, which cannot be drawn: {error}. Name a list,"
            " array, dict or table of numbers, a matplotlib figure or axes, a seaborn grid, a PIL"
            " image, or a Plotly or Altair chart.",
        ) from None
    except TypeError as error:  # the readers' own refusals
        reason = line(str(error), 200)
        raise ProbeError("INVALID_INPUT", f"'{name}' was not read: {reason}.") from None


def _is_sequence(value: Any) -> bool:
    kind = kind_of(value)
    return has_rows(kind) or kind.name in _SEQUENCES


def _sources(value: Any, name: str, notes: list[str], depth: int = 0) -> list[_Source]:
    """Return the columns of a table, or those of each sequence in a dict or list."""
    kind = kind_of(value)
    if kind.name in lazy.KINDS:
        raise NotNumbers("a lazy value is never computed")
    if not _is_sequence(value):
        raise NotNumbers("it is no sequence")
    mapped.require(value)
    table = records(value, grid_of(value))
    if has_rows(kind) and table.length and _is_grid_of_indices(table, kind.name):
        raise NotNumbers("it has more than two axes")
    if table.width > _MOST_COLUMNS:
        notes.append(f"Only the first {_MOST_COLUMNS} of {table.width} columns were read.")
    labels = table.labels(0, min(table.width, _MOST_COLUMNS))
    if has_rows(kind) or type(labels[0]) is str:
        names = [heading(x) if type(x) is str or len(labels) > 1 else "" for x in labels]
        if depth:
            names = [f"{name} {x}" if len(labels) > 1 else name for x in names]
        return [_Source(x or name, table, table.column(i)) for i, x in enumerate(names)]

    column = table.column(0)
    members = [containers.contents(x) for x in column.read(0, _MOST_COLUMNS)]
    nested = [i for i, x in enumerate(members) if _is_sequence(x)]
    if depth == 2 or all(_is_scalar(members[i]) for i in nested):
        return [_Source(name, table, column)]
    if table.row_labels is None and _are_rows(members, table.length):
        return [
            _Source(str(i), table, _across(column, i))
            for i in range(kind_of(members[0]).base.__len__(members[0]))
        ]
    if table.length > _MOST_COLUMNS:
        notes.append(f"Only the first {_MOST_COLUMNS} of {table.length} items were read.")
    keys = table.row_labels(0, _MOST_COLUMNS) if table.row_labels else range(len(members))
    prefix = f"{name} " if depth else ""
    found = []
    for i, (key, member) in enumerate(zip(keys, members)):
        label = prefix + heading(key)
        if i in nested:
            found += _sources(member, label, notes, depth + 1)
        else:
            found.append(_Source(label, table._replace(length=0), column))  # named as left out
    return found


def _is_grid_of_indices(table: Grid, kind: str) -> bool:
    return kind in ("ndarray", "tensor") and table.row_labels is not None


def _is_scalar(value: Any) -> bool:
    if kind_of(value).name not in ("ndarray", "tensor"):
        return False
    try:
        read_numbers(Column("", lambda *_: [value]), 0, 1)
    except NotNumbers:
        return False
    return True


def _are_rows(members: list[Any], length: int) -> bool:
    """Tell [(step, loss), ...] from [train_losses, test_losses]."""
    if not all(kind_of(x).name in ("list", "tuple") for x in members):
        return False
    widths = {kind_of(x).base.__len__(x) for x in members}
    return len(widths) == 1 and 0 < max(widths) <= min(length, _MOST_LINES)


def _across(column: Column, index: int) -> Column:
    def cell(row: Any) -> Any:
        kind = kind_of(row)
        if kind.name not in ("list", "tuple"):
            return row
        return next(iter(containers.items(row, kind, index, index + 1)), None)

    return Column("", lambda start, stop: list(map(cell, column.read(start, stop))))


def _curves(sources: list[_Source], notes: list[str]) -> Fields:
    numeric, others, reason = [], [], "it is empty"
    for one in sources:
        try:
            if read_numbers(one.column, 0, min(one.table.length, 20)):
                numeric.append(one)
                continue
        except NotNumbers as error:
            reason = f"it holds {error}"
        others.append(one.label)
    steps = next((x for x in numeric if x.label.lower() in _STEPS), None)
    lines: list[Fields] = []
    candidates = [x for x in numeric if x is not steps] or numeric
    for one in candidates[:_MOST_LINES]:
        try:
            lines.append(_line(one, min(len(candidates), _MOST_LINES)))
        except NotNumbers as error:
            reason = f"it holds {error}"
            others.append(one.label)
    if not lines:
        raise NotNumbers(reason)
    if others:
        notes.append(f"Left out, as no sequence of numbers: {join(others, 200)}.")
    if len(candidates) > _MOST_LINES:
        more = join((x.label for x in candidates[_MOST_LINES:]), 200)
        notes.append(f"{count(len(candidates) - _MOST_LINES, 'more line')} left out: {more}.")
    drawn = [x for x in candidates[:_MOST_LINES] if x.label not in others]
    axis = _axis(drawn, steps if steps not in candidates else None, lines, notes)
    return {"lines": lines, "notes": notes, **axis}


def _read(one: _Source, stretches: list[Stretch], seconds: float) -> _Thinned:
    points: dict[int, Any] = {}
    read = missing = 0
    for start, numbers in pieces(one.column, stretches, seconds):
        read += len(numbers)
        missing += _thin(numbers, start, max(one.table.length // _BUCKETS, 1), points)
    return _Thinned(points, read, missing)


def _read_or_sample(one: _Source, lines: int) -> _Thinned:
    length, size = one.table.length, _SAMPLE // lines
    with suppress(TooSlow):
        if length <= MOST_READ:
            return _read(one, [(0, length)], _WHOLE_SECONDS / lines if length > size else math.inf)
    runs = _BUCKETS // lines if one.table.seekable else 5  # else each is walked to from the start
    run = size // runs
    starts = [(length - run) * i // (runs - 1) for i in range(runs)]
    sample = _read(one, [(start, start + run) for start in starts], math.inf)
    if lines == 1:  # a scan finds the spikes that a sample misses
        found = scanned_extremes(scan_whole([one.column], length).get(0, []))
        sample.points.update(point for point in found or () if math.isfinite(point[1]))
    return sample


def _line(one: _Source, lines: int) -> Fields:
    points, read, missing = _read_or_sample(one, lines)
    known: list[Point] = [(at, y) for at, y in sorted(points.items()) if y is not None]
    marks = {}
    if known:
        ends = known[0], known[-1], min(known, key=lambda p: p[1]), max(known, key=lambda p: p[1])
        for mark, (at, y) in zip(("first", "last", "min", "max"), ends):
            marks[mark] = {"at": at, "value": f"{y:.7g}" if type(y) is float else source(y, 50)}
    order = sorted(points)
    return {
        "label": one.label,
        "length": one.table.length,
        "read": read,
        "missing": missing,
        "x": order,
        "y": [None if points[at] is None else float(points[at]) for at in order],
        **marks,
    }


def _thin(numbers: list[Any], start: int, width: int, points: dict[int, Any]) -> int:
    """Keep the ends and extremes of each bucket, and return how many numbers are not finite."""
    missing = 0
    for at in range(0, len(numbers), width):
        bucket = numbers[at : at + width]
        try:
            finite = list(filter(math.isfinite, bucket))
        except OverflowError:
            raise NotNumbers("an integer too large to draw") from None
        missing += len(bucket) - len(finite)
        if not finite:
            points[start + at] = None  # a gap in the line
            continue
        for number in (finite[0], min(finite), max(finite)):
            points[start + at + bucket.index(number)] = number
        points[start + at + len(bucket) - 1 - bucket[::-1].index(finite[-1])] = finite[-1]
    return missing


def _axis(
    drawn: list[_Source], steps: _Source | None, lines: list[Fields], notes: list[str]
) -> Fields:
    """Move the points to their step or index if that rises, or else label some positions."""
    table = drawn[0].table
    if steps is not None:
        if all(x.table.length == steps.table.length for x in drawn) and _move(steps, lines):
            return {"xLabel": steps.label}
        notes.append(f"{steps.label} is left out: it could not serve as the x axis.")
    labels = table.row_labels
    if labels is None or any(x.table is not table for x in drawn):
        return {"xLabel": "position"}
    title = table.row_title or "index"
    if _move(_Source(title, table, Column("", labels)), lines):
        return {"xLabel": title}
    places = sorted({(table.length - 1) * i // (_TICKS - 1) for i in range(_TICKS)})
    ticks = [(at, source(x, 60)) for at in places for x in labels(at, at + 1)]
    named = [{"x": at, "label": text.removesuffix(" 00:00:00")} for at, text in ticks]
    return {"xLabel": f"{title}, by position", "ticks": named}


def _move(steps: _Source, lines: list[Fields]) -> bool:
    length = steps.table.length
    if length > MOST_READ // 10:
        return False
    with suppress(NotNumbers, OverflowError):
        places = read_numbers(steps.column, 0, length)
        is_whole = len(places) == length and all(map(math.isfinite, places))
        if is_whole and places == sorted(places) and len(set(places)) == length:
            for one in lines:
                one["x"] = [float(places[at]) for at in one["x"]]
            return True
    return False
