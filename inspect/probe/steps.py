"""Following a path by static lookup and the subscripts of well-known types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

from . import arrays, containers, dataframes, datasets, mapped, tensors
from .details import attribute_names
from .errors import ProbeError, is_refusal
from .kinds import Kind, kind_of
from .layouts import find_label, grid_of, label_names
from .listing import names_in, value_in
from .paths import Step, parse
from .preview import source
from .static import (
    MISSING,
    class_attribute,
    class_module,
    class_name,
    head,
    instance_dict,
    package_of,
    stored,
)
from .text import count, line, suggest

_LONGEST_SLICE = 1_000_000
_LONGEST_SEARCH = 200_000
_TABLES = ("pandas frame", "polars frame", "arrow table")
_INDEXERS = ("iloc", "loc", "iat", "at", "values")
_BY_POSITION = "with offset and limit for rows, and columns for columns"

# Library properties that only report what the object holds already.
_PROPERTIES = {
    "ndarray": "shape dtype ndim size nbytes itemsize strides T mask",
    "pandas frame": "shape ndim size columns index attrs",
    "pandas series": "shape ndim size index name dtype attrs",
    "pandas index": "shape size name dtype nlevels",
    "polars frame": "shape columns height width",
    "polars series": "shape name",
    "arrow table": "shape num_rows num_columns column_names schema",
    "arrow array": "type",
    "xarray array": "shape dims name dtype ndim",
    "tensor": "shape dtype device ndim requires_grad is_leaf data",
    "enum": "name value",
    "path": "name stem suffix parent parts",
    "fraction": "numerator denominator",
    "estimator": "named_steps",
}
# The C getters of these only read a field.
_PLAIN_GETTERS = ("builtins", "datetime", "collections", "array", "re", "functools")


def resolve(scopes: Sequence[Mapping[Any, Any]], path: str) -> Any:
    """Return the value at a path whose first name is in one of the scopes."""
    name, steps = parse(path)
    for scope in scopes:
        value = value_in(scope, name)
        if value is not MISSING:
            break
    else:
        names = [x for scope in scopes for x in names_in(scope)[:5000] if x[:1] != "_"]
        hint = suggest(name, names) or " List the variables to see what is defined."
        message = f"Variable '{line(name, 200)}' not found in kernel namespace.{hint}"
        raise ProbeError("NOT_FOUND", message)
    for step in steps:
        try:
            value = _attribute(value, step) if step.is_attribute else _item(value, step)
        except ProbeError:
            raise
        except Exception as error:
            reason = (
                line(str(error), 200)
                if is_refusal(error)
                else f"{source(error, 200)}. Inspect it whole"
            )
            raise ProbeError("UNSUPPORTED", f"{step.parent} could not be read: {reason}.") from None
    return value


def _attribute(value: Any, step: Step) -> Any:
    kind, name = kind_of(value), step.key
    member = class_attribute(type(value), name)
    if not _is_data_descriptor(member):
        own = class_attribute(value, name) if kind.name == "class" else stored(value, name)
        if own is not MISSING:
            wrapped = kind.name == "class" and (
                type(own) is staticmethod or type(own) is classmethod
            )
            return _bind(own, value, step) if wrapped else own
    if member is not MISSING:
        return _bind(member, value, step)
    if kind.name == "torch module":
        found = dict(tensors.members(value, _LONGEST_SEARCH)).get(name, MISSING)
        if found is not MISSING:
            return found
    names = attribute_names(value)
    if kind.name in ("pandas frame", "xarray dataset") or _has_keys_as_attributes(value, kind):
        try:
            return _item(value, step)
        except ProbeError as error:
            if error.code != "NOT_FOUND":
                raise
    hint = suggest(name, names)
    hook = _attribute_hook(value, kind)
    if hook:
        raise ProbeError(
            "UNSUPPORTED",
            f"{step.parent} stores no '{line(name, 100)}'. Reading it would run its {hook},"
            f" and looking runs no such code.{_wrapped_hint(value, step) or hint}",
        )
    raise ProbeError("NOT_FOUND", f"{step.parent} has no attribute '{line(name, 100)}'.{hint}")


def _attribute_hook(value: Any, kind: Kind) -> str:
    """Return the method by which a value may have attributes that it does not store."""
    cls = type(value)
    lookup = class_attribute(cls, "__getattribute__")
    is_proxy = kind.name in ("object", "method") and lookup is not object.__getattribute__
    if is_proxy or type(lookup) is FunctionType:
        return "__getattribute__"
    fallback = class_attribute(cls, "__getattr__")
    if kind.name in ("pandas frame", "torch module"):  # what their own finds has been tried
        is_own = fallback is class_attribute(kind.base, "__getattr__")
        return "" if is_own else "__getattr__"
    if kind.name == "module" and fallback is MISSING:
        fallback = stored(value, "__getattr__")
    return "" if fallback is MISSING else "__getattr__"


def _wrapped_hint(value: Any, step: Step) -> str:
    """Point to the same name in what a wrapper holds, as statsmodels' results do."""
    for holder, inner in head(dict.items(instance_dict(value)), 50):
        if type(holder) is not str or not holder.isidentifier():
            continue
        path = f"{step.parent}.{line(holder, 100)}"
        if type(inner) is dict and step.key in [k for k in head(inner, 1000) if type(k) is str]:
            return f" It may come from {path}[{source(step.key)}], which can be inspected."
        if stored(inner, step.key) is not MISSING:
            return f" It may come from {path}.{line(step.key, 100)}, which can be inspected."
    return ""


def _has_keys_as_attributes(value: Any, kind: Kind) -> bool:
    return kind.name == "dict" and class_attribute(type(value), "__getattr__") is not MISSING


def _is_data_descriptor(member: Any) -> bool:
    return class_attribute(type(member), "__set__") is not MISSING


def _bind(member: Any, value: Any, step: Step) -> Any:
    """Return what a class's member gives for value, if that takes no unknown code."""
    cls, kind, name = type(member), kind_of(value), step.key
    if class_attribute(cls, "__get__") is MISSING:
        return member
    if cls is FunctionType:
        return MethodType(member, value)
    if cls is staticmethod:
        return member.__func__
    if cls is classmethod and type(member.__func__) is FunctionType:
        return MethodType(member.__func__, value if kind.name == "class" else type(value))
    if cls is MemberDescriptorType or _is_plain_getter(member, name):
        try:
            return member.__get__(value, type(value))
        except AttributeError:
            raise ProbeError("NOT_FOUND", f"{step.parent}.{name} is not set.") from None
    if name == "__dict__":
        return instance_dict(value)
    if kind.name == "enum" and name in ("name", "value"):
        return stored(value, f"_{name}_")
    if kind.genuine and name in _PROPERTIES.get(kind.name, "").split():
        return getattr(value, name)
    if kind.name == "tensor" and name == "grad":
        return tensors.gradient(value, kind)
    if kind.name == "pandas frame" and name == "dtypes":
        table = grid_of(value)
        labels = table.labels(0, 1000)
        return {source(x).strip("'"): table.column(i).dtype for i, x in enumerate(labels)}
    if kind.name == "pandas series" and name == "values":
        return dataframes.manager(value).blocks[0].values
    is_pandas = kind.name in ("pandas frame", "pandas series")
    way = _BY_POSITION if is_pandas and name in _INDEXERS else "itself, or an attribute it stores"
    raise ProbeError(
        "UNSUPPORTED",
        f"{step.parent}.{name} is computed by a {class_name(cls)}, and looking runs no such code."
        f" Inspect {step.parent} {way}.",
    )


def _is_plain_getter(member: Any, name: str) -> bool:
    cls = type(member)
    if cls is GetSetDescriptorType:
        # A class's __doc__ may be a descriptor, and __annotations__ are made on demand.
        safe = name == "__name__" or not name.startswith("__")
        return safe and package_of(member.__objclass__) in _PLAIN_GETTERS
    return class_name(cls) in ("_tuplegetter", "method_descriptor", "wrapper_descriptor") and (
        class_module(cls) in ("builtins", "collections", "_collections")
    )


def _item(value: Any, step: Step) -> Any:
    value = containers.contents(value)
    kind = kind_of(value)
    if kind.name == "dict":
        return _entry([value], step)
    if kind.name == "chainmap":
        return _entry([x for x in stored(value, "maps") if kind_of(x).name == "dict"], step)
    if kind.name in containers.SLICEABLE or kind.name == "deque":
        return _element(value, kind, step)
    if kind.name in _TABLES:
        return _column(value, kind, step)
    if kind.name in mapped.HOLDERS:
        mapped.require(value)
    if kind.name == "pandas series":
        return _labelled(value, step)
    if kind.name in ("pandas index", "polars series", "arrow array"):
        table = grid_of(value)
        position = _position(table.length, step)
        return table.column(0).read(position, position + 1)[0]
    if kind.name in ("ndarray", "tensor"):
        return _subarray(value, kind, step)
    if kind.name == "xarray dataset" and kind.genuine:
        names = {name: name for name, _ in datasets.variables(value) if type(name) is str}
        return value[_entry([names], step)]
    if kind.name == "torch module":
        children = instance_dict(value)["_modules"]
        if type(step.key) is int:
            return head(dict.values(children), _LONGEST_SEARCH)[_position(len(children), step)]
        return _entry([children], step)
    if kind.name == "estimator" and type(stored(value, "steps")) is list:
        stages = stored(value, "steps")
        if type(step.key) is int:
            return stages[_position(len(stages), step)][1]
        return _entry([dict(stages)], step)
    raise ProbeError(
        "UNSUPPORTED",
        f"{step.parent} is of type {kind.label}, whose subscripts are not followed."
        " Inspect it whole, or with offset and limit.",
    )


def _entry(mappings: list[Any], step: Step) -> Any:
    for mapping in mappings:
        try:
            found = dict.get(mapping, step.key, MISSING)
        except TypeError:  # a slice is no key
            break
        if found is not MISSING:
            return found
    keys = [key for mapping in mappings[:10] for key in head(dict.keys(mapping), 1000)]
    hint = suggest(source(step.key), map(source, keys)) or " Inspect it to see its keys."
    raise ProbeError("NOT_FOUND", f"{step.parent} has no key {source(step.key)}.{hint}")


def _position(length: int, step: Step) -> int:
    if type(step.key) is not int:
        message = f"{step.parent} takes a whole number as its subscript, not {source(step.key)}."
        raise ProbeError("INVALID_INPUT", message)
    if not -length <= step.key < length:
        message = f"{step.parent} has {count(length, 'item')}, so none at {source(step.key)}."
        raise ProbeError("NOT_FOUND", message)
    return step.key % length


def _element(value: Any, kind: Kind, step: Step) -> Any:
    length = kind.base.__len__(value)
    if type(step.key) is not slice or kind.name == "deque":
        return kind.base.__getitem__(value, _position(length, step))
    if len(range(length)[step.key]) > _LONGEST_SLICE:
        message = f"That slice would copy over {_LONGEST_SLICE} items. Use offset and limit."
        raise ProbeError("INVALID_INPUT", message)
    return kind.base.__getitem__(value, step.key)


def _column(value: Any, kind: Kind, step: Step) -> Any:
    if type(step.key) is slice:
        message = f"{step.parent} takes one label as its subscript. Inspect it {_BY_POSITION}."
        raise ProbeError("INVALID_INPUT", message)
    table = grid_of(value)
    found = find_label(table.labels, table.width, step.key)
    if not found:
        hint = suggest(source(step.key), label_names(table)) or " Inspect it to see its columns."
        raise ProbeError("NOT_FOUND", f"{step.parent} has no column {source(step.key)}.{hint}")
    if len(found) > 1:
        raise ProbeError(
            "INVALID_INPUT",
            f"{step.parent} has {len(found)} columns labelled {source(step.key)}."
            f" Inspect {step.parent} with that label in columns.",
        )
    if kind.name == "pandas frame":
        return dataframes.series_at(value, found[0])
    read = kind.base.to_series if kind.name == "polars frame" else kind.base.column
    return read(value, found[0])


def _labelled(value: Any, step: Step) -> Any:
    table, index = grid_of(value), dataframes.manager(value).axes[0]
    searched = table.length
    if class_name(type(index)) == "RangeIndex":
        span = index._range
        found = [span.index(step.key)] if type(step.key) is int and step.key in span else []
    else:
        searched = min(searched, _LONGEST_SEARCH)
        found = find_label(lambda a, b: dataframes.labels(index, a, b), searched, step.key)
    if len(found) == 1:
        return table.column(0).read(found[0], found[0] + 1)[0]
    among = f" among its first {searched}" if searched < table.length else ""
    raise ProbeError(
        "INVALID_INPUT" if found else "NOT_FOUND",
        f"{step.parent} has {len(found) or 'no'} rows labelled {source(step.key)}{among}."
        " Use offset and limit to read rows by position.",
    )


def _subarray(value: Any, kind: Kind, step: Step) -> Any:
    parts = step.key if type(step.key) is tuple else (step.key,)
    is_field = type(step.key) is str and kind.name == "ndarray"
    if not is_field and any(type(x) is not int and type(x) is not slice for x in parts):
        message = f"{step.parent} takes whole numbers and slices as its subscript."
        raise ProbeError("INVALID_INPUT", message)  # anything else would copy the data
    if kind.name == "tensor":
        array = tensors.readable(value, kind)
        if array is None:
            raise TypeError("only dense tensors in main memory are read")
    else:
        array = value if kind.genuine else arrays.bare(value)
        arrays.require_memory(arrays.bare(value))
    try:
        return array[step.key]
    except (IndexError, ValueError, OverflowError) as error:
        message = f"{step.parent} has no such item: {line(str(error), 200)}."
        raise ProbeError("NOT_FOUND", message) from None
