"""Read a frame's locals without changing them.

Before Python 3.13, f_locals refills a dict that the frame keeps. That undoes an edit made in a
debugger, breaks a loop over locals(), keeps deleted values alive, and is written back into the
variables when a trace or profile function returns. So there the frame's slots are read instead.
"""

from __future__ import annotations

import contextlib
import inspect
import sys
from functools import cache
from types import CellType, FrameType
from typing import Any

from .static import MISSING, class_name

_HAS_PROXY = sys.version_info >= (3, 13)
_IS_SPLIT = sys.version_info >= (3, 11)  # the frame object points to the interpreter's frame
# In words: where the namespace is, and the first variable. See CPython's pycore_frame.h.
_NAMESPACE = {9: 7, 10: 7, 11: 3, 12: 5}.get(sys.version_info.minor, 0)
_FIRST = 9 if _IS_SPLIT else FrameType.__basicsize__ // tuple.__itemsize__ - 1


def local_names(frame: FrameType) -> list[str]:
    """Return the names that a function's frame may bind, in the order of its slots."""
    code = frame.f_code
    cells = [name for name in code.co_cellvars if not (_IS_SPLIT and name in code.co_varnames)]
    return [*code.co_varnames, *cells, *code.co_freevars]


def read_locals(frame: FrameType, *, at_prompt: bool = False) -> dict[str, Any] | str:
    """Return a copy of a frame's locals, or else why there is none.

    at_prompt says that pdb has stopped in this frame, and holds the user's edits until it goes on.
    """
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    if _HAS_PROXY:
        namespace: Any = frame.f_locals
        if is_function or class_name(type(namespace)) == "FrameLocalsProxy":
            return dict(namespace.items())
        variables = {}
    elif _layout_is_known():
        words = _words(frame, "py_object")
        namespace, variables = _word(words, _NAMESPACE), _variables(frame, words)
        if is_function and not (at_prompt and type(namespace) is dict):
            return variables
    else:
        return "this build of Python has no way to read them that cannot change them"
    if not issubclass(type(namespace), dict):
        return "they are in a mapping that would run code"
    return {**dict.copy(namespace), **({} if is_function else variables)}


def _variables(frame: FrameType, words: Any) -> dict[str, Any]:
    code, found = frame.f_code, {}
    is_function = code.co_flags & inspect.CO_OPTIMIZED
    shared = {*code.co_cellvars, *code.co_freevars}
    for slot, name in enumerate(local_names(frame) if is_function else code.co_varnames, _FIRST):
        value = _word(words, slot)
        with contextlib.suppress(ValueError):  # an empty cell
            if value is not MISSING:
                is_cell = name in shared and type(value) is CellType
                found[name] = value.cell_contents if is_cell else value
    return found


def _words(frame: FrameType, item: str) -> Any:
    """Return a pointer to the frame's words, valid while the caller holds the frame.

    One subscript follows it and takes a reference without giving up the GIL. That matters: the
    function may rebind the variable, or return and have its slots moved, at any other moment.
    """
    import ctypes  # some builds of Python lack it

    pointer = ctypes.POINTER(getattr(ctypes, item))
    if _IS_SPLIT:
        return pointer.from_address(id(frame) + object.__basicsize__ + tuple.__itemsize__)
    return ctypes.cast(id(frame), pointer)


def _word(words: Any, index: int) -> Any:
    try:
        return words[index]
    except ValueError:  # NULL
        return MISSING


@cache
def _layout_is_known() -> bool:
    """Try the layout on a frame of our own, reading addresses alone."""

    def matches(first: object, second: object) -> bool:
        namespace, words = locals(), _words(sys._getframe(), "c_size_t")
        found = [words[_NAMESPACE], words[_FIRST], words[_FIRST + 1]]
        return found == [id(namespace), id(first), id(second)]

    try:
        return sys.implementation.name == "cpython" and matches(object(), object())
    except ImportError:
        return False
