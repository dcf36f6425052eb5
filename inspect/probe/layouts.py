"""Laying any pageable value out as a Grid, and choosing its columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import (
    arrays,
    columnar,
    containers,
    dataframes,
    datasets,
    graphs,
    groups,
    mapped,
    regressions,
    sparse,
    tensors,
)
from .errors import ProbeError
from .grid import Column, Grid, Reader, labelled, single
from .kinds import Kind, kind_of
from .preview import source
from .static import class_attribute, head
from .text import line, suggest

_MOST_LABELS = 200_000
_RECORDS_SAMPLED = 20

_GRIDS: dict[str, Callable[[Any, Kind], Grid]] = {
    "ndarray": arrays.grid,
    "pandas frame": dataframes.frame_grid,
    "pandas series": dataframes.series_grid,
    "pandas index": dataframes.index_grid,
    "polars frame": columnar.polars_grid,
    "polars series": columnar.polars_grid,
    "arrow table": columnar.arrow_grid,
    "arrow array": columnar.arrow_grid,
    "tensor": tensors.grid,
    "xarray array": datasets.grid,
}


def _grouped(value: Any, _kind: Kind) -> Grid:
    mapped.require(groups.table(value))
    return grid_of(groups.table(value))


# Values that are no tables, with rows of their parts and a note on what those are.
_PARTS: dict[str, tuple[Callable[[Any, Kind], Grid], str]] = {
    "sparse": (sparse.grid, sparse.NOTE),
    "graph": (graphs.grid, graphs.NOTE),
    "regression": (regressions.grid, regressions.NOTE),
    "pandas groups": (_grouped, groups.NOTE),
    "polars groups": (_grouped, groups.NOTE),
    "torch module": (tensors.parameter_grid, "Rows are parameters, without buffers."),
}


def parts_note(kind: Kind) -> list[str]:
    """Say what the rows of a value are, if it has some though it is no table."""
    found = _PARTS.get(kind.family or kind.name)
    return [found[1]] if found else []


def has_rows(kind: Kind) -> bool:
    """Report whether values of this kind are a library's table or array."""
    return kind.name in _GRIDS


def grid_of(value: Any) -> Grid:
    """Return the rows of a library's table or array, or of a builtin container."""
    kind = kind_of(value)
    if kind.name in _GRIDS:
        return _GRIDS[kind.name](value, kind)
    if parts_note(kind):
        return _PARTS[kind.family or kind.name][0](value, kind)
    if kind.name == "xarray dataset":
        raise TypeError('a Dataset has no rows; inspect one of its variables, as in ds["name"]')
    if kind.name not in containers.SIZED:
        raise TypeError(f"this {kind.label} has no rows, items or keys that can be read safely")

    def read(start: int, stop: int) -> list[Any]:
        return containers.items(value, kind, start, stop)

    length = kind.base.__len__(value)
    if kind.name == "dict":
        table = single(length, Column("", lambda a, b: [item for _, item in read(a, b)]))
        table = table._replace(row_labels=lambda a, b: [k for k, _ in read(a, b)], row_title="key")
    else:
        table = single(length, Column("", read))
    if kind.name == "namedtuple":
        fields = class_attribute(type(value), "_fields")
        table = table._replace(row_labels=lambda a, b: list(fields[a:b]), row_title="field")
    return table._replace(seekable=kind.name in containers.SLICEABLE, is_ordered=kind.name != "set")


def records(value: Any, table: Grid) -> Grid:
    """Turn a list of dicts into a column for each key. Any other table stays as it is."""
    if kind_of(value).name not in ("list", "tuple", "deque"):
        return table
    read = table.column(0).read
    first = read(0, _RECORDS_SAMPLED)
    if not first or any(type(row) is not dict for row in first):
        return table
    keys = list(dict.fromkeys(k for row in first for k in head(row, 1000) if type(k) is str))

    def column(i: int) -> Column:
        return Column(
            "", lambda a, b: [x.get(keys[i]) if type(x) is dict else None for x in read(a, b)]
        )

    return labelled(table.length, keys, column)._replace(seekable=table.seekable) if keys else table


def _same(label: Any, key: Any) -> bool:
    if type(label) is str:
        return type(key) is str and label == key
    if type(label) is int and type(key) is int:
        return label == key
    if type(key) is str:  # a date has no literal, so its text stands for it
        return kind_of(label).name in ("timestamp", "date", "datetime", "str") and source(
            label
        ) in (key, key + " 00:00:00", repr(key))
    return source(label, 1000) == source(key, 1000)


def find_label(labels: Reader, total: int, key: Any) -> list[int]:
    """Return the positions of the labels that equal a literal, asking none of them."""
    return [i for i, x in enumerate(labels(0, min(total, _MOST_LABELS))) if _same(x, key)]


def label_names(table: Grid) -> list[str]:
    """Return the first column labels as source text."""
    return [source(label) for label in table.labels(0, min(table.width, 1000))]


def heading(label: Any) -> str:
    """Return a column's label for a header: bare if that cannot be taken for another."""
    text = source(label, 80)
    if type(label) is not str or text[1:-1] != label or label != label.strip():
        return text
    ambiguous = not label[:1].isalpha() or label in ("None", "True", "False", "nan")
    return text if ambiguous and label[:1] != "_" else label


def choose_columns(table: Grid, wanted: Sequence[str], most: int) -> list[int]:
    """Return the positions of the wanted labels, each given bare or as source text."""
    if not wanted:
        return list(range(min(table.width, most)))
    bare: dict[str, list[int]] = {}
    quoted: dict[str, list[int]] = {}
    for i, label in enumerate(table.labels(0, min(table.width, _MOST_LABELS))):
        if type(label) is str:
            bare.setdefault(label, []).append(i)
        quoted.setdefault(source(label), []).append(i)
    chosen: list[int] = []
    for name in wanted:
        found = bare.get(name, []) + quoted.get(name, [])
        if not found:
            names = map(heading, table.labels(0, min(table.width, 1000)))
            hint = suggest(name, names) or " Leave columns out to see them."
            raise ProbeError("NOT_FOUND", f"There is no column '{line(name, 100)}'.{hint}")
        chosen += sorted(found)
    return list(dict.fromkeys(chosen))
