"""Objects that are known only by the attributes that they store."""

from __future__ import annotations

import re
from types import FunctionType
from typing import Any

from .containers import SIZED, assignments
from .grid import Verbatim
from .kinds import Kind, Shower, kind_of
from .scalars import Preview
from .static import MISSING, class_attribute, head, instance_dict, slot_names, stored
from .text import count

_MOST = 30
# The class's name marks a credential where its attributes' names, such as value, do not.
_GUARDED = re.compile(r"(?i)secret|credential|passw|(?:token|key|auth)$")


class Brief:
    """Gives each attribute a share of the room. It cuts none, as half a credential is not found."""

    def __init__(self, inner: Shower, room: int) -> None:
        self._inner = inner
        self._share = 200 if room > 1000 else 50

    def show(self, value: Any, room: int) -> str:
        """Return the value's whole text, or else its type and size."""
        text, kind = self._inner.show(value, self._share), kind_of(value)
        if len(text) <= self._share:
            return text
        if kind.name in SIZED:
            unit = "character" if kind.base is str else "item"
            return f"<{kind.label} of {count(kind.base.__len__(value), unit)}>"
        size = re.match(r"(<\w+ [\w (),]+): ", text)
        return f"{size[1]}>" if size else f"<{kind.label} ...>"


def attributes(value: Any, kind: Kind, room: int, inner: Shower, withholds: bool) -> str:
    """Return "<Job name='a', tries=2>", from the public attributes."""
    names = [*head(instance_dict(value), 1000), *slot_names(value)]
    public = [name for name in names if type(name) is str and name[:1] != "_"]
    if not public or _GUARDED.search(kind.label):
        return f"<{kind.label} object>"
    read = _unless_withheld if withholds else stored
    pairs = ((name, read(value, name)) for name in public[:_MOST])
    text = assignments(pairs, room, Brief(inner, room)) or "object"
    return f"<{kind.label} {text}{', ...' if len(public) > _MOST else ''}>"


def _unless_withheld(value: Any, name: str) -> Any:
    """Text that the class's own __repr__ does not mention may be left out of it as a secret."""
    held, method = stored(value, name), class_attribute(type(value), "__repr__")
    is_text = type(held) is str or type(held) is bytes
    if is_text and type(method) is FunctionType and name not in method.__code__.co_names:
        return Verbatim(f"<{type(held).__name__}>")
    return held


def _pydantic(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    fields = class_attribute(type(value), "__pydantic_fields__")
    for older in ("model_fields", "__fields__"):
        fields = fields if type(fields) is dict else class_attribute(type(value), older)
    # A field is often kept out of the repr because it is a secret.
    pairs = [
        (name, stored(value, name))
        for name, spec in head(dict.items(fields), 1000)
        if type(name) is str and _is_shown(spec)
    ]
    extra = stored(value, "__pydantic_extra__")
    pairs += head(extra.items(), 1000) if type(extra) is dict else []
    return f"{kind.label}({assignments(pairs, room - 2, inner)})"


def _is_shown(spec: Any) -> bool:
    info = stored(spec, "field_info")  # of pydantic 1
    return stored(spec if info is MISSING else info, "repr") is True


def _attrs(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    fields = head(tuple.__iter__(class_attribute(type(value), "__attrs_attrs__")), 1000)
    names = (stored(spec, "name") for spec in fields if _is_shown(spec))
    pairs = ((name, stored(value, name)) for name in names if type(name) is str)
    return f"{kind.label}({assignments(pairs, room - 2, inner)})"


PREVIEWS: dict[str, Preview] = {"pydantic": _pydantic, "attrs": _attrs}
