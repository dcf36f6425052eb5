"""Which names in a namespace came from an import."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType
from typing import Any

from .kinds import kind_of
from .static import class_module, instance_dict, loaded


def origin(name: str, value: Any) -> str:
    """Return a module's name, or the module that has this class or function by this name."""
    kind = kind_of(value).name
    if kind == "module":
        module = instance_dict(value).get("__name__")
        return module if type(module) is str else ""
    if kind == "class":
        module = class_module(value)
    elif type(value) is FunctionType or type(value) is BuiltinFunctionType:
        module = value.__module__
    else:
        return ""
    is_imported = type(module) is str and module != "__main__" and loaded(module, name) is value
    return str(module) if is_imported else ""
