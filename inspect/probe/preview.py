"""Text for any value, with work bounded by the length of that text."""

from __future__ import annotations

from typing import Any

from . import (
    arrays,
    columnar,
    containers,
    dataframes,
    datasets,
    estimators,
    geometry,
    graphs,
    groups,
    lazy,
    objects,
    regressions,
    scalars,
    sparse,
    tensors,
)
from .errors import STOPS
from .grid import Verbatim
from .kinds import Kind, Shower, kind_of
from .text import count, cut, line

PREVIEW_LIMIT = 100
_DEEPEST = 24
_SMALL_INT = 10**18

_LIBRARIES = {
    **arrays.PREVIEWS,
    **dataframes.PREVIEWS,
    **columnar.PREVIEWS,
    **tensors.PREVIEWS,
    **datasets.PREVIEWS,
    **lazy.PREVIEWS,
    **sparse.PREVIEWS,
    **graphs.PREVIEWS,
    **groups.PREVIEWS,
    **regressions.PREVIEWS,
}
_PREVIEWS = {
    **scalars.PREVIEWS,
    **containers.PREVIEWS,
    **estimators.PREVIEWS,
    **objects.PREVIEWS,
    **geometry.PREVIEWS,
    **_LIBRARIES,
}
# These previews are descriptions, which need brackets and a type inside another value.
DESCRIBED = frozenset(_LIBRARIES) - {
    "numpy scalar",
    "numpy dtype",
    "pandas scalar",
    "pandas null",
    "pandas interval",
    "torch module",
}
_CYCLES = {"list": "[...]", "dict": "{...}", "tuple": "(...)"}


class Walker:
    """Renders a value and what it holds. It runs none of the user's code."""

    _withholds = True  # text that an object's own __repr__ leaves out

    def __init__(self) -> None:
        self._path: list[int] = []
        self._is_in_object = False

    def show(self, value: Any, room: int) -> str:
        """Return text for value. It is complete unless it is longer than room."""
        cls = type(value)
        if cls is float or (cls is int and -_SMALL_INT < value < _SMALL_INT):
            return repr(value)
        if room < 0:
            return "..."
        if cls is str:
            return repr(value[: room + 1])
        if cls is Verbatim:
            return str(value[: room + 1])
        return self._compound(value, kind_of(value), room)

    def _compound(self, value: Any, kind: Kind, room: int) -> str:
        name, path = kind.family or kind.name, self._path
        reader = self._object if name == "object" else _PREVIEWS.get(name)
        if reader is None:
            return f"<{kind.label} object>"
        if id(value) in path or len(path) > _DEEPEST:
            return _CYCLES.get(kind.name, "...")
        nested = bool(path) and name in DESCRIBED
        path.append(id(value))
        try:
            if nested:
                return f"<{kind.label} {cut(reader(value, kind, 80, self), 80)}>"
            return reader(value, kind, room, self)
        except STOPS:
            raise
        except BaseException:  # half built, being changed, or of an unknown version
            return f"<{kind.label} object>"
        finally:
            path.pop()

    def _object(self, value: Any, kind: Kind, room: int, inner: Shower) -> str:
        """Show one level of attributes: much of a process can be reached from some objects."""
        if self._is_in_object:
            return f"<{kind.label} object>"
        self._is_in_object = True
        try:
            return objects.attributes(value, kind, room, inner, self._withholds)
        finally:
            self._is_in_object = False


def preview(value: Any, limit: int = PREVIEW_LIMIT) -> str:
    """Return one short line about a value, running none of the user's code."""
    text = Walker().show(value, limit)
    if len(text) > limit:
        kind = kind_of(value)
        if kind.name in containers.SIZED and kind.name not in ("str", "range", "namedtuple"):
            text = f"{count(kind.base.__len__(value), 'item')}: {text}"
    return line(text, limit)


def source(value: Any, limit: int = PREVIEW_LIMIT) -> str:
    """Return a key, label or cell as one line, as near to source text as it allows."""
    return line(Walker().show(value, limit), limit)


def type_name(value: object) -> str:
    """Return the name of the value's real class."""
    return kind_of(value).label


def describe(name: str, value: Any) -> dict[str, Any]:
    """Return a Variable without its fingerprint."""
    return {"name": line(name, 200), "type": kind_of(value).label, "preview": preview(value)}
