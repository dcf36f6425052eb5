"""Where a Polars series keeps its bytes, which it tells only through Arrow's C interface."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

_VIEW = struct.Struct("=I4xII")  # of one string: its length, its buffer and its offset there
_INLINE = 12


@cache
def _types() -> tuple[Any, Any, Any]:
    import ctypes as c  # some builds of Python lack it

    class Array(c.Structure):
        pass

    Array._fields_ = [
        *((name, c.c_int64) for name in ("length", "nulls", "offset", "n_buffers", "n_children")),
        ("buffers", c.POINTER(c.c_size_t)),
        ("children", c.POINTER(c.POINTER(Array))),
        ("dictionary", c.POINTER(Array)),
        ("release", c.PYFUNCTYPE(None, c.POINTER(Array))),
        ("private", c.c_void_p),
    ]

    class Stream(c.Structure):
        _fields_ = (
            ("get_schema", c.c_void_p),
            ("get_next", c.PYFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Array))),
        )

    unpack = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)
    return Array, Stream, unpack(("PyCapsule_GetPointer", c.pythonapi))


def _chunks(series: Any) -> Iterator[Any]:
    array_type, stream_type, unpack = _types()
    capsule = series.__arrow_c_stream__()
    address = unpack(capsule, b"arrow_array_stream")
    while True:
        chunk = array_type()
        if stream_type.from_address(address).get_next(address, chunk):
            raise TypeError("Polars did not say where its data is")
        if not chunk.release:
            return
        try:
            yield chunk
        finally:
            chunk.release(chunk)


def _addresses(array: Any) -> Iterator[int]:
    yield from filter(None, array.buffers[: array.n_buffers])
    for inner in (*array.children[: array.n_children], array.dictionary):
        if inner:
            yield from _addresses(inner.contents)


def addresses(series: Any) -> list[int]:
    """Return where each buffer starts. This may read which values are null, and nothing else."""
    return [address for chunk in _chunks(series) for address in _addresses(chunk)]


def strings_are_sound(series: Any) -> bool:
    """Tell whether each string of a readable String or Binary series lies inside its buffer."""
    import ctypes as c

    for chunk in _chunks(series):
        buffers = chunk.buffers[: chunk.n_buffers]  # nulls, views, the data, and its sizes
        sizes = list((c.c_int64 * (len(buffers) - 3)).from_address(buffers[-1]))
        views = c.string_at(buffers[1] + chunk.offset * _VIEW.size, chunk.length * _VIEW.size)
        for length, index, offset in _VIEW.iter_unpack(views):
            if length > _INLINE and (index >= len(sizes) or offset + length > sizes[index]):
                return False
    return True
