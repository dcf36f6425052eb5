"""scikit-learn estimators."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from .containers import assignments
from .kinds import Kind, Shower
from .objects import Brief
from .scalars import Preview, defaults, unwrap
from .static import MISSING, class_attribute, head, instance_dict


def _is_default(value: Any, default: Any) -> bool:
    if value is default:
        return True
    cls = type(value)
    return cls is type(default) and (cls is int or cls is float or cls is str) and value == default


def _learnt(value: Any) -> list[tuple[str, Any]]:
    # By convention, only what fit has learnt has a name that ends in an underscore.
    pairs = head(instance_dict(value).items(), 200)
    return [(k, x) for k, x in pairs if type(k) is str and k.endswith("_") and k[:1] != "_"]


def summary(value: Any, inner: Shower) -> str:
    """Return a line for each attribute that fit has learnt."""
    brief = Brief(inner, 10_000)
    return "\n".join(f"{name[:100]}={brief.show(x, 0)}" for name, x in _learnt(value))


def _estimator(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    held, constructor = instance_dict(value), class_attribute(type(value), "__init__")
    changed = []
    if type(constructor) is FunctionType:
        constructor = unwrap(constructor)
        code, given = constructor.__code__, defaults(constructor)
        for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]:
            setting = held.get(name, MISSING)
            if not _is_default(setting, given.get(name, MISSING)):
                changed.append((name, setting))
    state = "fitted " if _learnt(value) else ""
    return f"{state}{kind.label}({assignments(changed, room - 2, inner)})"


PREVIEWS: dict[str, Preview] = {"estimator": _estimator}
