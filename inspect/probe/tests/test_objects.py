"""Objects that are shown by what they store. Looking runs no code of theirs and fills no cache."""

import functools
import json
import pickle
from types import SimpleNamespace

import pytest
from probe.environment import imported_by_user
from probe.listing import list_variables
from support import assert_change_is_seen, cells, figures, look, shown, spy_class


def untouched(value):
    """Look in every way, and check that the value's whole state is as it was."""
    pickle.dumps(value)  # which itself may fill a cache
    before = pickle.dumps(value)
    shown(value), look(value), look(value, page=True), look(value, stats=True)
    assert pickle.dumps(value) == before


class Job:
    def __init__(self, **held):
        self.__dict__.update(held)


def test_any_object_shows_its_public_attributes():
    assert shown(Job(name="a", tries=2, _lock=1)) == "<Job name='a', tries=2>"
    assert shown([Job(x=Job(y=1))]) == "[<Job x=<Job object>>]"
    assert shown(Job(log=[0] * 500, note="x" * 500, n=1)) == (
        "<Job log=<list of 500 items>, note=<str of 500 characters>, n=1>"
    )
    assert look(Job(**{f"a{i}": i for i in range(40)}))["value"].endswith("a29=29, ...>")
    slotted = type("Slotted", (), {"__slots__": ("a", "unset")})()
    slotted.a = 1
    assert shown(slotted) == "<Slotted a=1>"
    assert shown(type("Secret", (Job,), {})(value="hunter2")) == "<Secret object>"
    calls = []
    spy = spy_class(Job, calls)(x=1)
    calls.clear()
    assert (shown(spy), look(Job(spy=spy))["value"]) == ("<Spy x=1>", "<Job spy=<Spy object>>")
    assert calls == []


def test_imports_are_told_from_definitions():
    names = {"js": json, "dumps": json.dumps, "encode": json.dumps, "mine": lambda: 1}
    rows = list_variables(names, {}, {})["rows"]
    assert {row[0]: row[4] for row in rows if row[4:]} == {"js": "json", "dumps": "json"}
    names.update(_ih=["def f():\n    from a.b import c"], pickle=pickle)
    shell = SimpleNamespace(user_ns=names, user_ns_hidden={"pickle": pickle})
    assert imported_by_user(shell) == {"json", "a.b"}


def test_pydantic():
    pydantic = pytest.importorskip("pydantic")

    class User(pydantic.BaseModel, extra="allow"):
        name: str
        pin: str = pydantic.Field("1234", repr=False)
        word: pydantic.SecretStr = pydantic.SecretStr("hunter2")

        @pydantic.computed_field
        @functools.cached_property
        def costly(self) -> int:
            return 1

    user = User(name="a", more=2)
    assert shown(user) == "User(name='a', word=<SecretStr object>, more=2)"
    assert look(user)["value"] == "User(name='a', word=SecretStr('**********'), more=2)"
    assert "costly" not in user.__dict__


def test_attrs():
    attrs = pytest.importorskip("attrs")
    calls = []

    @attrs.define
    class Point:
        x: int
        hidden: str = attrs.field(repr=False)
        masked: str = attrs.field(repr=calls.append)

    point = Point(1, "a", "b")
    assert (shown(point), look(point)["value"], calls) == ("Point(x=1)", "Point(x=1)", [])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dok", "lil"])
def test_sparse(form):
    sparse = pytest.importorskip("scipy.sparse")
    for make in (sparse.coo_matrix, sparse.coo_array):
        matrix = make([[0, 1.5, 0], [0, 0, 0], [2.5, 0, 5.0]]).asformat(form)
        assert shown(matrix) == "shape (3, 3) float64, 3 stored values"
        assert sorted(cells(matrix)) == [["0", "1", "1.5"], ["2", "0", "2.5"], ["2", "2", "5.0"]]
        assert cells(matrix, offset=2) == [["2", "2", "5.0"]]
        assert float(figures(matrix)["value"]["mean"]) == 3
        assert "leave out the zeros" in look(matrix, stats=True)["notes"][-1]
        untouched(matrix)


def test_sparse_without_rows(tmp_path):
    sparse, np = pytest.importorskip("scipy.sparse"), pytest.importorskip("numpy")
    assert shown(sparse.eye(3, format="dia")) == "shape (3, 3) float64, 1 diagonal"
    assert "blocks or diagonals" in look(sparse.eye(3, format="dia"))["notes"][0]
    matrix = sparse.eye(5000, format="csr")
    matrix.indptr.tofile(tmp_path / "starts")
    matrix.indptr = np.asarray(np.memmap(tmp_path / "starts", matrix.indptr.dtype, "r"))
    assert shown(matrix) == "shape (5000, 5000) float64"
    (tmp_path / "starts").write_bytes(b"")
    assert "has shrunk" in look(matrix)["notes"][0]


def test_geometries():
    shapely, geopandas = pytest.importorskip("shapely"), pytest.importorskip("geopandas")
    point = shapely.Point(10.123456789, 2)
    assert shown(point) == "POINT (10.123456789 2)"
    disc = shapely.Point(0, 0).buffer(1)
    assert shown(disc) == "<Polygon of 65 points within (-1, -1, 1, 1)>"
    assert shapely.from_wkt(look(disc)["value"]).equals_exact(disc, 1e-12)
    frame = geopandas.GeoDataFrame({"n": [1, 2]}, geometry=[point, None], crs=4326)
    assert look(frame)["dtypes"] == ["int64", "geometry[EPSG:4326]"]
    assert cells(frame) == [["1", "POINT (10.123456789 2)"], ["2", "None"]]
    assert shown(frame.geometry).startswith("2 geometry[EPSG:4326] values: [POINT (10.1")
    assert_change_is_seen(frame.geometry.copy(), lambda x: x.array.__setitem__(1, disc))


@pytest.mark.parametrize("name", ["Graph", "DiGraph", "MultiGraph", "MultiDiGraph"])
def test_graphs(name):
    networkx = pytest.importorskip("networkx")
    graph = getattr(networkx, name)()
    graph.add_edges_from([("a", "b"), ("b", "a"), (1000, int("1000")), ("b", "c", {"w": 2})])
    untouched(graph)
    assert shown(graph) == f"4 nodes, {graph.number_of_edges()} edges: 'a', 'b', 1000, 'c'"
    assert [[*row[:2], row[-1]] for row in cells(graph)] == [
        list(map(repr, edge)) for edge in graph.edges(data=True)
    ]
    calls = []
    view = networkx.subgraph_view(graph, filter_node=calls.append)
    graph.add_edge(spy_class(object, calls)(), "a")
    calls.clear()
    look(graph), look(view)
    assert (shown(view), calls) == ("view of a graph, not counted", [])


def test_regression():
    formulas, pd = pytest.importorskip("statsmodels.formula.api"), pytest.importorskip("pandas")
    fit = formulas.ols("y ~ x", pd.DataFrame({"x": [1, 2, 3, 5], "y": [2, 4, 7, 9]})).fit()
    cached = set(fit._results._cache)
    assert shown(fit) == "fitted OLS 'y ~ x', 4 observations, 2 parameters"
    page = look(fit, page=True)["page"]
    assert page["rows"] == [[repr(name), repr(x)] for name, x in fit.model.fit().params.items()]
    assert set(fit._results._cache) == cached
    errors, fit_quality = fit.bse, fit.rsquared
    assert cells(fit, columns=["bse"]) == [[repr(x)] for x in errors]
    assert f"rsquared={fit_quality}" in look(fit)["value"]


def test_group_bys():
    pd = pytest.importorskip("pandas")
    grouped = pd.DataFrame({"k": list("aab"), "x": [1, 2, 3]}).groupby("k")
    assert shown(grouped) == "by 'k', of <DataFrame 3 rows x 2 columns: k, x>"
    assert cells(grouped, limit=1) == [["'a'", "1"]]
    look(grouped)
    assert "ngroups" not in getattr(grouped._grouper, "_cache", {})
    assert grouped.ngroups == 2
    assert shown(grouped["x"]).startswith("2 groups by 'k', selecting 'x', of <Series 3 int64")
    polars = pytest.importorskip("polars")
    by_key = polars.DataFrame({"k": [1]}).group_by("k")
    assert shown(by_key) == "by 'k', of <DataFrame 1 row x 1 column: k>"


def test_fitted_attributes():
    preprocessing = pytest.importorskip("sklearn.preprocessing")
    scaler = preprocessing.StandardScaler()
    assert look(scaler)["value"] == "StandardScaler()"
    lines = look(scaler.fit([[1.0], [3.0]]))["value"].split("\n")
    assert {"fitted StandardScaler()", "mean_=shape (1,) float64: 2.0"} <= set(lines)
    untouched(scaler)


def test_text_that_a_repr_leaves_out_is_not_listed():
    class Login:
        def __init__(self):
            self.user, self.value, self.tries = "ana", "hunter2xyz", 2

        def __repr__(self):
            return f"Login({self.user}, ***)"

    assert shown(Login()) == "<Login user='ana', value=<str>, tries=2>"
