"""Reading classes and objects without running any hook of theirs.

isinstance, getattr, == and hashing a class can all reach user code, so
everything here goes through the interpreter's own descriptors.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

MISSING: Any = object()

mro: Callable[[type], tuple[type, ...]] = type.__dict__["__mro__"].__get__
class_dict: Callable[[type], Mapping[str, Any]] = type.__dict__["__dict__"].__get__
_name = type.__dict__["__name__"].__get__
_module = type.__dict__["__module__"].__get__
_module_dict = class_dict(ModuleType)["__dict__"].__get__
_PLAIN_OWNERS = ("builtins", "collections", "functools", "types")
_NOTHING: dict[str, Any] = {}


def class_name(cls: type) -> str:
    """Return a class's name as a plain str."""
    name: str = _name(cls)
    return name if type(name) is str else str.__getitem__(name, slice(200))


def class_module(cls: type) -> str:
    """Return the module that a class claims to come from."""
    try:
        name = _module(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def loaded(module: str, name: str) -> Any:
    """Return a global of a module that is imported already, waking no lazy module."""
    found = sys.modules.get(module)
    if not issubclass(type(found), ModuleType):
        return MISSING
    return _module_dict(found).get(name, MISSING)


def is_a(value: object, module: str, name: str) -> bool:
    """Tell whether a value's type derives from a class of a module that is imported already."""
    base = loaded(module, name)
    return any(cls is base for cls in mro(type(value)))


def package_of(cls: type) -> str:
    """Return the top-level package that really holds cls, or "" if its claim is false."""
    module = class_module(cls)
    return module.partition(".")[0] if loaded(module, class_name(cls)) is cls else ""


def class_attribute(cls: type, name: str) -> Any:
    """Return what cls or a base holds under name, unbound, or MISSING."""
    for base in mro(cls):
        found = class_dict(base).get(name, MISSING)
        if found is not MISSING:
            return found
    return MISSING


def instance_dict(value: object) -> dict[str, Any]:
    """Return the object's own attributes. The result must not be changed."""
    for base in mro(type(value)):
        slot = class_dict(base).get("__dict__")
        if type(slot) is MemberDescriptorType or (
            type(slot) is GetSetDescriptorType and _is_plain_dict_getter(slot, base)
        ):
            try:
                found = slot.__get__(value)
            except (AttributeError, TypeError):
                continue
            if type(found) is dict:
                return found
            if issubclass(type(found), dict):
                return {k: v for k, v in head(dict.items(found), 1000) if type(k) is str}
            break
    return _NOTHING


def _is_plain_dict_getter(slot: GetSetDescriptorType, owner: type) -> bool:
    # Proxies written in C forward __dict__ to their target, and may create it to do so.
    made_by_class_statement = (slot.__doc__ or "").startswith("dictionary for instance")
    return made_by_class_statement or class_module(owner) in _PLAIN_OWNERS


def stored(value: object, name: str) -> Any:
    """Return the attribute kept in the object's slots or __dict__, or MISSING."""
    slot = class_attribute(type(value), name)
    if type(slot) is MemberDescriptorType:
        try:
            return slot.__get__(value)
        except (AttributeError, TypeError):
            return MISSING
    return instance_dict(value).get(name, MISSING)


def slot_names(value: object) -> list[str]:
    """Return the __slots__ that the object's classes declare."""
    names: list[str] = []
    for base in mro(type(value)):
        members = class_dict(base)
        if "__slots__" in members:
            names += [n for n, m in head(members.items(), 200) if type(m) is MemberDescriptorType]
    return names


def slot_values(value: object, limit: int) -> list[Any]:
    """Return the values of the first of the object's __slots__."""
    return [stored(value, name) for name in slot_names(value)[:limit]]


def field(base: type, name: str, value: object) -> Any:
    """Read an attribute through the descriptor of a trusted base class."""
    return class_attribute(base, name).__get__(value, base)


def twin(value: object, base: type) -> Any:
    """Return a plain base that shares the state of value, free of a subclass's overrides."""
    plain: Any = object.__new__(base)
    plain.__dict__.update(instance_dict(value))
    return plain


def head(view: Iterable[Any], stop: int, start: int = 0) -> list[Any]:
    """Copy a stretch of a builtin container's view, which a running cell may be resizing."""
    for _ in range(3):
        try:
            return list(islice(view, start, stop))
        except RuntimeError:
            continue
    return list(islice(view, start, stop))
