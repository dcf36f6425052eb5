"""Values whose bytes are a mapped file's. Reading one that the file has lost kills the process.

They are known by their addresses, whichever library mapped the file and whichever holds them now.
A listing never reads them. A request for rows does, between cells and after checking the file.
"""

from __future__ import annotations

import mmap
import weakref
from collections.abc import Iterator
from typing import Any

from . import exports, regions
from .calls import cell_is_running
from .errors import STOPS
from .kinds import kind_of
from .static import (
    MISSING,
    class_attribute,
    class_name,
    field,
    instance_dict,
    is_a,
    loaded,
    package_of,
    stored,
    twin,
)

_SHRUNK = "the file or shared memory behind it was closed or has shrunk"
_REWRITTEN = "the file behind it may have been rewritten since it was mapped"
_BUSY = "it is mapped from a file, which the running cell could shorten. Ask again between cells"
_UNSURE = "a mapped file has shrunk, and its library does not tell whether it uses that file"
_MOST_CHECKED_BYTES = 1 << 28
_MOST_CHECKED_STRINGS = 2_000_000
_POLARS_NESTED = ("List", "Array", "Struct")
_POLARS_CODED = ("Categorical", "Enum")
_POLARS_TEXT = ("String", "Binary")

# The kinds that `parts_of` looks into.
HOLDERS = frozenset(
    (
        *("ndarray", "numpy scalar", "tensor", "arrow array", "arrow table", "polars frame"),
        *("polars series", "pandas frame", "pandas series", "pandas index", "xarray array"),
    )
)
# Arrow's buffers never move, so columns that were seen while no file was mapped stay in memory.
_in_memory: dict[int, weakref.ref[Any]] = {}
_MOST_REMEMBERED = 4096


class _Unsure(Exception):
    """Even asking where the bytes are could read some that are gone."""


def is_mapped(value: Any) -> bool:
    """Tell whether any of a value's bytes may be a file's, and so are left out of a listing."""
    if kind_of(value).name == "ndarray" and _is_on_heap(value):
        return False
    try:
        # Listing the mappings takes a millisecond, and pandas' own arrays seldom need it.
        is_pandas_part = (
            package_of(type(value)) == "pandas" or kind_of(value).label == "ChunkedArray"
        )
        if is_pandas_part and next(parts_of(value, in_doubt=True), None) is None:
            return False
        known = regions.regions()
        if known == []:
            return False
        ends = (end for part in parts_of(value) for end in _last_bytes(part))
        return (
            any(map(regions.region_of, ends)) if known else not all(map(regions.is_readable, ends))
        )
    except STOPS:
        raise
    except BaseException:
        return True


def obstacle(value: Any) -> str:
    """Return why a value's bytes must not be read now, or "" if they may."""
    known = regions.regions()
    try:
        for part in parts_of(value) if known != [] else ():
            ends = [end for end in _last_bytes(part) if not known or regions.region_of(end)]
            if any(map(regions.is_gone, ends)):
                return _SHRUNK
            if ends and known:
                if _is_busy():
                    return _BUSY
                if not _is_sound(part, set(filter(None, map(regions.region_of, ends)))):
                    return _REWRITTEN
    except _Unsure:
        return _UNSURE
    except STOPS:
        raise
    except BaseException:
        return "its library does not tell whether it is mapped from a file"
    return ""


def require(value: Any) -> None:
    """Refuse a value whose bytes must not be read now."""
    reason = obstacle(value)
    if reason:
        raise TypeError(reason)


def is_any_at_risk() -> bool:
    """Tell whether memory of an unknown place could be, or soon become, a file's lost bytes."""
    return bool(regions.regions()) and (_is_busy() or regions.is_any_cut())


def is_map_at_risk(value: mmap.mmap) -> bool:
    """Tell the same of an mmap."""
    try:
        return mmap.mmap.__len__(value) > mmap.mmap.size(value) or _is_busy()
    except (OSError, ValueError):  # it is closed, is of no file, or has not kept it open
        return is_any_at_risk()


def _is_busy() -> bool:
    find = loaded("IPython.core.getipython", "get_ipython")
    shell = None if find is MISSING else find()
    return shell is not None and cell_is_running(shell)


def _is_on_heap(array: Any) -> bool:
    base = kind_of(array).base
    owner = field(base, "base", array)
    while owner is not None and kind_of(owner).name == "ndarray":
        array, owner = owner, field(base, "base", owner)
    return type(owner) is bytes or bool(field(base, "flags", array).owndata)


def _is_in_memory(column: Any) -> bool:
    seen = _in_memory.get(id(column))
    if seen is not None and seen() is column:
        return True
    if regions.regions() != []:
        return False
    if len(_in_memory) >= _MOST_REMEMBERED:
        _in_memory.clear()
    _in_memory[id(column)] = weakref.ref(column)
    return True


def parts_of(value: Any, depth: int = 0, *, in_doubt: bool = False) -> Iterator[Any]:
    """Yield the NumPy arrays, Arrow arrays, Polars series and tensors that make up a value.

    in_doubt leaves out Arrow columns that are known to be in memory.
    """
    kind = kind_of(value)
    name, inner = kind.name, []
    if name == "ndarray":
        if not _is_on_heap(value):
            yield kind.base.view(value, kind.base)
        inner = [instance_dict(value).get("_mask")]
    elif name == "numpy scalar":
        if is_a(value, "numpy", "void"):  # a record is a view of its array
            inner = [field(loaded("numpy", "void"), "base", value)]
    elif name == "tensor":
        yield value
    elif name == "polars series":
        yield twin(value, kind.base)
    elif name == "polars frame":
        yield from twin(value, kind.base).get_columns()
    elif name == "arrow table":
        inner = field(kind.base, "columns", value)
    elif name == "arrow array" and class_name(kind.base) == "ChunkedArray":
        inner = [] if in_doubt and _is_in_memory(value) else field(kind.base, "chunks", value)
    elif name == "arrow array":
        yield value
    elif name in ("pandas frame", "pandas series"):
        held = instance_dict(value)["_mgr"]
        inner = [*held.axes, *(block.values for block in held.blocks)]
    elif name == "xarray array":
        inner = [stored(stored(value, "_variable"), "_data")]
    elif name == "pandas index" or package_of(type(value)) in ("pandas", "xarray"):
        inner = _members(value)
    for member in inner if depth < 8 else ():
        yield from parts_of(member, depth + 1, in_doubt=in_doubt)


def _members(value: Any) -> list[Any]:
    """Return what an index, an extension array, its dtype or a wrapper of xarray's holds."""
    if issubclass(type(value), list):  # the levels or codes of a MultiIndex
        return list.copy(value)
    members = [*instance_dict(value).values(), stored(value, "array")]
    if class_attribute(type(value), "_from_backing_data") is not MISSING:
        members += [getattr(value, "_ndarray", None), getattr(value, "_dtype", None)]
    return members


def _last_bytes(part: Any) -> Iterator[int]:
    """Yield the address of the last byte of each buffer, as a file loses those first."""
    kind = kind_of(part)
    if kind.name == "ndarray":
        reach = sum((n - 1) * step for n, step in zip(part.shape, part.strides) if step > 0)
        if part.nbytes:
            yield part.__array_interface__["data"][0] + reach + part.itemsize - 1
    elif kind.name == "tensor":
        with loaded("torch._C", "DisableTorchFunction")():
            hook = "__torch_dispatch__"
            is_odd = class_attribute(type(part), hook) is not class_attribute(kind.base, hook)
            if is_odd or field(kind.base, "is_nested", part) or field(kind.base, "is_sparse", part):
                return  # these are never read
            sizes, steps = kind.base.size(part), kind.base.stride(part)
            items = sum((n - 1) * step for n, step in zip(sizes, steps)) + 1
            if all(sizes) and field(kind.base, "device", part).type == "cpu":
                yield kind.base.data_ptr(part) + items * kind.base.element_size(part) - 1
    elif kind.name == "arrow array":
        for array in with_dictionaries(part):
            buffers = kind.base.buffers(array)
            yield from (x.address + x.size - 1 for x in buffers if x is not None and x.size)
    else:
        yield from _polars_last_bytes(part)


def with_dictionaries(array: Any) -> Iterator[Any]:
    """Yield an Arrow array and its dictionaries, whose buffers are not among its own."""
    yield array
    kind = kind_of(array)
    if not kind.genuine or array.type.num_fields or hasattr(array, "dictionary"):
        for name in ("dictionary", "values", "storage"):
            getter = class_attribute(type(array), name)
            if class_name(type(getter)) == "getset_descriptor":
                yield from with_dictionaries(getter.__get__(array))
    if kind.genuine and kind.label.endswith(("StructArray", "UnionArray")):
        for index in range(array.type.num_fields):
            yield from with_dictionaries(array.field(index))


def _polars_last_bytes(series: Any) -> Iterator[int]:
    """Polars gives no sizes, so a buffer is taken to reach the end of its mapping."""
    dtype = class_name(type(series.dtype))
    if dtype in ("Object", "Null") or not len(series):
        return
    if (dtype in _POLARS_NESTED or series.null_count()) and regions.is_any_cut():
        raise _Unsure
    for address in exports.addresses(series.to_physical() if dtype in _POLARS_CODED else series):
        region = regions.region_of(address)
        if region:
            yield max(address, region.stop - mmap.PAGESIZE)


def _is_sound(part: Any, files: set[regions.Region]) -> bool:
    """Offsets and codes that a new file has replaced could point anywhere."""
    name = kind_of(part).name
    if name in ("ndarray", "tensor") or not any(map(regions.may_be_rewritten, files)):
        return True
    if name == "polars series":
        dtype = class_name(type(part.dtype))
        if dtype in _POLARS_TEXT:
            return len(part) <= _MOST_CHECKED_STRINGS and exports.strings_are_sound(part)
        return dtype not in (*_POLARS_NESTED, *_POLARS_CODED)
    if not kind_of(part).genuine:
        return False
    if len(part.buffers()) <= 2 and not hasattr(part, "dictionary"):  # values of a fixed width
        return True
    if part.get_total_buffer_size() > _MOST_CHECKED_BYTES:
        return False
    try:
        part.validate(full=True)
    except (ValueError, IndexError):
        return False
    return True
