"""A short cut for the small builtin values that fill most namespaces."""

from __future__ import annotations

from typing import Any

from .preview import PREVIEW_LIMIT
from .static import head

_MOST_ITEMS = 16
_SMALL_INT = 10**18


def whole_repr(value: Any) -> str | None:
    """Return the repr of a small, flat builtin value if it fits a preview, else None."""
    cls = type(value)
    if cls is float or (cls is int and -_SMALL_INT < value < _SMALL_INT):
        return repr(value)
    # A copy is checked and shown, since a running cell may change the original in between.
    if cls is list or cls is tuple:
        value = parts = value[: _MOST_ITEMS + 1]
    elif cls is dict and len(value) <= _MOST_ITEMS:
        pairs = head(value.items(), _MOST_ITEMS)
        parts = [part for pair in pairs for part in pair]
    else:
        parts = (value,)
    if cls is not dict and len(parts) > _MOST_ITEMS:
        return None
    for part in parts:
        kind = type(part)
        if kind is int:
            if not -_SMALL_INT < part < _SMALL_INT:
                return None
        elif kind is str:
            if len(part) > PREVIEW_LIMIT:
                return None
        elif kind is not float and kind is not bool and part is not None:
            return None
    if cls is dict:
        value = dict(pairs)
    text = repr(value)
    return text if len(text) <= PREVIEW_LIMIT else None
