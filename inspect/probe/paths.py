"""Parsing of a variable's path: a name, then attributes and literal subscripts.

The ast module is avoided because it emits warnings, and in some releases
corrupts a compilation that is under way in another thread.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Any, NamedTuple

from .errors import ProbeError
from .text import line

_LONGEST = 1000
_TOKEN = r"""(?xs)\s*(?:
    (?P<text>[bBrRuU]{0,2}(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))
  | (?P<number>[-+]?(?:0[xXoObB][0-9a-fA-F_]+|(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:[eE][-+]?\d+)?))
  | (?P<word>[^\s\x00-/:-@\[-^`{-\x7f]+)
  | (?P<mark>\S))"""
_BYTES_ESCAPE = r"""\\(?:x[0-9a-fA-F]{2}|[0-7]{1,3}|[\\'"abfnrtv\n])"""
_TEXT_ESCAPE = _BYTES_ESCAPE + r"|\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[ -z]+\})"
_CONSTANTS = {"None": None, "True": True, "False": False}


class Step(NamedTuple):
    """One attribute or subscript of a path."""

    is_attribute: bool
    key: Any
    parent: str  # the path up to this step, for messages


def parse(path: str) -> tuple[str, list[Step]]:
    """Split a path into its first name and its steps."""
    parser = _Parser(path)
    if len(path) > _LONGEST:
        raise parser.refuse(f"it is over {_LONGEST} characters long")
    try:
        return parser.path()
    except (ValueError, RecursionError):
        raise parser.refuse("a literal in it is malformed") from None


class _Parser:
    def __init__(self, path: str) -> None:
        self._source = path
        self._tokens = list(re.finditer(_TOKEN, path[:_LONGEST].rstrip()))[::-1]

    def refuse(self, reason: str) -> ProbeError:
        return ProbeError(
            "INVALID_INPUT",
            f"'{line(self._source, 100)}' is not a variable's path: {reason}. Nothing is evaluated:"
            ' give a name, attributes and literal subscripts, as in model.layers[0] or cfg["lr"].',
        )

    def path(self) -> tuple[str, list[Step]]:
        name, steps = self._name(), []
        while self._tokens:
            parent = line(self._source[: self._tokens[-1].start()].strip(), 200)
            if self._accept("."):
                steps.append(Step(True, self._name(), parent))
            elif self._accept("["):
                steps.append(Step(False, self._group("]"), parent))
            else:
                raise self._unexpected()
        return name, steps

    def _peek(self) -> str:
        return self._tokens[-1].group().strip() if self._tokens else ""

    def _accept(self, mark: str) -> bool:
        found = self._peek() == mark
        if found:
            self._tokens.pop()
        return found

    def _unexpected(self) -> ProbeError:
        token = self._peek()
        if not token:
            return self.refuse("it ends too soon" if self._source.strip() else "it is empty")
        return self.refuse("it has a call" if token == "(" else f"{line(token, 30)} is unexpected")

    def _name(self) -> str:
        if not self._peek().isidentifier():
            raise self._unexpected()
        # As Python does: code that says the micro sign has bound the letter mu.
        return unicodedata.normalize("NFKC", self._tokens.pop().group().strip())

    def _group(self, closing: str) -> Any:
        """Parse one literal or a tuple of them, up to the closing bracket."""
        if closing == ")" and self._accept(")"):
            return ()
        parts, is_tuple = [], False
        while True:
            parts.append(self._slice() if closing == "]" else self._literal())
            comma = self._accept(",")
            is_tuple = is_tuple or comma
            if self._accept(closing):
                return tuple(parts) if is_tuple else parts[0]
            if not comma:
                raise self._unexpected()

    def _slice(self) -> Any:
        bounds = [None if self._peek() == ":" else self._literal()]
        while len(bounds) < 3 and self._accept(":"):
            bounds.append(None if self._peek() in (":", ",", "]") else self._literal())
        if len(bounds) == 1:
            return bounds[0]
        if any(x is not None and type(x) is not int for x in bounds) or bounds[2:] == [0]:
            raise self.refuse("a slice takes whole numbers, and a step other than 0")
        return slice(*bounds)

    def _literal(self) -> Any:
        if self._accept("("):
            return self._group(")")
        token, group = self._peek(), self._tokens[-1].lastgroup if self._tokens else ""
        if group not in ("text", "number") and token not in _CONSTANTS:
            raise self._unexpected()
        self._tokens.pop()
        if group == "text":
            return _text(token)
        if group == "word":
            return _CONSTANTS[token]
        try:
            return int(token, 0)
        except ValueError:
            return float(token)


def _text(token: str) -> str | bytes:
    prefix, _, body = token[:-1].partition(token[-1])
    is_bytes = "b" in prefix.lower()
    if "r" not in prefix.lower():
        body = re.sub(_BYTES_ESCAPE if is_bytes else _TEXT_ESCAPE, _unescape, body)
    return body.encode("latin-1") if is_bytes else body


def _unescape(found: re.Match[str]) -> str:
    if found[0][1].isdigit():  # the codec would warn of one above 0o377
        return chr(int(found[0][1:], 8))
    return found[0].encode().decode("unicode_escape")
