import array
import collections
import dataclasses
import datetime as dt
import decimal
import enum
import fractions
import gc
import json
import pathlib
import random
import sys
import threading
import tracemalloc
import types
import uuid
import weakref

import pytest
from probe.listing import list_variables
from probe.preview import preview, type_name
from support import listed, look, shown

Pair = collections.namedtuple("Pair", "a b")


@dataclasses.dataclass
class Login:
    user: str
    secret: str = dataclasses.field(repr=False)


class Level(enum.IntEnum):
    LOW = 1


class Plain:
    def method(self):
        pass


def fit(x, /, rate=0.1, *rest, quiet=False, **options):
    pass


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (42, "42"),
        (True, "True"),
        (None, "None"),
        (1 + 2j, "(1+2j)"),
        ("a" + chr(0xD83D), "'a\\ud83d'"),
        (bytearray(b"a"), "bytearray(b'a')"),
        ((1,), "(1,)"),
        (set(), "set()"),
        (frozenset([1]), "frozenset({1})"),
        (range(10**30), f"range(0, {10**30})"),
        ({"a": 1}.items(), "dict_items([('a', 1)])"),
        (collections.Counter("aab"), "{'a': 2, 'b': 1}"),
        (collections.deque([1]), "deque([1])"),
        (collections.UserDict(a=1), "{'a': 1}"),
        (collections.ChainMap({"a": 1}), "ChainMap({'a': 1})"),
        (types.MappingProxyType({"a": 1}), "{'a': 1}"),
        (types.SimpleNamespace(a=1), "SimpleNamespace(a=1)"),
        (array.array("i", [1]), "array([1])"),
        (Pair(1, "x"), "Pair(a=1, b='x')"),
        (Login("ana", "hidden"), "Login(user='ana')"),
        (Level.LOW, "<Level.LOW: 1>"),
        (dt.date(2024, 1, 2), "2024-01-02"),
        (dt.datetime(2024, 1, 2, tzinfo=dt.timezone.utc), "2024-01-02 00:00:00+00:00"),
        (dt.timedelta(hours=25), "1 day, 1:00:00"),
        (decimal.Decimal("1.50"), "Decimal('1.50')"),
        (fractions.Fraction(1, 3), "Fraction(1, 3)"),
        (pathlib.PurePosixPath("/a/b"), "PurePosixPath('/a/b')"),
        (uuid.UUID(int=1), "UUID('00000000-0000-0000-0000-000000000001')"),
        (KeyError("k"), "KeyError('k')"),
        (fit, "fit(x, /, rate=0.1, *rest, quiet=False, **options)"),
        (Plain().method, "<bound method Plain.method>"),
        (len, "<built-in function len>"),
        (dict, "<class 'dict'>"),
        (sys, "<module 'sys'>"),
        (Plain(), "<Plain object>"),
        ([-(10**5000)], "[<negative int of about 5001 digits>]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_preview(value, expected):
    assert shown(value) == expected


def random_value(rng, depth=0):
    choice = rng.randrange(7 if depth < 4 else 4)
    if choice < 4:
        return [rng.randrange(-99, 99), rng.random(), "é\n" * rng.randrange(9), None][choice]
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(5))]
    return [items, tuple(items), dict(enumerate(items))][choice - 4]


def test_builtins_agree_with_repr():
    rng = random.Random(2)
    for _ in range(500):
        value = random_value(rng)
        expected, text = repr(value), shown(value)
        assert look(value)["value"] == expected
        if len(expected) <= 100:
            assert text == expected
        else:
            assert text.endswith("...")
            assert expected.startswith(text[:-3].split(": ", 1)[1])


def test_cycles_and_depth_end():
    loop = [1]
    loop.append(loop)
    assert shown(loop) == look(loop)["value"] == "[1, [...]]"
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert "[...]" in look(deep)["value"]


def test_listing_large_values_allocates_little():
    namespace = {
        "rows": [list(range(200))] * 200_000,
        "text": "x" * 10**7,
        "data": bytearray(10**7),
        "number": -(1 << 10**7),
        "table": dict.fromkeys(range(200_000)),
        "texts": ["y" * 10**6] * 50,
        "members": set(range(200_000)),
        "ordered": collections.OrderedDict.fromkeys(range(100_000)),
    }
    tracemalloc.start()
    try:
        listing = list_variables(namespace, {}, {})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200_000
    assert not [name for name, _, text, *_ in listing["rows"] if text.endswith(" object>")]
    assert shown(namespace["rows"]).startswith("200000 items: [[0, 1, 2")


def names(namespace, hidden=None, **request):
    return [name for name, *_ in list_variables(namespace, hidden or {}, request)["rows"]]


def test_which_names_are_listed():
    namespace = {"v": 9, "_": 1, "In": [], "exit": 0, 7: 7, "open": 3, "json": json, "list": 0}
    before = dict(namespace)
    assert names(namespace, {"open": open, "json": json}) == ["list", "open", "v"]
    assert namespace == before


def test_filter_offset_and_cap():
    namespace = {f"n{i:04}": i for i in range(2500)}
    assert names(namespace, filter="N000?", offset=8) == ["n0008", "n0009"]
    listing = list_variables(namespace, {}, {})
    assert (len(listing["rows"]), listing["total"]) == (2000, 2500)


def test_classes_are_not_kept_alive():
    cls = type("Brief", (list,), {})
    listed(cls())
    reference = weakref.ref(cls)
    del cls
    gc.collect()
    assert reference() is None


def test_values_may_change_while_they_are_read():
    namespace = {"d": {}, "s": set(), "q": collections.deque(), "l": []}
    done = threading.Event()

    def churn():
        while not done.is_set():
            for i in range(50):
                namespace[f"x{i}"] = namespace["d"][i] = [i]
                namespace["s"].add(i)
                namespace["q"].append(i)
                namespace["l"].append(i)
            for i in range(50):
                del namespace[f"x{i}"]
            for name in "dsql":
                namespace[name].clear()

    interval, thread = sys.getswitchinterval(), threading.Thread(target=churn)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        for _ in range(100):
            assert {"d", "s", "q", "l"} <= set(names(namespace))
            assert look(namespace["d"], page=True)["type"] == "dict"
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "value",
    [
        0,
        -0.0,
        True,
        None,
        "a\n\ud83d\x1b",
        (1,),
        (),
        {"k": 1.5, None: "x"},
        [1] * 16,
        [1] * 17,
        "x" * 99,
    ],
)
def test_the_short_cut_agrees_with_the_full_preview(value):
    ((_, label, text, _),) = list_variables({"v": value}, {}, {})["rows"]
    assert (label, text) == (type_name(value), preview(value))
