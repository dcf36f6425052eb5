import collections
import dataclasses
import datetime as dt
import decimal
import enum
import fractions
import importlib.util
import pathlib
import sys
import types

import pytest
from support import cells, listed, look, refusal, shown, spy_class

BASES = [
    (object, (), "<Spy object>"),
    (int, (5,), "5"),
    (float, (1.5,), "1.5"),
    (str, ("a",), "'a'"),
    (bytes, (b"a",), "b'a'"),
    (list, ([1],), "[1]"),
    (tuple, ([1],), "(1,)"),
    (dict, ({1: 2},), "{1: 2}"),
    (set, ([1],), "{1}"),
    (collections.OrderedDict, ({1: 2},), "{1: 2}"),
    (collections.deque, ([1],), "Spy([1])"),
    (collections.UserList, ([1],), "[1]"),
    (dt.date, (2024, 1, 2), "2024-01-02"),
    (dt.datetime, (2024, 1, 2), "2024-01-02 00:00:00"),
    (dt.time, (3, 4), "03:04:00"),
    (dt.timedelta, (1,), "1 day, 0:00:00"),
    (decimal.Decimal, ("1.5",), "Spy('1.5')"),
    (fractions.Fraction, (1, 3), "Spy(1, 3)"),
    (pathlib.PurePosixPath, ("name",), "Spy('name')"),
    (ValueError, ("bad",), "Spy('bad')"),
    (types.ModuleType, ("m",), "<module 'm'>"),
    (types.SimpleNamespace, (), "Spy()"),
]


@pytest.mark.parametrize(("base", "arguments", "expected"), BASES)
def test_subclasses_and_their_metaclasses_are_never_asked(base, arguments, expected):
    calls = []
    meta = spy_class(type(base), calls)
    trap = property(lambda self: calls.append("property"))
    cls = spy_class(base, calls, meta, shape=trap, __class__=trap)
    value = cls(*arguments)
    holders = [[value] * 9, {"k": value}, types.SimpleNamespace(a=value), cls]
    if base.__hash__:
        holders += [{value}, {value: 1}, collections.OrderedDict({value: 1})]
    calls.clear()
    assert shown(value) == expected
    for holder in holders:
        listed(holder)
        look(holder, page=True, stats=True)
    look(value, page=True)
    assert calls == []


def test_properties_that_shadow_state_do_not_run():
    calls = []

    @dataclasses.dataclass
    class Record:
        a: int

    record = Record(1)
    Record.a = property(lambda self: calls.append("a"))

    class Hidden:
        __dict__ = property(lambda self: calls.append("dict"))

        def __getattr__(self, name):
            calls.append(name)

    class Colour(enum.Enum):
        RED = 1
        name = property(lambda self: calls.append("name"))

    calls.clear()
    assert shown(record) == "Record(a=1)"
    assert shown(Hidden()) == "<Hidden object>"
    assert shown(Colour.RED) == "<Colour.RED: 1>"
    assert refusal(record, ".a").code == "UNSUPPORTED"
    assert refusal(Hidden(), ".b").code == "UNSUPPORTED"
    assert calls == []


def test_a_claimed_module_is_not_believed():
    pytest.importorskip("pandas")
    calls = []
    cls = spy_class(object, calls, __module__="pandas")
    cls.__name__ = cls.__qualname__ = "DataFrame"
    assert shown(cls()) == "<DataFrame object>"
    assert calls == []


def test_a_users_time_zone_and_mapping_are_not_asked():
    calls = []
    zone = spy_class(dt.tzinfo, calls, utcoffset=lambda *_: calls.append("offset"))()
    proxy = types.MappingProxyType(spy_class(dict, calls)(a=1))
    calls.clear()
    assert shown(dt.datetime(2024, 1, 2, tzinfo=zone)) == "2024-01-02 00:00:00 Spy"
    assert shown(dt.time(1, tzinfo=zone)) == "01:00:00 Spy"
    assert shown(proxy) == "{'a': 1}"
    assert calls == []


def test_iterators_are_not_consumed():
    for iterator in (x for x in [1, 2]), iter([1, 2]), map(int, "12"):
        listed(iterator)
        assert "no rows" in look(iterator, page=True, stats=True)["notes"][0]
        assert list(iterator) == [1, 2]


def test_a_lazy_module_stays_asleep(tmp_path, monkeypatch):
    path = tmp_path / "sleepy.py"
    path.write_text("raise SystemExit('woken')")
    spec = importlib.util.spec_from_file_location("sleepy", path)
    spec.loader = importlib.util.LazyLoader(spec.loader)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(sys.modules, "sleepy", module)
    lazy_class = type(module)
    assert shown(module) == "<module 'sleepy'>"
    assert shown(type("T", (), {"__module__": "sleepy"})()) == "<T object>"
    assert type(module) is lazy_class


def test_pages_call_no_repr():
    calls = []
    assert cells([spy_class(object, calls)()]) == [["<Spy object>"]]
    assert calls == []
