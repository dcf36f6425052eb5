"""Statistics, against what each library says of its own column."""

import datetime as dt
import enum
import random
import tracemalloc
from decimal import Decimal

import pytest
from probe.preview import source
from support import figures, look

LEVELS = ["low", "mid", "high", "extreme"]
# The clocks of Oslo go back an hour within this span.
AUTUMN = int(dt.datetime(2024, 10, 27, tzinfo=dt.timezone.utc).timestamp()) * 10**9
DRAWS = {
    "int": lambda r: r.choice([r.randint(-5, 5), r.randint(-(2**40), 2**40)]),
    "float": lambda r: r.choice([r.randint(-8, 8) / 4, r.uniform(-1e3, 1e3)]),
    "nan": lambda r: r.choice([float("nan"), 1.5, -2.0]),
    "bool": lambda r: r.random() < 0.3,
    "text": lambda r: r.choice(["", "a", "é" * 1100]) + r.choice("xyzXY") * r.randint(0, 3),
    "bytes": lambda r: b"b" * r.choice([0, 1100]) + bytes([r.randint(0, 9)]),
    "level": lambda r: r.choice(LEVELS),
    "decimal": lambda r: Decimal(r.randint(-2000, 20000)).scaleb(-2),
    "date": lambda r: dt.date(2024, 1, 1) + dt.timedelta(r.randint(-400, 400)),
    "instant": lambda r: AUTUMN + r.randint(0, 4) * 1800 * 10**9 + r.choice([0, 1, 5000]),
    "span": lambda r: r.choice([-1, 1]) * 10 ** r.randint(0, 14),
}


def samples(kind):
    for seed in range(12):
        r = random.Random(seed)
        gaps = r.choice([0, 0.2])
        rest = [None if r.random() < gaps else DRAWS[kind](r) for _ in range(r.randint(0, 60))]
        yield [DRAWS[kind](r), *rest]


def agree(column, nulls, distinct, ends, mean):
    (row,) = figures(column).values()
    assert (row["nulls"], row["distinct"] or "0") == (str(nulls), str(distinct))
    if distinct and ends[0] == ends[0]:
        room = 30 if isinstance(ends[0], (str, bytes)) else 50
        assert [row["min"], row["max"]] == [source(end, room) for end in ends]
    if mean is None:
        assert row["mean"] == ""
    elif distinct:
        assert float(row["mean"]) == pytest.approx(float(mean), rel=1e-5, abs=1e-6, nan_ok=True)


PANDAS = {
    "int": ["Int64", "float64", "object", "int64[pyarrow]"],
    "float": ["float64", "Float64", "Sparse[float64]", "double[pyarrow]"],
    "nan": ["float64", "Float64"],
    "bool": ["boolean", "bool[pyarrow]"],
    "text": ["object", "string", "string[pyarrow]"],
    "bytes": ["object"],
    "level": ["ordered"],
    "decimal": ["object"],
    "date": ["object", "datetime64[ns]", "period[D]"],
    "instant": ["zoned"],
    "span": ["timedelta64[ns]"],
}


@pytest.mark.parametrize(("kind", "dtype"), [(k, d) for k, all_ in PANDAS.items() for d in all_])
def test_pandas_agrees(kind, dtype):
    pd = pytest.importorskip("pandas")
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    for values in samples(kind):
        if dtype == "zoned":
            times = [pd.NaT if x is None else pd.Timestamp(x, tz="Europe/Oslo") for x in values]
            column = pd.Series(times)
        else:
            ordered = pd.CategoricalDtype(LEVELS, ordered=True)
            column = pd.Series(values, dtype=ordered if dtype == "ordered" else dtype)
        known = column.dropna()
        mean = known.mean() if kind in ("int", "float", "nan", "bool", "decimal") else None
        agree(column, column.isna().sum(), column.nunique(), (known.min(), known.max()), mean)


@pytest.mark.parametrize("kind", DRAWS)
def test_polars_agrees(kind):
    pl = pytest.importorskip("polars")
    dtype = {
        "level": pl.Enum(LEVELS),
        "decimal": pl.Decimal(10, 2),
        "instant": pl.Datetime("ns", "Europe/Oslo"),
        "span": pl.Duration("ns"),
    }.get(kind)
    for values in samples(kind):
        column = pl.Series(values) if dtype is None else pl.Series(values).cast(dtype)
        mean = column.mean() if kind in ("int", "float", "nan", "bool", "decimal") else None
        ends = column.min(), column.max()
        agree(column, column.null_count(), column.drop_nulls().n_unique(), ends, mean)


def test_categories_are_shown_in_their_order():
    pd, pl, pa = (pytest.importorskip(name) for name in ("pandas", "polars", "pyarrow"))
    values = pd.Categorical(["mid", "high", "low", None, "mid"], LEVELS, ordered=True)
    enums = pl.Series(["mid", "high", "low", None, "mid"], dtype=pl.Enum(LEVELS))
    for column in (pd.Series(values), pd.Index(values), enums, pa.array(values)):
        (row,) = figures(column).values()
        assert (row["min"], row["max"], row["most frequent"]) == ("'low'", "'high'", "'mid' (2)")
        assert row["dtype"].endswith(": 'low' < 'mid' < 'high' < 'extreme'")


def test_printed_values_are_not_compared_as_text():
    pa = pytest.importorskip("pyarrow")

    def row(column):
        return [figures(column)["value"][title] for title in ("distinct", "min", "max", "mean")]

    assert row(pa.array([Decimal("9.5"), Decimal("10.5"), None])) == ["2", "9.5", "10.5", "10"]
    assert row(pa.array([20, 100, None], pa.duration("s"))) == ["2", "20", "100", ""]
    assert row(pa.array([dt.date(2024, 1, 2), None])) == ["1", "2024-01-02", "2024-01-02", ""]
    assert row(pa.array([b"x" * 2000 + bytes([i]) for i in range(3)]))[0] == "3"
    assert row(pa.array([[0] * 20 + [i] + [0] * 20 for i in range(3)])) == ["", "", "", ""]
    assert row(list(enum.IntEnum("Level", LEVELS))) == ["4", "", "", ""]


def test_texts_with_one_start_are_distinct():
    assert figures(["x" * 1100 + str(i) for i in range(50)])["value"]["distinct"] == "50"


@pytest.mark.parametrize("library", ["builtins", "numpy", "pandas", "polars", "pyarrow"])
def test_long_text_is_read_in_pieces(library):
    module = pytest.importorskip(library)
    make = getattr(
        module, {"builtins": "list", "pandas": "Series", "polars": "Series"}.get(library, "array")
    )
    column = make(["short"] * 100 + [f"{i:05}" * 1000 for i in range(6000)])
    tracemalloc.start()
    try:
        (row,) = figures(column).values()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert row["distinct"] == "6001"
    assert peak < 10 << 20


def test_too_much_text_is_sampled(monkeypatch):
    pa = pytest.importorskip("pyarrow")
    monkeypatch.setattr("probe.stats._SAMPLE_BYTES", 505_000)
    notes = look(pa.array(["x" * 5000] * 1000), stats=True)["notes"]
    assert "a sample: 100 of 1000 rows" in notes[0]
