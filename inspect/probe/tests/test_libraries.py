"""Polars, Arrow, xarray and scikit-learn."""

import datetime as dt
import subprocess
import sys
from operator import setitem
from pathlib import Path

import pytest
from support import assert_change_is_seen, cells, figures, look, shown, spy_class

DATA = {"n": [1.5, None, float("nan")], "s": ["x", "x", None], "day": [dt.date(2024, 1, 2)] * 3}
ROWS = [["1.5", "'x'", "2024-01-02"], ["None", "'x'", "2024-01-02"], ["nan", "None", "2024-01-02"]]


@pytest.mark.parametrize(("library", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_table(library, maker):
    table = getattr(pytest.importorskip(library), maker)(DATA)
    assert shown(table) == "3 rows x 3 columns: n, s, day"
    assert shown(table["s"]).endswith("values: ['x', 'x', None]")
    assert look(table)["shape"] == [3, 3]
    assert cells(table) == ROWS
    assert cells(table, offset=2, columns=["s"]) == [["None"]]
    assert look(table, "['s'][0]")["value"] == "'x'"
    assert figures(table)["n"]["nulls"] == "1"  # neither library takes NaN for null
    assert figures(table)["s"]["most frequent"] == "'x' (2)"


def test_polars_runs_no_user_code():
    pl = pytest.importorskip("polars")
    calls = []
    lazy = pl.LazyFrame(DATA).select(pl.col("n").map_batches(lambda x: calls.append("query") or x))
    objects = pl.Series("o", [spy_class(object, calls)()], dtype=pl.Object)
    frame = spy_class(pl.DataFrame, calls)({"a": [1]})
    calls.clear()
    assert shown(lazy) == "lazy query, not computed"
    assert "never computed" in look(lazy, page=True, stats=True)["notes"][0]
    assert shown(objects) == "1 Object value"
    assert cells(objects) == [["<Spy object>"]]
    assert shown(frame) == "1 row x 1 column: a"
    assert cells(frame) == [["1"]]
    assert calls == []


def test_polars_changes_are_seen():
    pl = pytest.importorskip("polars")
    assert_change_is_seen(pl.DataFrame(DATA), lambda frame: setitem(frame, (1, "n"), 2.0))
    assert_change_is_seen(pl.Series(range(10_000)), lambda series: setitem(series, 9999, 0))


def test_xarray(tmp_path):
    xr = pytest.importorskip("xarray")
    data = xr.Dataset({"heat": (("x", "y"), [[1.0, 2.0]])}, coords={"y": [5, 6]})
    assert shown(data) == "(x: 1, y: 2) 1 variable: heat"
    assert shown(data.heat) == "'heat' (x: 1, y: 2) float64"
    assert cells(data, "['heat']") == [["1.0", "2.0"]]
    assert cells(data, ".y") == [["5"], ["6"]]
    assert_change_is_seen(data, lambda d: setitem(d.heat.values, (0, 0), 9))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_xarray_data_on_disk_stays_there(tmp_path):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("scipy")
    xr.Dataset({"heat": ("x", [1.0, 2.0])}).to_netcdf(tmp_path / "a.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "a.nc", engine="scipy") as data:
        assert shown(data.heat) == "'heat' (x: 2) float64"
        assert "never loaded" in look(data, ".heat", stats=True)["notes"][0]
        assert not data.heat.variable._in_memory


def test_estimators():
    linear = pytest.importorskip("sklearn.linear_model")
    pipeline = pytest.importorskip("sklearn.pipeline")
    model = linear.Ridge(alpha=2.0)
    assert shown(model) == "Ridge(alpha=2.0)"
    assert_change_is_seen(model, lambda m: m.fit([[0], [1]], [0, 1]))
    assert shown(model) == "fitted Ridge(alpha=2.0)"
    assert look(pipeline.make_pipeline(model), "['ridge'].coef_")["shape"] == [1]


@pytest.mark.parametrize(
    ("library", "value"),
    [
        ("json", "[1]"),
        ("numpy", "lib.ones((2, 2))"),
        ("pandas", "lib.DataFrame({'a': ['x'], 'b': lib.to_datetime(['2024-01-02'])})"),
        ("polars", "lib.DataFrame({'a': [1], 'b': ['x']})"),
        ("pyarrow", "lib.table({'a': lib.nulls(1, lib.timestamp('ns')), 'b': lib.nulls(1)})"),
    ],
)
def test_looking_imports_no_library(library, value):
    pytest.importorskip(library)
    script = f"""
import sys, {library} as lib
v = {value}
before = set(sys.modules)
from probe.listing import list_variables
from probe.value import inspect_value
list_variables(dict(v=v), dict(), dict())
assert inspect_value([dict(v=v)], dict(name="v", page=True, stats=True), dict())["page"]["rows"]
for name in set(sys.modules) - before:
    assert "site-packages" not in (getattr(sys.modules[name], "__file__", None) or ""), name
"""
    subprocess.run([sys.executable, "-B", "-c", script], cwd=Path(__file__).parents[2], check=True)
