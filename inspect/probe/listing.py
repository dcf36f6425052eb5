"""The user's variables, each with a preview and a fingerprint."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .errors import ProbeError
from .fingerprint import fingerprint
from .imports import origin
from .literals import whole_repr
from .preview import describe
from .regions import forget
from .static import MISSING, head
from .text import line, matches

_MOST = 2000
_IPYTHON_NAMES = frozenset(("In", "Out", "exit", "quit"))
_BOOKKEEPING = re.compile(r"_i?\d+|_i{1,3}|_[iod]h|__\w+__")


def names_in(scope: Mapping[Any, Any]) -> list[str]:
    """Return the names in a namespace that a running cell may be changing."""
    keys = dict.keys(scope) if issubclass(type(scope), dict) else scope  # type: ignore[arg-type]
    return [key for key in head(keys, 10_000_000) if type(key) is str]


def value_in(scope: Mapping[Any, Any], name: str) -> Any:
    """Return the value of a name, or MISSING, past any hook of a dict subclass."""
    if issubclass(type(scope), dict):
        return dict.get(scope, name, MISSING)  # type: ignore[call-overload]
    return scope.get(name, MISSING)


def list_variables(
    namespace: Mapping[Any, Any], hidden: Mapping[str, Any], request: Mapping[str, Any]
) -> dict[str, Any]:
    """Return rows of name, type, preview and fingerprint, which encode twice as fast as objects.

    An import's row ends with its module. A name in hidden is left out while it holds that very
    object. A private one needs a filter.
    """
    pattern, offset = request.get("filter") or "", request.get("offset") or 0
    if offset < 0:
        raise ProbeError("INVALID_INPUT", f"offset is {offset}. Give 0 or more.")
    names = [
        name
        for name in names_in(namespace)
        if (_is_asked_for(name, pattern) if pattern else _is_public(name))
        and (name not in hidden or value_in(hidden, name) is not value_in(namespace, name))
    ]
    names.sort()
    forget()
    total, rows, is_plain = len(names), [], type(namespace) is dict
    for name in names[offset : offset + _MOST]:
        # One value at a time: a reference of ours delays a del and fails an ndarray.resize.
        value = namespace.get(name, MISSING) if is_plain else value_in(namespace, name)
        if value is MISSING:
            total -= 1
            continue
        rows.append(row_of(name, value))
    return {"rows": rows, "total": total}


def _is_public(name: str) -> bool:
    return name[:1] != "_" and name not in _IPYTHON_NAMES


def _is_asked_for(name: str, pattern: str) -> bool:
    if name == pattern:
        return True
    return matches(name, pattern) and is_users_name(name)


def is_users_name(name: str) -> bool:
    """Tell whether a name is none of those in which IPython keeps its records."""
    return name not in _IPYTHON_NAMES and not _BOOKKEEPING.fullmatch(name)


def row_of(name: str, value: Any) -> tuple[str, ...]:
    """Return a variable's name, type, preview and fingerprint, and an import's module."""
    text = whole_repr(value)
    if text is None or len(name) > 100 or not name.isidentifier():
        shown = describe(name, value)
        row = shown["name"], shown["type"], shown["preview"], fingerprint(value)
        module = origin(name, value)
        return (*row, line(module, 100)) if module else row
    cls = type(value)
    # An immutable value that its preview shows whole needs no fingerprint.
    mark = f"{hash((id(value), text)):x}" if cls is list or cls is dict else ""
    return name, cls.__name__, text, mark
