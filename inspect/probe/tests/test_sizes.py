import gc
import pickle
import random
import sys
import tracemalloc
from types import SimpleNamespace

import pytest
from probe.ondemand import sizes
from support import encoded, spy_class

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")

MB = 1_000_000


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(sizes, "_SECONDS", 60)
    monkeypatch.setattr(sizes, "_MOST_WORK", 5000)  # small values are then sampled too


def weigh(**values):
    answer = sizes.weigh_all([sizes.Holder(name, values, name) for name in values], {})
    encoded(answer)
    return {row["name"]: row for row in answer["sizes"]}


def words(n, distinct=None):
    draw = random.Random(1)
    made = [f"{i}" + "x" * draw.randrange(60) for i in range(distinct or n)]
    return pd.Series(draw.choices(made, k=n) if distinct else made, dtype=object)


def allocated():
    arrow = sys.modules.get("pyarrow")
    return tracemalloc.get_traced_memory()[0] + (arrow.total_allocated_bytes() if arrow else 0)


MAKERS = {
    "array": lambda: np.ones((500, 500)).T,
    "masked": lambda: np.ma.masked_less(np.ones(MB, "i1"), 0),
    "arrays of all sizes": lambda: [np.ones(10**6 if i == 777 else i % 50) for i in range(2000)],
    "many arrays": lambda: [np.ones(40) for _ in range(6000)],
    "rows of one array": lambda: list(np.ones((6000, 40))),
    "views that pin": lambda: [np.ones(100)[:1] for _ in range(8000)],
    "one array many times": lambda: [np.ones(100_000)] * 100_000,
    "numbers": lambda: pd.DataFrame({"a": np.arange(MB), "b": 1.5}),
    "unique text": lambda: words(20_000).to_frame(),
    "repeated text": lambda: words(50_000, 3000),
    "typed text": lambda: words(10_000).astype("string"),
    "categories": lambda: words(50_000, 500).astype("category"),
    "times and nulls": lambda: pd.Series(1, pd.date_range("2020", periods=50_000), dtype="Int64"),
    "dict of frames": lambda: {i: pd.DataFrame(np.ones((5000, 4))) for i in range(30)},
    "records": lambda: [{"a": i / 2, "b": str(i)} for i in range(8000)],
    "large dict": lambda: {str(i): i / 2 for i in range(10_000)},
    "nested": lambda: [[j / 2 for j in range(150)] for _ in range(150)],
    "object": lambda: SimpleNamespace(parts=(np.ones(MB), bytearray(MB))),
}


@pytest.mark.parametrize("name", MAKERS)
def test_within_a_tenth_of_what_was_allocated(name):
    words(5, 2).astype("string").astype("category"), np.ma.ones(1), pd.date_range("2020", "2021")
    gc.collect()
    tracemalloc.start()
    try:
        before = allocated()
        value = MAKERS[name]()
        gc.collect()
        truth = allocated() - before
    finally:
        tracemalloc.stop()
    row = weigh(v=value)["v"]
    print(f"{name}: {row['bytes'] / truth:.3f}")
    assert row["bytes"] == pytest.approx(truth, rel=0.1)
    assert not row["partial"]


def test_shared_data_counts_once():
    whole, text = np.ones(MB), words(100_000)
    rows = weigh(a_view=whole[:10], box=[whole], whole=whole, text=text, twin=text.copy())
    assert (rows["whole"]["bytes"] // MB, rows["whole"]["estimate"]) == (8, False)
    for name in ("a_view", "box"):
        assert rows[name]["bytes"] < 1000
        assert (rows[name]["sharedBytes"] // MB, rows[name]["sharedWith"]) == (8, ["whole"])
    assert rows["text"]["estimate"]
    assert rows["twin"]["bytes"] == pytest.approx(800_000, rel=0.1)


def test_a_view_that_pins():
    rows = weigh(v=np.ones(MB)[:10], head=pd.DataFrame(np.ones((MB, 1))).iloc[:10], all=np.ones(MB))
    found = {name: (row["viewBytes"], row["pinnedBytes"]) for name, row in rows.items()}
    assert found == {"v": (80, 8 * MB), "head": (80, 8 * MB), "all": (0, 0)}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mappings")
def test_a_mapped_file_is_neither_read_nor_counted(tmp_path):
    array = np.memmap(tmp_path / "a", "u1", "w+", shape=MB)
    (tmp_path / "a").write_bytes(b"")
    row = weigh(v=array)["v"]
    assert (row["bytes"] < 10_000, row["elsewhere"]) == (True, {"file": MB})


def test_no_code_of_the_user_runs():
    calls = []
    hook = {"__sizeof__": lambda _: calls.append("sizeof")}
    spies = [spy_class(base, calls, **hook)() for base in (object, list, dict, set, str, int)]
    spies.append(np.ones(MB).view(spy_class(np.ndarray, calls, **hook)))
    calls.clear()
    assert weigh(v=spies)["v"]["bytes"] // MB == 8
    assert calls == []


def test_depth_cycles_and_time(monkeypatch):
    chain = innermost = [np.ones(MB)]
    for _ in range(3000):
        chain = [chain]
    innermost.append(chain)
    assert weigh(v=chain)["v"]["bytes"] // MB == 8
    monkeypatch.setattr(sizes, "_SECONDS", -1)
    assert sizes.weigh_all([sizes.Holder("v", {"v": chain}, "v")], {})["unweighed"] == ["v"]


def test_arrow_and_polars():
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    pa.array(["a"])
    before = pa.total_allocated_bytes()
    table = pa.table({"a": range(50_000), "b": list(words(50_000))})
    truth = pa.total_allocated_bytes() - before
    frame = pl.DataFrame({"a": range(50_000), "b": list(words(50_000))})
    rows = weigh(table=table, table_head=table.slice(0, 5), frame=frame, frame2=frame.clone())
    assert rows["table"]["bytes"] == pytest.approx(truth, rel=0.1)
    exported = frame.to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size()
    assert rows["frame"]["bytes"] == pytest.approx(exported, rel=0.1)
    assert rows["table_head"]["bytes"] + rows["frame2"]["bytes"] < 10_000


def test_a_forest():
    forest = pytest.importorskip("sklearn.ensemble").RandomForestRegressor(3, random_state=0)
    forest.fit(np.arange(3000).reshape(-1, 1), np.arange(3000))
    rows = weigh(forest=forest, params=forest.estimators_)
    assert rows["forest"]["bytes"] == pytest.approx(len(pickle.dumps(forest)), rel=0.1)
    assert rows["params"]["sharedWith"] == ["forest"]
