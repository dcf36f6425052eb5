"""Calls into the probe that also check the limits that every answer must keep."""

import json

import pytest
from probe.errors import ProbeError
from probe.listing import list_variables
from probe.value import inspect_value


def encoded(answer):
    return json.dumps(answer, ensure_ascii=False, allow_nan=False).encode("utf-8")


def listed(value):
    ((name, type_name, preview, mark, *_),) = list_variables({"v": value}, {}, {})["rows"]
    # As on the Go side, the preview stands in for an empty fingerprint.
    variable = {"name": name, "type": type_name, "preview": preview, "fingerprint": mark or preview}
    assert len(variable["preview"]) <= 100
    assert variable["preview"].isprintable()
    encoded(variable)
    return variable


def shown(value):
    return listed(value)["preview"]


def look(value, path="", **request):
    answer = inspect_value([{"v": value}], {"name": "v" + path, **request}, {})
    assert len(answer["value"]) <= 10_000
    encoded(answer)
    return answer


def cells(value, path="", **request):
    return [row[1:] for row in look(value, path, page=True, **request)["page"]["rows"]]


def figures(value, **request):
    table = look(value, stats=True, **request)["stats"]
    return {row[0]: dict(zip(table["header"], row)) for row in table["rows"]}


def refusal(value, path="", **request):
    with pytest.raises(ProbeError) as caught:
        look(value, path, **request)
    return caught.value


def assert_change_is_seen(value, change):
    before = listed(value)["fingerprint"]
    assert listed(value)["fingerprint"] == before
    change(value)
    assert listed(value)["fingerprint"] != before


HOOKS = [
    "repr",
    "str",
    "format",
    "len",
    "iter",
    "bool",
    "hash",
    "eq",
    "lt",
    "getitem",
    "getattribute",
    "dir",
    "index",
    "float",
    "array",
]


def spy_class(base, calls, metaclass=type, **members):
    """Return a subclass of base that records every hook called on its instances."""

    def hook(name):
        def record(self, *args, **kwargs):
            calls.append(name)
            return getattr(base, name)(self, *args, **kwargs)

        return record

    hooks = {f"__{name}__": hook(f"__{name}__") for name in HOOKS if hasattr(base, f"__{name}__")}
    return metaclass("Spy", (base,), {**hooks, **members})
