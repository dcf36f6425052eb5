"""The facts about a value that go beside its text. None of them runs the user's code."""

from __future__ import annotations

from contextlib import suppress
from types import FunctionType
from typing import Any

from . import arrays, containers, datasets, lazy, tensors
from .definitions import cell_source
from .kinds import Kind, kind_of
from .layouts import grid_of, has_rows
from .preview import source
from .scalars import defaults, parameters, plain, unwrap
from .static import class_attribute, class_dict, class_name, head, instance_dict, mro, stored
from .text import cut, join, line

_KEYS = 50
_COLUMNS = 100
_ATTRIBUTES = 30
_NAMES_READ = 20_000
_SIGNATURE = 1500
_DOC = 1500
_CALLABLES = ("function", "method", "builtin", "class", "partial")


def attribute_names(value: Any) -> list[str]:
    """Return the public attributes: those the object holds, then those of its classes."""
    kind = kind_of(value)
    if kind.name == "class":
        own, classes = [], mro(value)
    else:
        own, classes = head(instance_dict(value), _NAMES_READ), mro(type(value))
    if kind.name == "torch module":
        own = [name for name, _ in tensors.members(value, _NAMES_READ)] + own
    inherited = [name for cls in classes for name in head(class_dict(cls), _NAMES_READ)]
    groups = (sorted(x for x in g if type(x) is str and x[:1] != "_") for g in (own, inherited))
    return list(dict.fromkeys(name for group in groups for name in group))


def details(value: Any) -> dict[str, Any]:
    """Return the fields of a Value that apply to this value's type."""
    names = attribute_names(value)
    found: dict[str, Any] = {"attributes": [line(name, 60) for name in names[:_ATTRIBUTES]]}
    if len(names) > _ATTRIBUTES:
        found["omittedAttributes"] = len(names) - _ATTRIBUTES
    with suppress(Exception):  # a half-built value still has a type and attributes
        inner = containers.contents(value)
        _add_size(found, inner, kind_of(inner))
    with suppress(Exception):
        _add_call(found, value, kind_of(value))
    return found


def _add_size(found: dict[str, Any], value: Any, kind: Kind) -> None:
    if kind.name in containers.SIZED:
        found["length"] = kind.base.__len__(value)
        if kind.name == "dict":
            pairs = containers.items(value, kind, 0, _KEYS)
            found["keys"] = [source(key, 60) for key, _ in pairs]
    elif kind.name == "ndarray":
        array = arrays.bare(value)
        _add_shape(found, array.shape, arrays.dtype_name(array.dtype))
        if array.dtype.names:
            names = array.dtype.names[:_COLUMNS]
            _add_columns(found, [(x, arrays.dtype_name(array.dtype[x])) for x in names])
    elif kind.name == "tensor":
        _add_shape(found, *tensors.describe(value, kind)[:2])
    elif kind.name == "xarray array":
        _add_shape(found, *datasets.layout(value))
    elif kind.name == "xarray dataset":
        found["keys"] = [source(name, 60) for name, _ in datasets.variables(value)[:_KEYS]]
    elif kind.name in lazy.KINDS:
        columns = lazy.outline(value, kind).columns[:_COLUMNS]
        if columns:
            _add_columns(found, columns)
        if columns and not columns[0][1]:
            del found["dtypes"]
    elif has_rows(kind):
        table = grid_of(value)
        if kind.name.endswith(("frame", "table")):
            found.update(length=table.length, shape=[table.length, table.width])
            labels = table.labels(0, min(table.width, _COLUMNS))
            _add_columns(found, [(x, table.column(i).dtype) for i, x in enumerate(labels)])
        else:
            _add_shape(found, (table.length,), table.column(0).dtype)


def _add_shape(found: dict[str, Any], shape: tuple[Any, ...], dtype: str) -> None:
    found["dtypes"] = [line(dtype, 60)]
    if shape and all(type(extent) is int for extent in shape):  # a lazy array may not know
        found.update(length=shape[0], shape=list(shape))


def _add_columns(found: dict[str, Any], columns: list[tuple[Any, str]]) -> None:
    found["columns"] = [source(label, 60) for label, _ in columns]
    found["dtypes"] = [line(dtype, 60) for _, dtype in columns]


def _add_call(found: dict[str, Any], value: Any, kind: Kind) -> None:
    function, bound = value, False
    if kind.name == "method":
        function, bound = value.__func__, True
    elif kind.name == "class":
        function, bound = class_attribute(value, "__init__"), True
        if type(function) is not FunctionType:
            function = stored(class_attribute(value, "__new__"), "__func__")
    elif kind.name == "torch module":
        function, bound = class_attribute(type(value), "forward"), True
    elif kind.name not in _CALLABLES:
        function, bound = class_attribute(type(value), "__call__"), True
        if type(instance_dict(value).get("__wrapped__")) is FunctionType:
            function, bound = unwrap(value), False
    if type(function) is FunctionType:
        found["signature"] = _signature(unwrap(function), bound, kind.name != "class")
        if kind.name != "class" and (text := cell_source(unwrap(function))):
            found["source"] = text
    elif kind.name == "builtin" and value.__text_signature__:
        text = value.__text_signature__
        for receiver in ("$module, /, ", "$self, /, ", "$module, ", "$self, ", "$self, /"):
            text = text.replace(receiver, "")
        found["signature"] = line(text, _SIGNATURE)
    if kind.name == "class":
        doc = class_dict(value).get("__doc__")
    elif kind.name == "builtin":
        doc = value.__doc__
    elif kind.name == "module":
        doc = instance_dict(value).get("__doc__")
    else:
        doc = function.__doc__ if type(function) is FunctionType else None
    if type(doc) is str and doc.strip():
        found["doc"] = _dedent(doc)


def _signature(function: FunctionType, bound: bool, with_result: bool) -> str:
    given = defaults(function)
    # From Python 3.14, reading annotations evaluates them.
    lazy = getattr(function, "__annotate__", None) is not None
    notes = {} if lazy or type(function.__annotations__) is not dict else function.__annotations__

    def after(name: str) -> str:
        text = f": {_annotation(notes[name])}" if name in notes else ""
        return text + (" = " if text else "=") + source(given[name], 60) if name in given else text

    parts = list(parameters(function, after))
    if bound and parts and not parts[0].startswith("*"):
        parts = parts[2:] if parts[1:2] == ["/"] else parts[1:]
    result = f" -> {_annotation(notes['return'])}" if with_result and "return" in notes else ""
    return line(f"({join(parts, _SIGNATURE)}){result}", _SIGNATURE)


def _annotation(note: Any, depth: int = 0) -> str:
    if type(note) is str:
        return plain(note, 100)
    kind = kind_of(note)
    if kind.name == "class":
        return "None" if note is type(None) else class_name(note)
    arguments = stored(note, "__args__")
    if type(arguments) is tuple and depth < 3:
        parts = [_annotation(x, depth + 1) for x in arguments[:8]]
        if "Union" in kind.label:
            return " | ".join(parts)
        origin = stored(note, "__origin__")
        return f"{_annotation(origin, depth + 1)}[{', '.join(parts)}]"
    for attribute in ("_name", "__name__", "__forward_arg__"):
        name = stored(note, attribute)
        if type(name) is str:
            return plain(name, 100)
    return source(note, 60)


def _dedent(doc: str) -> str:
    first, *rest = doc[: _DOC * 4].strip().expandtabs().split("\n")
    margin = min((len(x) - len(x.lstrip()) for x in rest if x.strip()), default=0)
    return cut("\n".join([first, *[x[margin:].rstrip() for x in rest]]), _DOC)
