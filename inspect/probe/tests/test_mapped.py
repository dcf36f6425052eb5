"""Values on a mapped file. Reading one that has been cut short would kill this process."""

import mmap
import sys
import types
from contextlib import suppress

import pytest
from probe import mapped, regions
from probe.credentials import find_credentials
from probe.errors import ProbeError
from probe.ondemand.tracer import Tracer, tracing
from support import cells, listed, look, shown

np = pytest.importorskip("numpy")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others list no mapped files")
need = pytest.importorskip
ROWS = 3000


def numbers(path):
    np.arange(ROWS).tofile(path)
    return np.memmap(path, "int64", "r+")


def write_table(path, rows=ROWS, word="a text of some length"):
    pa = need("pyarrow")
    texts = [f"{word} {i}" for i in range(rows)]
    table = pa.table(
        {
            "n": range(rows),
            "gaps": [i if i % 3 else None for i in range(rows)],
            "text": texts,
            "view": pa.array(texts, pa.string_view()),
            "kind": pa.array(texts).dictionary_encode(),
            "lists": [[i] for i in range(rows)],
        }
    )
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write(table)


def arrow(path):
    write_table(path)
    pa = need("pyarrow")
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def polars(path):
    pl = need("polars")
    if not pl.__version__.startswith("1."):  # later ones read the file into memory
        return pl.from_arrow(arrow(path).select(["n", "gaps", "view"]), rechunk=False)
    texts = [f"a text of some length {i}" for i in range(ROWS)]
    gaps = [i if i % 3 else None for i in range(ROWS)]
    pl.DataFrame({"n": range(ROWS), "gaps": gaps, "view": texts}).write_ipc(path)
    return pl.read_ipc(path)


def on_arrow(path):
    return arrow(path).drop_columns("view").to_pandas(types_mapper=need("pandas").ArrowDtype)


def series(values, **more):
    return need("pandas").Series(values, copy=False, **more)


def saved_tensor(path):
    torch = need("torch")
    torch.save(torch.arange(ROWS), path)
    return torch.load(path, mmap=True)


MAKERS = {
    "memmap": numbers,
    "reversed": lambda path: numbers(path)[::-2],
    "strided": lambda path: np.lib.stride_tricks.sliding_window_view(numbers(path), 2),
    "memoryview": lambda path: np.asarray(memoryview(numbers(path))),
    "masked": lambda path: np.ma.array(np.ones(ROWS), mask=numbers(path).view(bool)[:ROWS]),
    "numpy on arrow": lambda path: arrow(path)["n"].chunk(0).to_numpy(),
    "arrow table": arrow,
    "arrow column": lambda path: arrow(path)["n"],
    "arrow text": lambda path: arrow(path)["text"].chunk(0),
    "arrow dictionary": lambda path: arrow(path)["kind"].chunk(0).take([2000, 1]),
    "arrow on numpy": lambda path: need("pyarrow").array(numbers(path)),
    "polars frame": polars,
    "polars column": lambda path: polars(path)["n"],
    "polars slice": lambda path: polars(path)[1001:2000],
    "polars text": lambda path: polars(path)["view"],
    "polars sum": lambda path: polars(path)["gaps"] + 1,
    "polars on numpy": lambda path: need("polars").Series(np.asarray(numbers(path))),
    "pandas on arrow": on_arrow,
    "pandas column": lambda path: on_arrow(path)["n"],
    "pandas text": lambda path: series(need("pandas").arrays.ArrowStringArray(arrow(path)["text"])),
    "pandas index": lambda path: need("pandas").Index(on_arrow(path)["n"].array, copy=False),
    "pandas on numpy": lambda path: series(numbers(path)),
    "pandas dates": lambda path: series(numbers(path).view("M8[ns]")),
    "pandas nullable": lambda path: series(
        need("pandas").arrays.IntegerArray(np.asarray(numbers(path)), np.zeros(ROWS, bool))
    ),
    "xarray": lambda path: need("xarray").DataArray(arrow(path)["n"].chunk(0).to_numpy()),
    "torch on numpy": lambda path: need("torch").from_numpy(numbers(path)),
    "torch load": saved_tensor,
}


class Holder:
    def __init__(self, data):
        self.data = data

    def __repr__(self):
        return f"Holder({self.data!r}, {self.data[:5]})"


def ask_everything(value):
    boxed = np.empty(1, object)
    boxed[0] = value
    for held in (
        value,
        [value],
        {"k": value},
        types.SimpleNamespace(a=value),
        Holder(value),
        boxed,
    ):
        listed(held)
        look(held)
        look(held, limit=2, stats=True)
        find_credentials(types.SimpleNamespace(user_ns={"secrets": held}, user_ns_hidden={}))
    for path in ("[0]", "[-1]", "[1:3]", "['n']", "['n'][0]", "['text'][0]", ".index", ".values"):
        with suppress(ProbeError):
            look(value, path, page=True)


@pytest.mark.parametrize("name", MAKERS)
def test_a_shortened_file_is_not_read(name, tmp_path):
    path = tmp_path / "data"
    value = MAKERS[name](path)
    assert cells(value, limit=1)
    path.write_bytes(b"")
    ask_everything(value)
    answer = look(value, page=True, stats=True)
    assert "page" not in answer
    assert "shrunk" in answer["notes"][0]
    assert "was not called" in look(Holder(value))["notes"][0]


@pytest.mark.parametrize("name", ["arrow table", "polars frame", "pandas on arrow"])
def test_offsets_from_another_file_are_not_followed(name, tmp_path):
    path = tmp_path / "data"
    value = MAKERS[name](path)
    path.write_bytes(b"\x7f" * 2 * path.stat().st_size)
    ask_everything(value)
    assert "rewritten" in look(value)["notes"][0]


def test_records_scalars_and_bare_maps(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    record = numbers(paths[0]).view([("a", "i8")])[2000]
    raw = numbers(paths[1])._mmap
    values = [record, Holder(raw), Holder(memoryview(raw))]
    with suppress(pytest.skip.Exception):
        values.append(arrow(paths[2])["text"][2000])
    for path in paths:
        path.write_bytes(b"")
    for value in values:
        assert shown(value).rstrip(">").endswith(" object")
        assert "2000" not in look(value)["value"]


def test_zeros_in_the_last_page_do_not_pass_for_data(tmp_path):
    value = np.lib.stride_tricks.as_strided(numbers(tmp_path / "data")[:50])
    (tmp_path / "data").write_bytes(b"x")
    assert "shrunk" in look(value)["notes"][0]


def test_a_replaced_file_is_still_read(tmp_path):
    value = numbers(tmp_path / "data")
    (tmp_path / "data").unlink()
    (tmp_path / "data").write_bytes(b"")
    assert cells(value, offset=ROWS - 1) == [[str(ROWS - 1)]]


def test_values_in_memory_are_read_beside_a_shortened_file(tmp_path):
    lost = numbers(tmp_path / "data")
    (tmp_path / "data").write_bytes(b"")
    shared = np.frombuffer(mmap.mmap(-1, 8), "int64")
    assert cells(shared) == [["0"]]
    for value in (need("pyarrow").array(["a"]), need("polars").Series(["a"]), series(["a"])):
        assert "['a']" in shown(value)
        assert cells(value) == [["'a'"]]
    assert "shrunk" in look(lost)["notes"][0]


def test_nothing_mapped_is_read_while_a_cell_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped, "_is_busy", lambda: True)
    assert "between cells" in look(numbers(tmp_path / "data"))["notes"][0]
    assert cells(np.ones(1)) == [["1.0"]]
    with pytest.raises(ProbeError, match=r"read: it is mapped .* Ask again between cells\.$"):
        look(numbers(tmp_path / "data"), "[5]")


def test_a_frame_in_memory_is_listed_again_without_reading_the_mappings(monkeypatch):
    reads = []
    monkeypatch.setattr(regions, "_read_regions", lambda: reads.append(1) or [])
    frame = need("pandas").DataFrame({"a": [1.0], "b": ["text"]})
    first = listed(frame)
    reads.clear()
    regions.forget()
    assert listed(frame) == first
    assert not reads


def test_a_trace_sees_a_file_that_the_line_before_mapped(tmp_path, monkeypatch):
    pa, resource = need("pyarrow"), need("resource")
    # However slow the machine, the list of mappings does not grow old by itself.
    monkeypatch.setattr(regions, "_FRESH_SECONDS", 1000)
    monkeypatch.setattr(resource, "getrusage", lambda _: types.SimpleNamespace(ru_nvcsw=0))
    code = "a = pa.array([1])\nv = pa.array(numbers(path))\npath.write_bytes(b'')\nheld = [v]"
    scope = {"pa": pa, "numbers": numbers, "path": tmp_path / "data"}
    tracer = Tracer(None, "traced")
    with tracing(
        lambda frame, *event: tracer.on_call(frame, *event) if frame.f_globals is scope else None
    ):
        exec(compile(code, "traced", "exec"), scope)
    regions.forget()
    (held,) = tracer.report()["steps"][-1]["changed"]
    assert held["preview"] == f"[<Int64Array {ROWS} int64 values>]"


def test_without_a_list_of_mappings_the_bytes_are_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(regions, "_read_regions", lambda: None)
    value = arrow(tmp_path / "data")["n"]
    assert cells(value, limit=1) == [["0"]]
    (tmp_path / "data").write_bytes(b"")
    ask_everything(value)
    assert "shrunk" in look(value)["notes"][0]
