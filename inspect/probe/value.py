"""One value in depth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import containers, estimators, lazy, mapped, paging, regions, tensors
from .details import details
from .errors import STOPS, ProbeError, is_refusal
from .kinds import Kind, kind_of
from .layouts import grid_of, has_rows, parts_note, records
from .preview import Walker, preview, source
from .reprs import ReprWalker
from .stats import stats
from .steps import resolve
from .text import cut, line

_LIMIT = 10_000
_HEAD_ROOM = 4000
_HEAD_ROWS = 10
_HEAD_VALUES = 20
_ROWS_ARE_LATE = "Its rows were not read in time. Ask for fewer columns."


def inspect_value(
    scopes: Sequence[Mapping[Any, Any]],
    request: Mapping[str, Any],
    partial: dict[str, Any],
    on_name: Sequence[str] = (),
) -> dict[str, Any]:
    """Return a Value. Before any slow step, partial holds one that is fit to send.

    on_name holds notes on where the name was found.
    """
    offset, limit = request.get("offset") or 0, request.get("limit") or 0
    if offset < 0 or limit < 0:
        message = f"offset is {offset} and limit is {limit}. Neither may be negative."
        raise ProbeError("INVALID_INPUT", message)
    path, wanted = request.get("name") or "", request.get("columns") or []
    regions.forget()
    value = resolve(scopes, path)
    kind = kind_of(value)
    result = {"name": line(path.strip(), 1000), "type": kind.label, "value": preview(value)}
    answer: dict[str, Any] = {**result, **details(value)}
    wants_stats = bool(request.get("stats"))
    wants_page = bool(request.get("page") or offset or limit or (wanted and not wants_stats))
    notes: list[str] = []
    if kind.name in lazy.KINDS:
        notes = ["A lazy value is never computed or consumed. Run code to fetch some of its rows."]
    elif wants_page or wants_stats or has_rows(kind):
        partial.update(answer, notes=[*on_name, _ROWS_ARE_LATE])
        try:
            inner = containers.contents(value)
            mapped.require(inner)
            if wants_page or wants_stats:
                notes = _add_tables(answer, inner, request, wants_page, wants_stats)
                notes += parts_note(kind)
            else:
                notes = _add_head(answer, value, kind)
        except (ProbeError, *STOPS):
            raise
        except BaseException as error:
            notes = [_no_rows(error)]
    else:
        answer["value"] = cut(Walker().show(value, _LIMIT), _LIMIT)
        partial.update(answer, notes=[*on_name, "__repr__ did not finish in time."])
        notes = _add_repr(answer, value) + _add_parts(answer, value, kind)
    if on_name or notes:
        answer["notes"] = list(dict.fromkeys([*on_name, *notes]))
    return answer


def _no_rows(error: BaseException) -> str:
    reason = line(str(error), 200) if is_refusal(error) else source(error, 200)
    return f"No rows were read: {reason}."


def _add_parts(answer: dict[str, Any], value: Any, kind: Kind) -> list[str]:
    """Follow the text of a model, a graph or the like with what it is made of."""
    text = ""
    notes: list[str] = []
    try:
        if kind.name == "estimator":
            text = estimators.summary(value, Walker())
        elif kind.name == "torch module":
            text = tensors.summary(value)
        elif parts_note(kind) and not kind.family.endswith("groups"):
            first, notes = paging.page(grid_of(value), 0, _HEAD_ROWS, [], _HEAD_ROOM)
            text = paging.as_text(first) if first["rows"] else ""
            notes += _rest(len(first["rows"]), first["total"]) + parts_note(kind)
    except STOPS:
        raise
    except BaseException as error:
        return [_no_rows(error)]
    if text:
        text = cut(text, _LIMIT // 2)
        answer["value"] = f"{cut(answer['value'], _LIMIT - len(text) - 1)}\n{text}"
    return notes


def _rest(shown: int, total: int) -> list[str]:
    note = f"Showing {shown} of {total} rows. Continue with offset {shown}."
    return [note] if shown < total else []


def _add_repr(answer: dict[str, Any], value: Any) -> list[str]:
    walker = ReprWalker()
    text = walker.show(value, _LIMIT)
    answer["value"] = cut(text, _LIMIT)
    notes = [note for note in (walker.failure, walker.skipped) if note]
    if len(text) > _LIMIT:
        pageable = kind_of(containers.contents(value)).name in containers.SIZED
        way = "Use offset and limit" if pageable else "Inspect one of its attributes"
        notes.append(f"The value is cut at {_LIMIT} characters. {way} for more.")
    return notes


def _add_head(answer: dict[str, Any], value: Any, kind: Kind) -> list[str]:
    table = grid_of(value)
    rows = _HEAD_VALUES if table.width == 1 else _HEAD_ROWS
    first, notes = paging.page(table, 0, rows, [], _HEAD_ROOM)
    is_array = kind.name in ("ndarray", "tensor")
    if table.length and table.width and not (is_array and _says_all(answer["value"])):
        size = answer["value"] if kind.name == "xarray array" else answer["value"].split(": ")[0]
        answer["value"] = cut(f"{size}\n{paging.as_text(first)}", _LIMIT)
        notes += _rest(len(first["rows"]), table.length)
    return notes


def _says_all(text: str) -> bool:
    """Report whether an array's preview has every item, and only one axis to put them on."""
    return ": " in text and not text.endswith("...") and (",) " in text[:20] or "() " in text[:20])


def _add_tables(
    answer: dict[str, Any], value: Any, request: Mapping[str, Any], page: bool, summary: bool
) -> list[str]:
    offset, limit = request.get("offset") or 0, request.get("limit") or 0
    wanted, kind = request.get("columns") or [], kind_of(value)
    if kind.name == "str" and page:
        answer["value"], note = paging.text_page(value, kind, offset, limit)
        return [note]
    table = grid_of(value)
    by_key = records(value, table) if wanted or summary else table
    # The columns and their types are sent too, and share the reply's room.
    listed = sum(len(x) + 2 for name in ("keys", "columns", "dtypes") for x in answer.get(name, ()))
    room = max(paging.PAGE_ROOM - max(listed - 2000, 0), 4000) // (page + summary)
    notes: list[str] = []
    if page:
        answer["page"], notes = paging.page(
            by_key if wanted else table, offset, limit, wanted, room
        )
    if summary:
        answer["stats"], more = stats(by_key, wanted, room)
        notes += more
    return notes
