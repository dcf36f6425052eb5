"""The source of a function that a cell defined, which no file of the user's may hold any more."""

from __future__ import annotations

import dis
from types import CodeType, FunctionType

from .static import loaded
from .text import cut

_LONGEST = 6000


def cell_source(function: FunctionType) -> str:
    """Return the lines that made a function, or "" if they were not a cell's.

    inspect.getsource could run a module's loader, and its tokenizer warns of bad escapes.
    """
    code, cache = function.__code__, loaded("linecache", "cache")
    entry = cache.get(code.co_filename) if type(cache) is dict else None
    is_cells = type(entry) is tuple and len(entry) == 4 and entry[1] is None  # a file has a time
    if not is_cells or function.__module__ != "__main__":
        return ""
    lines, first = entry[2], code.co_firstlineno - 1  # type: ignore[index]
    if type(lines) is not list or not 0 <= first < len(lines):
        return ""
    margin, stop = _indent(lines[first]), min(_last_line(code), len(lines))
    # The last statement may go on, in a string or in brackets.
    quotes = sum(map(_triple_quotes, lines[first:stop]))
    for number, text in enumerate(lines[stop : first + _LONGEST], stop + 1):
        is_blank = text.strip()[:1] in ("", "#") and _indent(text) <= margin
        if quotes % 2 or (text.strip() and _indent(text) > margin) or text.lstrip()[:1] in [*")]}"]:
            stop, quotes = number, quotes + _triple_quotes(text)
        elif text.strip() and not is_blank:
            break
    kept = (text[min(margin, _indent(text)) :].rstrip() for text in lines[first:stop])
    return cut("\n".join(kept), _LONGEST)


def _last_line(code: CodeType) -> int:
    own = [line for _, line in dis.findlinestarts(code) if line]
    inner = [_last_line(x) for x in code.co_consts if type(x) is CodeType]
    return max([code.co_firstlineno, *own, *inner])


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" \t"))


def _triple_quotes(text: str) -> int:
    return text.count('"""') + text.count("'''")
