"""Where arrays, tensors and columns keep their bytes. None of the bytes is read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import arrays, exports, mapped, tensors
from ..kinds import Kind, kind_of
from ..static import class_name, field, loaded, twin

_VIEW_BYTES = 16  # Polars has this much for each string, which holds one of up to 12 bytes itself
_INLINE = 12
_SAMPLE = 1000


class Buffer(NamedTuple):
    """Memory that a value keeps alive."""

    address: int
    size: int
    used: int  # by this value, which may be a view
    device: str = ""  # if not main memory
    is_estimate: bool = False
    is_solid: bool = True  # else the address only tells it from others


def of_array(value: Any) -> tuple[Buffer, Any]:
    """Return the memory of the array that owns it, and the object that lent it, if any."""
    base, owner = kind_of(value).base, value
    lender = field(base, "base", owner)
    while lender is not None and kind_of(lender).name == "ndarray":
        owner, lender = lender, field(base, "base", lender)
    whole = arrays.bare(owner)
    steps = [(extent - 1) * step for extent, step in zip(whole.shape, whole.strides)]
    size = sum(map(abs, steps)) + whole.itemsize if whole.size else 0
    start = whole.__array_interface__["data"][0] + sum(step for step in steps if step < 0)
    return Buffer(start, size, min(field(base, "nbytes", value), size)), lender


def of_tensor(value: Any, kind: Kind) -> Buffer:
    """Return a dense tensor's storage."""
    device = tensors.describe(value, kind)[2]
    with loaded("torch._C", "DisableTorchFunction")():
        storage = kind.base.untyped_storage(value)
        used = kind.base.numel(value) * kind.base.element_size(value)
    size = 0 if device == "meta" else storage.nbytes()
    return Buffer(storage.data_ptr(), size, min(used, size), "" if device == "cpu" else device)


def of_arrow(value: Any) -> Iterator[Buffer]:
    """Yield the buffers of an Arrow table or array."""
    for array in mapped.parts_of(value):
        for part in mapped.with_dictionaries(array):
            for buffer in filter(lambda x: x is not None, kind_of(part).base.buffers(part)):
                whole = buffer
                while whole.parent is not None:
                    whole = whole.parent
                yield Buffer(whole.address, whole.size, buffer.size)


def of_polars(value: Any, kind: Kind) -> Iterator[Buffer]:
    """Yield a buffer for each column. Polars tells neither spare room nor what a slice pins."""
    held = twin(value, kind.base).clone()  # reading the original would make it refuse changes
    for series in [held] if kind.name == "polars series" else held.get_columns():
        if mapped.is_mapped(series):
            raise TypeError("it may be mapped from a file")
        dtype, size = class_name(type(series.dtype)), series.estimated_size()
        if dtype in ("String", "Binary") and len(series):
            some = series.gather_every(len(series) // _SAMPLE + 1)
            lengths = (some.str.len_bytes() if dtype == "String" else some.bin.size()).to_list()
            inline = sum(n for n in lengths if n and n <= _INLINE) * len(series) // len(lengths)
            size = max(size - inline, 0) + _VIEW_BYTES * len(series)
        places = [] if dtype in ("Object", "Null") else exports.addresses(series)
        # The last of a string column's buffers is made anew for each export.
        place = places[-2 if dtype in ("String", "Binary") and len(places) > 1 else -1 :][:1]
        yield Buffer(place[0] if place else id(value), size, size, is_estimate=True, is_solid=False)
