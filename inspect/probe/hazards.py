"""Whether a value's own __repr__ or __str__ may query, compute, consume or read lost bytes.

That cannot be proved of any code, so this goes by what the code could reach: what the value holds,
and the globals that the user's own methods name.
"""

from __future__ import annotations

import gc
import mmap
import sys
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any, NamedTuple

from . import arrays, containers, lazy, mapped
from .kinds import kind_of
from .origins import is_own_file, is_standard
from .static import (
    MISSING,
    class_attribute,
    class_dict,
    class_module,
    class_name,
    head,
    instance_dict,
    mro,
    stored,
)


def _table(text: str) -> frozenset[str]:
    """Each word is a whole package, or one of its classes with their subclasses."""
    return frozenset(text.split())


_LAZY = _table("""
    duckdb _duckdb ibis dask dask_expr distributed h5py netCDF4 zarr pyspark py4j vaex modin daft
    datafusion bigframes snowflake pony mongoengine pymongo lazy_object_proxy ray.Dataset
    django.Model django.RawQuerySet django.BaseManager django.LazyObject django.Page
    django.Paginator django.BaseForm django.BaseDatabaseWrapper
    sqlalchemy.InstanceState sqlalchemy.Session sqlalchemy.scoped_session sqlalchemy.ResultInternal
    sqlalchemy.Connection sqlalchemy.Engine sqlalchemy.Pool sqlalchemy._AssociationCollection
    peewee.BaseQuery peewee.Model werkzeug.LocalProxy multiprocessing.BaseProxy
    pyarrow.Dataset pyarrow.Scanner pyarrow.RecordBatchReader
""")
# Their native types only hold data.
_PLAIN_NATIVES = _table("""
    numpy pandas scipy sklearn statsmodels pyarrow torch jax jaxlib tensorflow cupy PIL matplotlib
    pydantic pydantic_core msgspec rpds frozendict multidict yarl shapely gmpy2 symengine regex
    _regex cftime pendulum markupsafe bitarray kiwisolver lxml tokenizers spacy astropy erfa
""")
# Their text comes from a few fields, though much of the process can be reached from them.
_SELF_CONTAINED = _table("""
    logging threading concurrent subprocess typing unittest asyncio.BaseEventLoop
    ipykernel ipywidgets zmq tqdm matplotlib sympy pint polars.Expr polars.DataType
    sqlalchemy.ClauseElement sqlalchemy.SchemaItem sqlalchemy.ResultMetaData sqlalchemy.TypeEngine
    requests.Response httpx.Response datasets.Dataset
""")
_CONNECTIONS = (
    ("cursor", "close"),
    ("execute", "fetchone"),
    ("recv", "send"),
    ("execute_command",),
)
_NATIVE_METHODS = ("instancemethod", "nb_method")  # of pybind11 and nanobind
_CONSUMERS = frozenset(("next", "__next__", "list", "tuple", "sorted", "sum", "islice", "join"))
_IMPLIED = ("__repr__", "__str__", "__format__", "__len__", "__iter__", "__next__", "__getitem__")
_ATOMS = frozenset(map(id, (int, float, complex, str, bytes, bool, type(None))))
_CLOSED = (type, ModuleType, FunctionType, CodeType, FrameType, TracebackType)
_HEAP_TYPE = 1 << 9
_flags = type.__dict__["__flags__"].__get__
_MOST_ITEMS = 10_000  # of one container, from each end if it has two
_MOST_OBJECTS = 100_000


class _Class(NamedTuple):
    """What a class says of all its instances."""

    hazard: str = ""
    is_closed: bool = False  # what its instances hold is not searched
    is_stream: bool = False
    names: frozenset[str] = frozenset()  # that the user's own code for its text mentions
    reached: tuple[Any, ...] = ()  # the globals among those


class Hazards:
    """Judges the values of one request."""

    def __init__(self) -> None:
        self._classes: dict[int, tuple[type, _Class]] = {}
        self._harmless: dict[tuple[int, bool], Any] = {}
        self._work = _MOST_OBJECTS

    def of(self, value: Any) -> str:
        """Return why a value should not be asked for its text, as in "it ...", or ""."""
        # A stream counts only where the text's code names it: many objects keep a file.
        queue, seen = deque([(value, False)]), {(id(value), False): value}
        self._work = max(self._work, 1000)
        while queue and self._work > 0:
            held, is_named = queue.popleft()
            self._work -= 1
            facts = self._class(type(held))
            hazard = facts.hazard or _hazard_in(held)
            if facts.is_stream and (is_named or facts.names & _CONSUMERS):
                hazard = hazard or "is a stream"
            if hazard:
                label = kind_of(held).label
                return hazard if held is value else f"holds or uses a {label}, which {hazard}"
            referents = [] if facts.is_closed else _referents(held)
            self._work -= len(referents) // 10
            for inner in _marked(held, referents, facts, is_named):
                key = (id(inner[0]), inner[1])
                if key not in seen and key not in self._harmless:
                    seen[key] = inner[0]
                    queue.append(inner)
        if not queue:
            self._harmless.update(seen)
        return ""

    def _class(self, cls: type) -> _Class:
        if id(cls) not in self._classes:
            self._classes[id(cls)] = (cls, _judge(cls))
        return self._classes[id(cls)][1]


def _package(cls: type) -> str:
    return class_module(cls).partition(".")[0]


def _is_listed(cls: type, table: frozenset[str]) -> bool:
    return _package(cls) in table or f"{_package(cls)}.{class_name(cls)}" in table


def _judge(cls: type) -> _Class:
    bases = mro(cls)
    if issubclass(cls, _CLOSED):
        return _Class(is_closed=True)
    if any(_is_listed(base, _LAZY) for base in bases):
        return _Class("may query or compute")
    author = next(base for base in bases if "__repr__" in class_dict(base))
    if _is_listed(cls, _SELF_CONTAINED) or any(
        _is_listed(base, _SELF_CONTAINED) and _package(base) == _package(author) for base in bases
    ):
        return _Class(is_closed=True)
    for methods in _CONNECTIONS:
        if all(class_attribute(cls, name) is not MISSING for name in methods) and (
            _is_native(author) or _is_library(cls)
        ):
            return _Class("is a connection")
    if any(_is_native(base) and not _is_plain_native(base) for base in bases):
        return _Class("is of a native type that is not known to be plain")
    names, reached = _code_of(cls)
    return _Class("", False, class_attribute(cls, "__next__") is not MISSING, names, reached)


def _is_library(cls: type) -> bool:
    """A class of the user's that wraps a connection is known by the one that it holds."""
    return not any(map(_is_own, head(class_dict(cls).values(), 200)))


def _is_native(cls: type) -> bool:
    """Tell whether a class itself, apart from its bases, is written in C, C++ or Rust."""
    if not _flags(cls) & _HEAP_TYPE:
        return True
    for member in head(class_dict(cls).values(), 200):
        name = class_name(type(member))
        if name in ("wrapper_descriptor", "method_descriptor") and member.__objclass__ is cls:
            return True
        if name in _NATIVE_METHODS or (
            name == "builtin_function_or_method" and member.__self__ is cls
        ):
            return True
    return False


def _is_plain_native(cls: type) -> bool:
    module = class_module(cls)
    if module == "builtins":  # also the default of Rust's classes, which are on the heap
        return not _flags(cls) & _HEAP_TYPE
    if module == "pybind11_builtins" or _package(cls) == "sqlalchemy":  # whose lazy ones are listed
        return True
    return _package(cls) in _PLAIN_NATIVES or is_standard(module)


def _hazard_in(value: Any) -> str:
    kind = kind_of(value)
    if kind.name in lazy.KINDS:
        return "may query or compute"
    if kind.name == "module":
        name = instance_dict(value).get("__name__")
        is_lazy = type(name) is str and name.partition(".")[0] in (*_LAZY, "sqlite3")
        return "may query or compute" if is_lazy else ""
    return "may be mapped from a file that is not safe to read now" if _is_at_risk(value) else ""


def _is_at_risk(value: Any) -> bool:
    kind, package = kind_of(value), _package(type(value))
    if kind.name == "ndarray":
        try:
            arrays.require_memory(arrays.bare(value))
        except TypeError:
            return True
    if kind.name in mapped.HOLDERS:
        return bool(mapped.obstacle(value))
    if issubclass(type(value), mmap.mmap):
        return mapped.is_map_at_risk(value)
    # Scalars, buffers and files, whose addresses are not looked up.
    if package == "pyarrow" and not kind.label.endswith(("Type", "Field", "Schema")):
        return mapped.is_any_at_risk()
    return package == "torch" and kind.label.endswith("Storage") and mapped.is_any_at_risk()


def _referents(value: Any) -> list[Any]:
    kind = kind_of(value)
    held: list[Any]
    if kind.name == "ndarray":
        array = kind.base.view(value, kind.base)
        held = array.flat[:_MOST_ITEMS].tolist() if array.dtype.kind == "O" else []
    elif kind.name == "polars series" and kind.genuine:
        is_objects = class_name(type(value.dtype)) == "Object"
        held = value.slice(0, _MOST_ITEMS).to_list() if is_objects else []
    elif kind.name == "polars frame" and kind.genuine:
        held = value.get_columns()
    elif kind.name in ("polars frame", "polars series", "tensor"):
        held = []
    elif kind.name in ("pandas frame", "pandas series"):  # past the caches, which hold much else
        held = [block.values for block in stored(value, "_mgr").blocks]
    elif (
        kind.name in ("list", "tuple", "dict", "set", "deque")
        and kind.base.__len__(value) > _MOST_ITEMS
    ):
        held = _ends(value)
    elif kind.name == "generator":
        held = []
    else:
        held = gc.get_referents(value)
    if kind.name in mapped.HOLDERS and not kind.genuine:
        held += [x for name, x in head(instance_dict(value).items(), 200) if name != "_s"]
    return held


def _marked(
    value: Any, held: list[Any], facts: _Class, is_named: bool
) -> Iterator[tuple[Any, bool]]:
    """Yield what a value's text could use, and whether the code for some text names it."""
    passes_on = is_named and not facts.names
    yield from ((x, passes_on) for x in held if id(type(x)) not in _ATOMS)
    for inner in (*facts.reached, *(stored(value, name) for name in facts.names)):
        if inner is not MISSING and id(type(inner)) not in _ATOMS and type(inner) is not MethodType:
            yield inner, True


def _ends(value: Any) -> list[Any]:
    kind = kind_of(value)
    if kind.name == "dict":
        return [*head(dict.keys(value), _MOST_ITEMS), *head(dict.values(value), _MOST_ITEMS)]
    first = containers.items(value, kind, 0, _MOST_ITEMS)
    if kind.name in containers.SLICEABLE:
        first += kind.base.__getitem__(value, slice(-_MOST_ITEMS, None))
    return first


def _is_own(function: Any) -> bool:
    if type(function) is not FunctionType:
        return False
    name = dict.get(function.__globals__, "__name__")
    return (type(name) is str and name == "__main__") or is_own_file(function.__code__.co_filename)


def _code_of(cls: type) -> tuple[frozenset[str], tuple[Any, ...]]:
    """Follow the user's code for a class's text through the methods and functions that it names."""
    names: set[str] = set()
    reached: dict[int, Any] = {}
    if not any(_is_own(class_attribute(cls, name)) for name in ("__repr__", "__str__")):
        return frozenset(), ()
    pending = [class_attribute(cls, name) for name in _IMPLIED]
    while pending and len(reached) < 1000:
        found = pending.pop()
        if found is MISSING or id(found) in reached:
            continue
        reached[id(found)] = found
        if _is_own(found):
            mentioned = set(_names_in(found.__code__))
            names |= mentioned
            pending += [dict.get(found.__globals__, name, MISSING) for name in mentioned]
            pending += [class_attribute(cls, name) for name in mentioned]
            pending += [x for cell in found.__closure__ or () for x in gc.get_referents(cell)]
        elif type(found) is ModuleType or type(found) is type:  # as in db.connection
            read: Any = class_attribute if type(found) is type else stored
            pending += [] if _is_installed(found) else [read(found, name) for name in names]
        else:  # a property, a static method, or the work of a decorator
            pending += [stored(found, name) for name in ("fget", "func", "__func__", "__wrapped__")]
    return frozenset(names), tuple(reached.values())


def _is_installed(owner: Any) -> bool:
    module = sys.modules.get(class_module(owner)) if type(owner) is type else owner
    file = instance_dict(module).get("__file__")
    return module is not sys.modules.get("__main__") and not (
        type(file) is str and is_own_file(file)
    )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _names_in(constant)
