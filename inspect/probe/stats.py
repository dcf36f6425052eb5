"""Per-column statistics, on a repeatable sample when the data is large."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .grid import Column, Grid, Totals, Verbatim, narrow
from .kinds import kind_of
from .layouts import choose_columns, heading
from .paging import MOST_COLUMNS, left_out
from .preview import source
from .scalars import is_safe_zone
from .sequences import MOST_READ, NotNumbers, TooSlow, extremes, pieces, scanned_extremes
from .text import cut

_HEADER = ["column", "dtype", "nulls", "distinct", "min", "max", "mean", "most frequent"]
_LANDMARKS = ["first", "last", "min at", "max at"]
_SHOWN_LABELS = ("int", "float", "date", "datetime", "timestamp", "pandas scalar")
_CELLS = 400_000  # about a fifth of a second
_MOST_ROWS = 100_000
_SCANNED_CELLS = 100_000_000
_SCAN_SECONDS = 0.8
_WHOLE_SECONDS = 0.5
_SLOW_COST = 10
_RUNS = 50
_TEXT_CELL, _CELL = 30, 50
_OTHER = object()
_KEPT_TEXT = 40
_SAMPLE_BYTES = 256 << 20  # read in all, a piece at a time
_PIECE_BYTES = 4 << 20
_CATEGORIES = 12
_COMPARABLE = frozenset(
    ("date", "datetime", "timestamp", "time", "timedelta", "decimal", "pandas scalar")
)


def stats(table: Grid, wanted: Sequence[str], room: int) -> tuple[dict[str, Any], list[str]]:
    """Return a Table with a row for each column, and notes on sampling."""
    positions = choose_columns(table, wanted, MOST_COLUMNS)[:MOST_COLUMNS]
    columns = [table.column(i) for i in positions]
    cost = sum(_SLOW_COST if _is_slow(column, table.length) else 1 for column in columns)
    weight = sum(column.weigh(0, table.length) for column in columns if column.weigh)
    readable = max(_SAMPLE_BYTES * table.length // max(weight, 1), _RUNS)
    runs = _runs(table, min(_MOST_ROWS, _CELLS // max(cost, 1), readable))
    taken = sum(stop - start for start, stop in runs)
    scans = scan_whole(columns, table.length) if taken < table.length else {}
    rows: list[list[str]] = []
    widths = [len(title) for title in _HEADER]
    for position, column in zip(positions, columns):
        row = [heading(table.labels(position, position + 1)[0]), *_summary(column, runs)]
        if len(rows) in scans:
            row[2], row[4:7] = _exact(scans[len(rows)], table.length, column.dtype)
        widths = [max(width, len(text)) for width, text in zip(widths, row)]
        if rows and (sum(widths) + 2 * len(widths)) * (len(rows) + 2) > room:
            break
        rows.append(row)
    notes = left_out(table, wanted, len(rows))
    if taken < table.length:
        how = f"in {len(runs)} evenly spread runs" if table.seekable else "from the start"
        notes.append(
            f"Statistics are of a sample: {taken} of {table.length} rows, {how}."
            " Counts are within the sample."
        )
    if scans:
        dtypes = ", ".join(sorted({columns[i].dtype for i in scans}))
        notes.append(f"For {dtypes} columns, nulls, min, max and mean are of all rows.")
    header = _HEADER
    if len(columns) == 1 and rows[0][6] and table.is_ordered:  # it has a mean, so holds numbers
        with suppress(NotNumbers):
            notes += _add_landmarks(rows[0], table, columns[0], runs, scans.get(0))
            header = _HEADER + _LANDMARKS
    return {"header": header, "rows": rows, "offset": 0, "total": len(rows)}, notes


def _add_landmarks(
    row: list[str], table: Grid, column: Column, runs: list[tuple[int, int]], scan: Any
) -> list[str]:
    """Add a sequence's first and last values, and the positions of its extremes."""
    length, found = table.length, scanned_extremes(scan or [])
    whole = [(0, length)]
    if not scan and runs != whole and length <= MOST_READ:
        with suppress(TooSlow):
            found = extremes(pieces(column, whole, _WHOLE_SECONDS))
    is_better = found and not scan  # than the sample's
    found = found or extremes(pieces(column, runs))
    if found is None:
        raise NotNumbers("only nulls")
    ends = [*column.read(0, 1), *column.read(length - 1, length)]
    row += [source(narrow(x, column.dtype), _CELL) for x in ends]
    for at, _ in found:
        label = table.row_labels(at, at + 1)[0] if table.row_labels else at
        # A label that is text may be a credential, which only a page of rows could tell.
        is_shown = kind_of(label).name in _SHOWN_LABELS and source(label) != str(at)
        row.append(f"{at} (label {source(label, _CELL)})" if is_shown else str(at))
    if not is_better:
        return []
    row[4:6] = [source(narrow(number, column.dtype), _CELL) for _, number in found]
    return ["min and max, and their positions, are of all rows."]


def scan_whole(columns: list[Column], length: int) -> dict[int, list[Totals]]:
    """Read the numeric columns whole, or none of them: a sample hides a rare null or outlier."""
    scans = {i: column.scan for i, column in enumerate(columns) if column.scan}
    if len(scans) * length > _SCANNED_CELLS:
        return {}
    deadline = time.monotonic() + _SCAN_SECONDS
    found: dict[int, list[Totals]] = {}
    for i, scan in scans.items():
        for totals in scan():
            if time.monotonic() > deadline:
                return {}
            found.setdefault(i, []).append(totals)
    return found


def _exact(parts: list[Totals], length: int, dtype: str) -> tuple[str, list[str]]:
    """Return a column's nulls, and its min, max and mean."""
    nulls = sum(part.nulls for part in parts)
    bounds = [bound for part in parts for bound in part.bounds]
    if not bounds:
        return str(nulls), ["", "", ""]
    ends = [source(narrow(end, dtype), _CELL) for end in (min(bounds), max(bounds))]
    return str(nulls), [*ends, _mean([part.sum for part in parts], length - nulls)]


def _is_slow(column: Column, length: int) -> bool:
    if column.slow:
        return True
    first = column.read(0, min(length, 5))
    return not all(kind_of(x).name in ("int", "float", "str", "constant") for x in first)


def _runs(table: Grid, size: int) -> list[tuple[int, int]]:
    """Choose stretches of rows. Unlike every nth row, they cannot fall in step with a cycle."""
    if table.length <= size or not table.seekable:
        return [(0, min(table.length, size))]
    run = size // _RUNS
    starts = [(table.length - run) * i // (_RUNS - 1) for i in range(_RUNS)]
    return [(start, start + run) for start in starts]


class _Tally:
    """Counts of a column's values. Of a long text it keeps only the start and a hash."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.counts: Counter[Any] = Counter()
        self.rows: dict[Any, int] = {}  # where each of the column's keys was found
        self.types: Counter[str] = Counter()
        self.nulls = self.nans = self.others = 0

    def read(self, runs: list[tuple[int, int]]) -> None:
        """Take in pieces whose size follows from the column's own figure, and the last piece's."""
        column, step = self.column, 16
        for start, stop in runs:
            while start < stop:
                end = min(start + step, stop)
                size = column.weigh(start, end) if column.weigh else 0
                if size <= _PIECE_BYTES:
                    size = self._add((column.keys or column.read)(start, end), start)
                elif end > start + 1:
                    step = (end - start) // 2
                    continue
                else:
                    self.others += 1
                start, step = end, max((end - start) * _PIECE_BYTES // (2 * size + 1), 1)

    def _add(self, values: list[Any], start: int) -> int:
        """Count values, and return the length of their text."""
        if not self.column.dtype and sum(self.types.values()) < 1000:
            self.types.update(kind_of(x).label for x in values[:1000] if x is not None)
        usable, size = [], 0
        for row, value in enumerate(values, start):
            cls = type(value)
            if cls is str or cls is bytes:
                size += len(value)
                if len(value) > _KEPT_TEXT:
                    mark = f"{hash(value):x}"
                    value = value[:_KEPT_TEXT] + (mark if cls is str else mark.encode())
            elif cls is Verbatim:
                value = _OTHER if "..." in value else value  # its library left a part out
            elif cls is not int and cls is not float and cls is not bool and value is not None:
                value = _unbox(value)
            if value is None:
                self.nulls += 1
            elif value is _OTHER:
                self.others += 1
            elif cls is float and value != value:
                self.nans += 1
            else:
                usable.append(value)
                if self.column.keys:
                    self.rows[value] = row
        self.counts.update(usable)
        return size

    def show(self, value: Any) -> str:
        """Return a counted value as a page has it."""
        if self.column.keys:
            (value,) = self.column.read(self.rows[value], self.rows[value] + 1)
        is_text = type(value) is str or type(value) is bytes
        return source(narrow(value, self.column.dtype), _TEXT_CELL if is_text else _CELL)


def _unbox(value: Any) -> Any:
    kind = kind_of(value)
    if kind.name == "pandas null":
        return None
    if kind.name == "enum":
        return Verbatim(source(value, 1000))
    if not kind.genuine:
        return _OTHER
    if kind.name == "decimal":
        return None if value.is_nan() else value
    if kind.name == "numpy scalar" and value.dtype.kind in "biufmM":
        if value != value:
            return None
        return value if value.dtype.kind in "mM" else value.item()
    if kind.name == "pandas interval":  # as pd.cut makes them
        ends = [kind_of(end) for end in (value.left, value.right)]
        plain = all(end.genuine and end.name in ("int", "float", "numpy scalar") for end in ends)
        return value if plain else _OTHER
    safe = kind.name in _COMPARABLE and is_safe_zone(getattr(value, "tzinfo", None))
    return value if safe else _OTHER


def _summary(column: Column, runs: list[tuple[int, int]]) -> list[str]:
    tally = _Tally(column)
    tally.read(runs)
    counts, show = tally.counts, tally.show
    nulls, nans = (tally.nulls + tally.nans, 0) if column.nan_is_null else (tally.nulls, tally.nans)
    title = column.dtype or " | ".join(name for name, _ in tally.types.most_common(3))
    row = [source(Verbatim(title), 40) + _order(column), str(nulls), "", "", "", "", ""]
    if tally.others or not (counts or nans):  # figures about only some of the values would mislead
        return row
    row[2] = str(len(counts) + bool(nans))
    classes = {type(value) for value in counts}
    numeric = classes <= {int, float, bool}
    if (numeric or len(classes) == 1) and Verbatim not in classes:  # its text has another order
        with suppress(TypeError, ValueError):  # say, times with and without a zone
            row[3:5] = show(min(counts)), show(max(counts))
    if nans:
        row[5] = "nan"
    elif (numeric and not column.keys) or all(kind_of(x).name == "decimal" for x in counts):
        numbers = list(counts.elements())
        row[5] = _mean(numbers, len(numbers))
    top = [(value, times) for value, times in counts.most_common(3) if times > 1]
    row[6] = ", ".join(f"{show(value)} ({times})" for value, times in top)
    return row


def _order(column: Column) -> str:
    if column.categories is None:
        return ""
    names = [source(name, _TEXT_CELL) for name in column.categories(0, _CATEGORIES + 1)]
    if len(names) > _CATEGORIES:
        names[-1] = "..."
    return cut(": " + " < ".join(names), 100) if names else ""


def _mean(numbers: list[Any], count: int) -> str:
    try:
        mean = math.fsum(numbers) / count
    except ValueError:  # infinities of both signs
        return "nan"
    except (OverflowError, TypeError):
        return ""
    return f"{mean:.1f}" if 1e5 <= abs(mean) < 1e15 else f"{mean:.6g}"
