"""The errors behind an error: its cause, the one it interrupted, and the members of a group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .calls import Call, calls_in, without_machinery
from .static import field, is_a, stored

_MOST = 1000


class Cause(NamedTuple):
    """One error behind another."""

    relation: str  # cause, context or member
    of: int  # the error that it is behind: 0 is the last error, 1 the first Cause
    error: BaseException
    calls: list[Call]


def causes_of(shell: Any, error: BaseException | None) -> list[Cause]:
    """Return the errors that a traceback would print with this one, nearest first."""
    errors = [] if error is None else [error]
    found: list[Cause] = []
    seen = {id(error)}
    for number, effect in enumerate(errors):
        for relation, cause in _behind(effect):
            is_error = issubclass(type(cause), BaseException)
            if is_error and id(cause) not in seen and len(found) < _MOST:
                seen.add(id(cause))
                errors.append(cause)
                calls = calls_in(field(BaseException, "__traceback__", cause))
                calls = without_machinery(shell, calls, hidden=False)
                found.append(Cause(relation, number, cause, calls))
    return found


def _behind(error: BaseException) -> Iterator[tuple[str, Any]]:
    if not issubclass(type(error), BaseException):
        return
    members = None
    if is_a(error, "builtins", "BaseExceptionGroup"):
        members = stored(error, "exceptions")
    elif is_a(error, "exceptiongroup", "BaseExceptionGroup"):  # before Python 3.11
        members = stored(error, "_exceptions")
    if type(members) is tuple or type(members) is list:
        yield from (("member", member) for member in members[:_MOST])
    cause = field(BaseException, "__cause__", error)
    if cause is not None:
        yield "cause", cause
    elif not field(BaseException, "__suppress_context__", error):
        yield "context", field(BaseException, "__context__", error)
