"""Text from a value's own __repr__ or __str__, where that is not likely to do any work."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from . import containers, lazy, scalars
from .errors import Deadline
from .hazards import Hazards
from .kinds import Kind, has_own_repr
from .preview import DESCRIBED, Walker, preview, type_name
from .static import class_attribute, field
from .text import cut


class ReprWalker(Walker):
    """A Walker that calls the __repr__ of classes that have one of their own."""

    _withholds = False  # attributes stand in for a __repr__ that could not be called

    def __init__(self) -> None:
        super().__init__()
        self.failure = ""
        self.skipped = ""
        self._hazards = Hazards()
        self._is_quiet = False

    def _compound(self, value: Any, kind: Kind, room: int) -> str:
        if self._is_quiet:
            return super()._compound(value, kind, room)
        if kind.name not in DESCRIBED and has_own_repr(value, kind) and not _is_long(value, kind):
            hazard = _hazard(self._hazards, value)
            if hazard:
                self.skipped = self.skipped or (
                    f"{kind.label}.__repr__ was not called, since that value {hazard}."
                    " Inspect an attribute that it stores, or run code to see more."
                )
                return self._describe(value, kind, room)
            try:
                return scalars.plain(repr(value), room)
            except Deadline:
                raise
            except BaseException as error:  # a __repr__ may even call exit()
                self.failure = self.failure or f"{kind.label}.__repr__ raised {preview(error)}."
        # Printing one of these would not call the __repr__ of what it holds, so looking does not.
        self._is_quiet = kind.name == "object" and kind.family not in ("pydantic", "attrs")
        try:
            return super()._compound(value, kind, room)
        finally:
            self._is_quiet = False

    def _describe(self, value: Any, kind: Kind, room: int) -> str:
        text = lazy.stored_dataset(value, kind) if kind.name == "hdf5" else ""
        return f"<{kind.label} {text}>" if text else super()._compound(value, kind, room)


def _is_long(value: Any, kind: Kind) -> bool:
    """Report whether this is a container whose own __repr__ would build a huge text."""
    return kind.name in containers.SIZED and kind.base.__len__(value) > 10_000


def _hazard(hazards: Hazards, value: Any) -> str:
    try:
        return hazards.of(value)
    except Deadline:
        raise
    except BaseException:
        return "holds something half built"


def error_line(error: BaseException, limit: int) -> str:
    """Return "Type: message". The text of an error is that of its arguments, whatever they are."""
    arguments, hazards = field(BaseException, "args", error)[:20], Hazards()
    is_custom = type(class_attribute(type(error), "__str__")) is FunctionType
    try:
        if _hazard(hazards, error if is_custom else arguments):
            message = ", ".join(x[:limit] if type(x) is str else preview(x) for x in arguments)
        else:
            message = str(error)
    except Exception:
        message = ""
    return f"{type_name(error)}: {cut(message, limit)}" if message else type_name(error)
