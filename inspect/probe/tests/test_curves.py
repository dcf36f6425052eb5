import collections
import math

import pytest
from probe.errors import ProbeError
from probe.ondemand.curves import curves_of
from support import encoded, figures, look, spy_class

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")


def chart(value):
    answer = curves_of(value, "v", [])
    assert len(encoded(answer)) < 500_000
    return answer


def drawn(value):
    return {line["label"]: line["y"] for line in chart(value)["lines"]}


@pytest.mark.parametrize(
    ("value", "lines"),
    [
        ([3, 1.5, None, math.inf, True], {"v": [3, 1.5, None, None, 1]}),
        (collections.deque([np.float32(0.5), np.array(2)]), {"v": [0.5, 2]}),
        (np.array([[1, 2], [3, 4]]), {"0": [1, 3], "1": [2, 4]}),
        (pd.Series([1, None], name="loss", dtype="Int64"), {"loss": [1, None]}),
        (pd.DataFrame({"a": [1, 2], "name": ["x", "y"]}), {"a": [1, 2]}),
        ({"a": [1, 2], "b": np.array([3]), "best": 1}, {"a": [1, 2], "b": [3]}),
        (
            {"train": {"loss": [2, 1]}, "test": {"loss": [3]}},
            {"train loss": [2, 1], "test loss": [3]},
        ),
        ([{"loss": 2}, {"loss": 1, "lr": 5}], {"loss": [2, 1], "lr": [None, 5]}),
        ([(1, 5), (2, 6), (3, 7)], {"0": [1, 2, 3], "1": [5, 6, 7]}),
        ([[1, 2, 3], [4, 5, 6]], {"0": [1, 2, 3], "1": [4, 5, 6]}),
    ],
)
def test_shapes_of_numbers(value, lines):
    assert drawn(value) == lines


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ([{"step": 10, "loss": 2}, {"step": 30, "loss": 1}], "step"),
        ({10: 2.0, 30: 1.0}, "key"),
        (pd.Series([2, 1], index=pd.Index([10, 30], name="n")), "n"),
    ],
)
def test_a_rising_step_is_the_x_axis(value, label):
    answer = chart(value)
    assert (answer["xLabel"], [line["x"] for line in answer["lines"]]) == (label, [[10, 30]])


def test_other_labels_become_ticks():
    answer = chart(pd.Series([2, 1], index=pd.to_datetime(["2024-01-01", "2024-03-01"])))
    assert answer["ticks"] == [{"x": 0, "label": "2024-01-01"}, {"x": 1, "label": "2024-03-01"}]


@pytest.mark.parametrize("values", [[0.0] * 300_000, np.zeros(3_000_001)], ids=["list", "array"])
def test_one_spike_survives(values, monkeypatch):
    for limit in ("ondemand.curves._WHOLE", "stats._WHOLE", "stats._SCAN"):
        monkeypatch.setattr(f"probe.{limit}_SECONDS", 60)
    values[123_457], values[-1] = 9.0, -1.0
    (line,) = chart(values)["lines"]
    assert line["max"] == {"at": 123_457, "value": "9"}
    assert line["y"][line["x"].index(123_457)] == 9
    (row,) = figures(values).values()
    found = [row[x] for x in ("first", "last", "min", "min at", "max", "max at")]
    assert found == ["0.0", "-1.0", "-1.0", str(len(values) - 1), "9.0", "123457"]


def test_a_sample_stands_in_when_reading_is_slow(monkeypatch):
    monkeypatch.setattr("probe.ondemand.curves._WHOLE_SECONDS", -1)
    monkeypatch.setattr("probe.stats._WHOLE_SECONDS", -1)
    values = list(range(150_000))
    for sequence in (values, collections.deque(values)):
        (line,) = chart(sequence)["lines"]
        assert (line["read"], line["last"]["at"]) == (20_000, 149_999)
    assert not any("all rows" in note for note in look(values, stats=True)["notes"])


def test_stats_give_a_position_and_its_label():
    (row,) = figures(pd.Series([None, 1.0, 5.0, 1.0], index=[10, 20, 30, 40])).values()
    assert (row["first"], row["min at"], row["max at"]) == ("nan", "1 (label 20)", "2 (label 30)")
    for no_sequence in ({1, 2}, ["a", "b"], np.zeros((2, 2))):
        assert "first" not in look(no_sequence, stats=True)["stats"]["header"]


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ([], "it is empty"),
        ({}, "it is empty"),
        (5, "no sequence"),
        ([*range(50), "x"], "type str"),
        (np.zeros((2, 2, 2)), "two axes"),
        ([10**400], "too large"),
        (iter([1]), "no sequence"),
    ],
)
def test_refusals(value, reason):
    with pytest.raises(ProbeError, match=reason):
        chart(value)


def test_no_code_of_the_user_runs():
    calls = []
    assert drawn(spy_class(dict, calls)(a=spy_class(list, calls)([1, 2]))) == {"a": [1, 2]}
    with pytest.raises(ProbeError):
        chart([spy_class(float, calls)(1)])
    assert calls == []


def test_polars_and_arrow():
    for table in (pytest.importorskip("polars").DataFrame, pytest.importorskip("pyarrow").table):
        assert drawn(table({"a": [1.0, None], "b": ["x", "y"]})) == {"a": [1, None]}
