"""Which well-known type, if any, a value's class derives from."""

from __future__ import annotations

import types
import weakref
from typing import Any, NamedTuple, Protocol

from .static import MISSING, class_attribute, class_dict, class_name, mro, package_of
from .text import line


class Kind(NamedTuple):
    """How to read the instances of one class. It never refers to a user's class."""

    name: str  # key of the tables of readers
    base: Any  # the well-known class whose own methods are safe to call
    genuine: bool  # the class itself comes from that library, so it overrides nothing
    label: str  # the class's name, fit to print
    family: str = ""  # of an "object" whose stored attributes have a reader of their own


class Shower(Protocol):
    """Renders the values inside another value."""

    def show(self, value: Any, room: int) -> str:
        """Return text for value. It is complete unless it is longer than room."""


_CLASSES: dict[str, tuple[type, ...]] = {
    "constant": (bool, type(None), type(...), type(NotImplemented)),
    "int": (int,),
    "float": (float, complex),
    "str": (str, bytes, bytearray),
    "list": (list,),
    "tuple": (tuple,),
    "dict": (dict,),
    "set": (set, frozenset),
    "view": (type({}.keys()), type({}.values()), type({}.items())),
    "mappingproxy": (types.MappingProxyType,),
    "range": (range,),
    "slice": (slice,),
    "class": (type,),
    "module": (types.ModuleType,),
    "function": (types.FunctionType,),
    "builtin": (types.BuiltinFunctionType,),
    "method": (types.MethodType,),
    "generator": (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType),
    "exception": (BaseException,),
    "namespace": (types.SimpleNamespace,),
}
_BUILTIN = {id(cls): name for name, classes in _CLASSES.items() for cls in classes}

_LIBRARY = {
    "array.array": "array",
    "argparse.Namespace": "namespace",
    "collections.deque": "deque",
    "collections.OrderedDict": "dict",
    "collections.UserDict": "wrapper",
    "collections.UserList": "wrapper",
    "collections.UserString": "wrapper",
    "collections.ChainMap": "chainmap",
    "datetime.date": "date",
    "datetime.datetime": "datetime",
    "datetime.time": "time",
    "datetime.timedelta": "timedelta",
    "decimal.Decimal": "decimal",
    "enum.Enum": "enum",
    "fractions.Fraction": "fraction",
    "functools.partial": "partial",
    "pathlib.PurePath": "path",
    "re.Pattern": "pattern",
    "uuid.UUID": "uuid",
    "numpy.ndarray": "ndarray",
    "numpy.generic": "numpy scalar",
    "numpy.dtype": "numpy dtype",
    "pandas.DataFrame": "pandas frame",
    "pandas.Series": "pandas series",
    "pandas.Index": "pandas index",
    "pandas.Timestamp": "timestamp",
    "pandas.Timedelta": "pandas scalar",
    "pandas.Period": "pandas scalar",
    "pandas.Interval": "pandas interval",
    "pandas.NAType": "pandas null",
    "pandas.NaTType": "pandas null",
    "polars.DataFrame": "polars frame",
    "polars.Series": "polars series",
    "polars.LazyFrame": "polars lazy",
    "pyarrow.Table": "arrow table",
    "pyarrow.RecordBatch": "arrow table",
    "pyarrow.Array": "arrow array",
    "pyarrow.ChunkedArray": "arrow array",
    "xarray.DataArray": "xarray array",
    "xarray.Dataset": "xarray dataset",
    "torch.Tensor": "tensor",
    "torch.Module": "torch module",
    "sklearn.BaseEstimator": "estimator",
    "duckdb.DuckDBPyRelation": "duckdb relation",
    "_duckdb.DuckDBPyRelation": "duckdb relation",
    "ibis.Expr": "ibis expression",
    "dask.FrameBase": "dask frame",
    "dask._Frame": "dask frame",
    "dask_expr.FrameBase": "dask frame",
    "dask.Array": "dask array",
    "django.QuerySet": "django query",
    "sqlalchemy.Query": "sqlalchemy query",
    "sqlalchemy.Result": "sqlalchemy result",
    "h5py.HLObject": "hdf5",
}
_FAMILIES = {
    "scipy._spbase": "sparse",
    "scipy.spmatrix": "sparse",
    "shapely.BaseGeometry": "geometry",
    "pydantic.BaseModel": "pydantic",
    "networkx.Graph": "graph",
    "statsmodels.Results": "regression",
    "statsmodels.ResultsWrapper": "regression",
    "pandas.GroupBy": "pandas groups",
    "polars.GroupBy": "polars groups",
}

# Keyed by id, since hashing a class asks its metaclass. The references are weak and have
# no callback, which would run in the user's thread.
_cache: dict[int, tuple[weakref.ref[type], Kind]] = {}
_CACHE_SIZE = 4096


def kind_of(value: object) -> Kind:
    """Classify a value by its real class."""
    cls = type(value)
    entry = _cache.get(id(cls))
    if entry is not None and entry[0]() is cls:
        return entry[1]
    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    kind = _classify(cls)
    _cache[id(cls)] = (weakref.ref(cls), kind)
    return kind


def _classify(cls: type) -> Kind:
    label = line(class_name(cls), 100)
    known: list[Kind] = []
    for base in mro(cls):
        package = "builtins" if id(base) in _BUILTIN else package_of(base)
        path = f"{package}.{class_name(base)}"
        if path in _FAMILIES and not known:
            return Kind("object", object, False, label, _FAMILIES[path])
        name = _BUILTIN.get(id(base)) or _LIBRARY.get(path)
        if name:
            known.append(Kind(name, base, base is cls or package_of(cls) == package, label))
    for kind in known:
        if kind.name == "enum":  # ahead of the int or str that it mixes in
            return kind
    if not known:
        if class_attribute(cls, "__attrs_attrs__") is not MISSING:
            return Kind("object", object, False, label, "attrs")
        is_dataclass = type(class_attribute(cls, "__dataclass_fields__")) is dict
        return Kind("dataclass" if is_dataclass else "object", object, False, label)
    if known[0].name == "tuple" and _has_fields(cls):
        return Kind("namedtuple", tuple, False, label)
    return known[0]


def _has_fields(cls: type) -> bool:
    fields = class_attribute(cls, "_fields")
    return type(fields) is tuple and all(type(name) is str for name in fields)


def has_own_repr(value: object, kind: Kind) -> bool:
    """Report whether the value's class has a __repr__ that says what our readers cannot."""
    for base in mro(type(value)):
        method = class_dict(base).get("__repr__", MISSING)
        if method is MISSING:
            continue
        if kind.family:
            return base is not object and not _is_family_repr(base, method)
        if kind.name in ("object", "torch module", "hdf5"):
            return base is not object
        if kind.name == "dataclass":
            return base is not object and not _is_generated(method)
        if kind.genuine or any(base is ancestor for ancestor in mro(kind.base)):
            return False
        if kind.name == "namedtuple":
            return "_fields" not in class_dict(base)
        return package_of(base) not in ("builtins", "collections", "enum")
    return False


def _is_family_repr(owner: type, method: object) -> bool:
    if type(method) is types.FunctionType and method.__code__.co_filename.startswith(
        "<attrs generated"
    ):
        return True
    return any(path.startswith(f"{package_of(owner)}.") for path in _FAMILIES)


def _is_generated(method: object) -> bool:
    if type(method) is not types.FunctionType:
        return False
    inner = method.__dict__.get("__wrapped__")
    return type(inner) is types.FunctionType and inner.__code__.co_filename == "<string>"
