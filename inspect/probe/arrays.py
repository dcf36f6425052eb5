"""NumPy arrays and scalars."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from typing import Any

from . import mapped
from .grid import Column, Grid, Totals, Verbatim, labelled, narrow, single
from .kinds import Kind, Shower, kind_of
from .scalars import Preview
from .static import field, instance_dict, loaded
from .text import join

_WIDEST_ITEM = 4096  # bytes; one item of a text or record dtype can be any size
_EXACT_BYTES = 32_768
_FIRST = 8
_SCAN_CHUNK = 1 << 20
_MASKED = Verbatim("--")
_dtype_names: dict[str, str] = {}


def bare(value: Any) -> Any:
    """Return the array as a plain ndarray, which calls no hook of a subclass."""
    base = kind_of(value).base
    return value if type(value) is base else base.view(value, base)


def dtype_name(dtype: Any) -> str:
    """Name a dtype briefly."""
    if dtype.kind == "V":
        return "record" if dtype.names else "void"
    if dtype.kind == "T":  # its repr includes that of its missing-value object
        return "StringDType"
    name = _dtype_names.get(dtype.str)
    if name is None:
        name = str(dtype)
        if dtype.kind not in "SU":
            _dtype_names[dtype.str] = name
    return name


def _mapping(array: Any) -> Any:
    """Return the mmap or memoryview that lends the array its memory, or None."""
    owner = array.base
    while owner is not None and kind_of(owner).name == "ndarray":
        owner = field(type(array), "base", owner)
    lent = type(owner) is memoryview or issubclass(type(owner), mmap.mmap)
    return owner if lent else None


def is_cheap(array: Any) -> bool:
    """Report whether a few items can be read without delay. Mapped memory may wait on a disk."""
    is_lent = array.base is not None and (_mapping(array) is not None or mapped.is_mapped(array))
    return array.itemsize <= _WIDEST_ITEM and not is_lent


def require_memory(array: Any) -> None:
    """Refuse an array whose mapped memory is gone: touching it would kill the process."""
    owner = _mapping(array)
    if owner is None:
        return
    try:
        if type(owner) is memoryview:
            gone = owner.nbytes < 0  # raises once released
        else:
            gone = mmap.mmap.__len__(owner) > mmap.mmap.size(owner)
    except ValueError:
        gone = True
    except OSError:  # no file stands behind it
        gone = False
    if gone:
        raise TypeError("the file or shared memory behind it was closed or has shrunk")


def to_list(array: Any) -> list[Any]:
    """Convert a small one-dimensional array."""
    if array.dtype.kind in "mM":  # tolist gives bare integers, and None for NaT
        return list(array)
    values: list[Any] = array.tolist()
    return values


def _mask(value: Any, kind: Kind) -> Any:
    mask: Any = None if type(value) is kind.base else instance_dict(value).get("_mask")
    return mask if type(mask) is kind.base and mask.dtype.kind == "b" else None


def _masked(values: list[Any], mask: Any, blank: Any) -> list[Any]:
    return [blank if hidden else value for value, hidden in zip(values, mask.tolist())]


def flat_preview(
    size: str, first: list[Any], total: int, dtype: str, room: int, inner: Shower
) -> str:
    """Follow a description of an array with its first items."""
    body = join([inner.show(narrow(x, dtype), room) for x in first], room)
    return f"{size}: {body}{', ...' if total > len(first) else ''}" if first else size


def _array(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    array = bare(value)
    dtype = dtype_name(array.dtype)
    first = to_list(array.flat[:_FIRST]) if is_cheap(array) else []
    mask = _mask(value, kind)
    if mask is not None:
        first = _masked(first, mask.flat[:_FIRST], _MASKED) if is_cheap(mask) else []
    return flat_preview(f"shape {array.shape} {dtype}", first, array.size, dtype, room, inner)


def _scalar(value: Any, kind: Kind, room: int, inner: Shower) -> str:
    dtype = field(kind.base, "dtype", value)
    if dtype.kind == "V":
        cheap = dtype.itemsize <= _WIDEST_ITEM and not mapped.is_mapped(value)
        return inner.show(kind.base.item(value), room) if cheap else f"<{kind.label} object>"
    return str(value) if kind.genuine else inner.show(kind.base.item(value), room)


def digest(value: Any) -> list[Any]:
    """Return a hash of the items that stand for an array, or those items if they are objects."""
    array = bare(value)
    dtype = array.dtype
    if not is_cheap(array) or (dtype.hasobject and dtype.kind == "V"):
        return []
    if not dtype.hasobject and array.nbytes <= _EXACT_BYTES:
        return [hash(array.tobytes())]
    # An odd step keeps the sample from staying in one column.
    step = 1 if array.size <= 128 else array.size // 64 | 1
    spread, last = array.flat[::step], array.flat[-1:]
    if not dtype.hasobject:
        return [hash(spread.tobytes() + last.tobytes())]
    items: list[Any] = spread.tolist() + last.tolist()
    return items if dtype.kind == "O" else [x[:200] for x in items if type(x) is str]


def state(value: Any, kind: Kind) -> list[Any]:
    """Return what a fingerprint of the array is made of."""
    array, mask = bare(value), _mask(value, kind)
    found = [hash((array.shape, array.dtype.str)), *digest(array)]
    return found if mask is None else found + digest(mask)


def column(array: Any, mask: Any = None) -> Column:
    """Return a plain array as one column, flattened without a copy."""

    def read(start: int, stop: int) -> list[Any]:
        require_memory(array)
        values = to_list(array.flat[start:stop])
        return values if mask is None else _masked(values, mask.flat[start:stop], None)

    numbers = array.dtype.kind in "biuf" and array.itemsize <= 8
    scan = (lambda: _scan(array)) if numbers and mask is None and is_cheap(array) else None
    slow, size = array.itemsize > _WIDEST_ITEM // 16, array.itemsize
    return Column(dtype_name(array.dtype), read, slow, scan, weigh=lambda a, b: (b - a) * size)


def _scan(array: Any) -> Iterator[Totals]:
    items = array if array.ndim == 1 else array.flat
    for start in range(0, array.size, _SCAN_CHUNK):
        chunk = items[start : start + _SCAN_CHUNK]
        with loaded("numpy", "errstate")(all="ignore"):  # a warning would reach the user
            known = chunk[chunk == chunk] if chunk.dtype.kind == "f" else chunk
            bounds = [known.min().item(), known.max().item()] if known.size else []
            places = [start + (chunk == bound).argmax().item() for bound in bounds]
            totals = Totals(chunk.size - known.size, bounds, known.sum(dtype="f8").item(), places)
        yield totals


def grid(value: Any, kind: Kind) -> Grid:
    """Lay an array out in rows: fields or a second axis make the columns."""
    array, mask = bare(value), _mask(value, kind)
    names = array.dtype.names
    if names and array.ndim == 1 and all(array.dtype[name].shape == () for name in names):
        return labelled(len(array), names, lambda i: column(array[names[i]]))
    if array.ndim == 2:
        return labelled(
            len(array),
            range(array.shape[1]),
            lambda i: column(array[:, i], None if mask is None else mask[:, i]),
        )
    return flattened(array.shape, array.size, column(array, mask))


def flattened(shape: tuple[int, ...], size: int, values: Column) -> Grid:
    """Return one row for each item of an array, labelled with its indices."""
    if len(shape) < 2:
        return single(size, values)

    def indices(position: int) -> tuple[int, ...]:
        found = []
        for extent in reversed(shape):
            position, index = divmod(position, extent)
            found.append(index)
        return tuple(reversed(found))

    return single(size, values)._replace(
        row_labels=lambda start, stop: [indices(i) for i in range(start, stop)]
    )


def is_array(value: object) -> bool:
    """Report whether value is exactly an ndarray."""
    return type(value) is loaded("numpy", "ndarray")


PREVIEWS: dict[str, Preview] = {
    "ndarray": _array,
    "numpy scalar": _scalar,
    "numpy dtype": lambda value, *_: dtype_name(value),
}
