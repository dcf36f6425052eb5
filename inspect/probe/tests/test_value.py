import collections
import dataclasses
import functools
from typing import Optional

import pytest
from probe.errors import Deadline
from probe.paging import as_text
from probe.value import inspect_value
from support import cells, figures, look, refusal, shown


def with_repr(method):
    return type("Odd", (), {"__repr__": method, "size": 1})()


def test_dict():
    answer = look({"a": 1, "b": 2})
    assert answer.pop("attributes")[:2] == ["clear", "copy"]
    assert answer == {
        "name": "v",
        "type": "dict",
        "value": "{'a': 1, 'b': 2}",
        "length": 2,
        "keys": ["'a'", "'b'"],
    }


def test_limits():
    answer = look([list(range(200))] * 200_000)
    assert (len(answer["value"]), answer["length"]) == (10_000, 200_000)
    assert "offset and limit" in answer["notes"][0]
    assert len(look(dict.fromkeys(range(99)))["keys"]) == 50
    answer = look(type("Wide", (), {f"a{i}": i for i in range(45)})())
    assert (len(answer["attributes"]), answer["omittedAttributes"]) == (30, 15)


def test_own_repr_is_used_at_any_depth():
    value = with_repr(lambda _: "odd\ud83d")
    assert look(value)["value"] == "odd\\ud83d"
    assert look({"k": [value]})["value"] == "{'k': [odd\\ud83d]}"
    assert len(look(with_repr(lambda _: "x" * 10**6))["value"]) == 10_000


def test_generated_reprs_are_replaced_by_bounded_ones():
    calls = []
    items = [with_repr(lambda _: calls.append(1) or "x" * 1000)] * 500
    record = dataclasses.make_dataclass("Record", ["items"])
    for value in (
        record(items),
        collections.namedtuple("N", "a")(items),
        collections.Counter(a=items),
    ):
        calls.clear()
        look(value)
        assert 0 < len(calls) < 20


@pytest.mark.parametrize("error", [ValueError("no"), SystemExit("no"), KeyboardInterrupt("no")])
def test_failing_repr(error):
    def fail(*_):
        raise error

    value = type("Odd", (), {"__repr__": fail, "__getattr__": fail})()
    answer = look(value)
    assert shown(value) == answer["value"] == "<Odd object>"
    assert answer["notes"] == [f"Odd.__repr__ raised {error!r}."]


def test_partial_is_ready_before_repr_and_the_deadline_passes_through():
    def expire(_):
        raise Deadline

    partial = {}
    with pytest.raises(Deadline):
        inspect_value([{"v": with_repr(expire)}], {"name": "v"}, partial)
    assert partial == {
        "name": "v",
        "type": "Odd",
        "value": "<Odd object>",
        "attributes": ["size"],
        "notes": ["__repr__ did not finish in time."],
    }


def test_callables():
    @functools.lru_cache
    def fit(x: list[int], rate: Optional[float] = None, *, quiet=True) -> "Model":
        """Fit it.

        Twice.
        """

    class Model:
        """A model."""

        def __init__(self, size=2):
            pass

    answer = look(fit)
    assert (
        answer["signature"] == "(x: list[int], rate: float | None = None, *, quiet=True) -> Model"
    )
    assert answer["doc"] == "Fit it.\n\nTwice."
    assert (look(Model)["signature"], look(Model)["doc"]) == ("(size=2)", "A model.")
    assert look(len)["signature"] == "(obj, /)"


def test_pages_of_builtins():
    assert look(list("abcd"), offset=1, limit=2)["page"] == {
        "header": ["", "value"],
        "rows": [["1", "'b'"], ["2", "'c'"]],
        "offset": 1,
        "total": 4,
    }
    assert look({"a": 1, "b": 2}, offset=1)["page"]["rows"] == [["'b'", "2"]]
    assert look("abcdef", offset=2, limit=3)["value"] == "'cde'"
    assert len(look("\x00" * 50_000, page=True)["value"]) > 9000
    assert "past the end" in look([1], offset=5)["notes"][0]
    assert refusal([1], offset=-1).code == "INVALID_INPUT"


def test_pages_fit_and_miss_nothing():
    values, seen = [f"{i}" + "x" * (i % 200) for i in range(1500)], []
    while len(seen) < len(values):
        table = look(values, page=True, offset=len(seen))["page"]
        assert len(as_text(table)) <= 12_000
        seen += [row[1] for row in table["rows"]]
    assert seen == list(map(repr, values))


def test_records_have_columns():
    rows = [{"a": 1}, {"a": 3, "b": "x"}]
    assert cells(rows, columns=["b"]) == [["None"], ["'x'"]]
    assert figures(rows)["a"]["mean"] == "2"


def test_stats_of_a_list():
    assert list(figures([1, 1, 4.0, None, float("nan")])["value"].values()) == [
        *("value", "int | float", "2", "2", "1", "4.0", "2", "1 (2)"),
        *("1", "nan", "0", "2"),
    ]
    assert figures([1, "a"])["value"]["min"] == ""
    assert figures([float("inf"), float("-inf")])["value"]["mean"] == "nan"
    assert figures([10**400])["value"]["mean"] == ""
    assert figures([])["value"]["nulls"] == "0"


def test_large_data_is_sampled_repeatably_and_says_so():
    answer = look(range(10**12), stats=True)
    assert answer == look(range(10**12), stats=True)
    assert "sample: 100000 of 1000000000000 rows" in answer["notes"][0]
    assert answer["stats"]["rows"][0][4:6] == ["0", str(10**12 - 1)]
