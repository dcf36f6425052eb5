"""No __repr__ runs that may query, compute or consume."""

import collections
import dataclasses
import io
import ipaddress
import itertools
import logging
import re
import sqlite3
import string
import threading
import types
import urllib.parse

import pytest
from probe.reprs import error_line
from support import listed, look, shown

need = pytest.importorskip


class Holder:
    def __init__(self, held):
        self.title, self.held = "report", held

    def __repr__(self):
        return f"Holder({self.held!r})"


class Named:
    def __init__(self, held):
        self.held = held

    def __repr__(self):
        return "named"


def ask_everything(value):
    """Meet the value alone, and inside each kind of thing that can hold one."""
    record = dataclasses.make_dataclass("Record", ["held"])
    sublist = type("Rows", (list,), {"__repr__": lambda self: list.__repr__(self)})
    holders = [value, [value], {"k": value}, record(value), types.SimpleNamespace(a=value)]
    holders += [Holder(value), Holder({"deep": [Holder((value,))]}), sublist([value])]
    holders += [itertools.repeat(value), ValueError(value), Holder([0] * 10_001 + [value])]
    holders += [collections.defaultdict(list, a=value), collections.deque([value])]
    boxed = need("numpy").empty(1, object)
    boxed[0] = value
    frame = need("pandas").DataFrame({"cell": boxed}, dtype=object)
    for held in (*holders, boxed, frame, Holder(boxed), Holder(frame)):
        listed(held)
        look(held)
        look(held, limit=2, stats=True)
    assert error_line(KeyError(value), 100).startswith("KeyError: ")
    assert look(Holder(value))["value"].startswith("<Holder title='report', held=")


def columns(value):
    answer = look(value)
    assert "Run code" in answer["notes"][0]
    return dict(zip(answer["columns"], answer["dtypes"]))


def test_duckdb():
    con = need("duckdb").connect()
    con.execute("create table t as select range a, 'x' b from range(10000)")
    con.execute("begin; insert into t values (-1, 'new')")
    relation = con.sql("select *, a + 1 n from t")
    failing = con.sql("select b::int from t")
    con.execute("select * from t")
    for value in (relation, failing, con):
        ask_everything(value)
    assert shown(relation) == "lazy query, not computed, 3 columns: a, b, n"
    assert columns(relation) == {"'a'": "BIGINT", "'b'": "VARCHAR", "'n'": "BIGINT"}
    assert len(con.fetchall()) == 10_001
    con.execute("commit")
    assert con.execute("select b from t where a = -1").fetchone() == ("new",)
    con.close()
    assert shown(relation).startswith("lazy query")


def test_sqlalchemy():
    sa, orm = need("sqlalchemy"), need("sqlalchemy.orm")

    class User(orm.declarative_base()):
        __tablename__ = "users"
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.String)

        def __repr__(self):
            return f"User({self.name})"

    engine, statements = sa.create_engine("sqlite://"), []
    User.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add(user := User(name="Ada"))
        session.commit()  # which expires the user
        rows = session.execute(sa.text("select name from users")).all()
        result, query = session.execute(sa.text("select name from users")), session.query(User)
        sa.event.listen(engine, "before_cursor_execute", lambda *args: statements.append(args))
        for value in (user, result, result.scalars(), query, session, engine):
            ask_everything(value)
        assert columns(query) == {"'id'": "Integer", "'name'": "String"}
        assert shown(result) == "rows not read, 1 column: name"
        assert look(rows)["value"] == "[('Ada',)]"
        assert look(User.__table__)["value"] == repr(User.__table__)
        assert statements == []
        assert result.all() == rows
        assert user.name == "Ada"
        assert "name='Ada'" in look(user)["value"]
    engine.dispose()


def test_django():
    django = need("django")
    from django.conf import settings

    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(DEBUG=True, DATABASES={"default": sqlite})
    django.setup()
    from django.core.paginator import Paginator
    from django.db import connection, models
    from django.utils.functional import SimpleLazyObject

    class Book(models.Model):
        title = models.TextField()

        class Meta:
            app_label = "shop"

        def __str__(self):
            return self.title

    with connection.schema_editor() as editor:
        editor.create_model(Book)
    Book.objects.create(title="Emma")
    books, deferred = Book.objects.order_by("id"), Book.objects.defer("title").get()
    values = [books, deferred, Book.objects.raw("select * from shop_book"), Book.objects]
    values += [Paginator(books, 1).page(1), SimpleLazyObject(Book.objects.count)]
    before = len(connection.queries)
    for value in values:
        ask_everything(value)
    assert columns(books) == {"'id'": type(Book._meta.pk).__name__, "'title'": "TextField"}
    assert "columns" not in look(books.values("title"))
    assert len(connection.queries) == before
    list(books)
    assert shown(books) == "query of Book with 1 row fetched"
    connection.close()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_ibis(monkeypatch):
    ibis = need("ibis")
    monkeypatch.setattr(ibis.options, "interactive", True)
    backend = ibis.duckdb.connect()
    backend.raw_sql("create table t as select 1::bigint a, 'x' b")
    table, runs = backend.table("t"), []
    monkeypatch.setattr(type(backend), "_run_pre_execute_hooks", lambda *_: runs.append(1))
    for value in (table, table.a, table.a.sum(), backend):
        ask_everything(value)
    assert columns(table.filter(table.a > 0)) == {"'a'": "int64", "'b'": "string"}
    assert shown(table.a) == "lazy int64 expression, not computed"
    assert runs == []
    repr(table)
    assert runs


def test_dask():
    dask, frames, arrays = need("dask"), need("dask.dataframe"), need("dask.array")
    frame = frames.from_pandas(need("pandas").DataFrame({"a": [1.5]}), 1)
    array, runs = arrays.ones((4, 2), chunks=2), []
    with dask.config.set(scheduler=lambda *args, **_: runs.append(args)):
        for value in (frame, frame.a, frame.a.sum(), array, dask.delayed(runs.append)(1)):
            ask_everything(value)
    assert columns(frame[frame.a > 0]) == {"'a'": "float64"}
    assert shown(array) == "lazy shape (4, 2) float64, not computed"
    assert runs == []


def test_polars():
    pl, calls = need("polars"), []
    frame = pl.LazyFrame({"a": [1]}).select(pl.col("a").map_batches(lambda x: calls.append(1) or x))
    ask_everything(frame)
    assert calls == []
    eager = Holder(pl.DataFrame({"a": [1]}))
    for plain in (eager, pl.col("a") + 1, pl.Datetime("ms")):
        assert look(plain)["value"] == repr(plain)


def test_h5py():
    h5py, reads = need("h5py"), []

    class File(io.BytesIO):
        def readinto(self, buffer):
            reads.append(1)
            return super().readinto(buffer)

    class Sample(Holder):
        def __repr__(self):
            return str(self.held[:])

    with h5py.File(store := File(), "w") as file:
        file["heat"] = [1.5] * 100_000
    with h5py.File(store) as file:
        data = file["heat"]
        reads.clear()
        ask_everything(data)
        ask_everything(file)
        assert look(data)["value"] == "<Dataset '/heat' on disk, shape (100000,) float64>"
        assert "1.5" not in look(Sample(data))["value"]
        assert reads == []
    assert look(data)["value"] == "<Dataset object>"


def test_a_connection_that_the_code_names():
    connection, statements = sqlite3.connect(":memory:"), []
    connection.set_trace_callback(statements.append)
    scope = {"__name__": "__main__", "db": connection}
    exec(
        """
def total(): return db.execute("select 1").fetchone()
class ByGlobal:
    size = property(lambda self: total())
    def __repr__(self): return f"{[self.size for _ in 'a']}"
class ByClass:
    source = db
    def __repr__(self): return str(self.source.execute("select 1"))
""",
        scope,
    )
    by_closure = type("C", (), {"__repr__": lambda _: str(connection.execute("select 1"))})
    for value in (
        scope["ByGlobal"](),
        scope["ByClass"](),
        by_closure(),
        Named(connection.cursor()),
    ):
        assert "which is a connection" in look(value)["notes"][0]
    assert statements == []
    connection.close()


def test_streams_are_not_consumed():
    class Peek(Holder):
        def __repr__(self):
            return str([*self.held])

    class Countdown:
        left = 2

        def __iter__(self):
            return self

        def __next__(self):
            self.left -= 1
            if self.left < 0:
                raise StopIteration
            return self.left

        def __repr__(self):
            return str(list(self))

    for stream in ((x for x in "ab"), iter("ab"), io.StringIO("a\nb"), Countdown()):
        look(stream)
        assert "is a stream" in look(Peek(stream))["notes"][0]
        assert len(list(stream)) == 2


def test_an_unknown_native_type():
    assert "native type" in look(Named(need("msgpack").Packer()))["notes"][0]


def test_plain_objects_keep_their_repr():
    np, pd = need("numpy"), need("pandas")
    values = [re.match("a", "a"), itertools.count(), ipaddress.ip_address("::1"), threading.Lock()]
    values += [logging.getLogger("a"), urllib.parse.urlparse("a"), threading.current_thread()]
    values += [
        np.random.default_rng(),
        np.add,
        np.poly1d([1, 2]),
        pd.offsets.Day(),
        memoryview(b""),
    ]
    values += [pd.CategoricalDtype(["a"]), pd.Categorical(["a"]), pd.array([1]), list[int]]
    held = [*values, io.StringIO(), string.Template(""), np.ones(2), pd.DataFrame({"a": ["x"]})]
    held += [(x for x in ""), len, Named, re, lambda: 0, collections.OrderedDict(a=1), {}.keys()]
    for value in (*values, *map(Named, held), Holder(Holder([1.5])), Named(list(range(10**6)))):
        answer = look(value)
        assert (answer["value"], answer.get("notes")) == (repr(value), None)


def test_library_objects_keep_their_repr():
    figure = need("matplotlib.figure").Figure()
    model = need("sklearn.tree").DecisionTreeRegressor().fit([[0]], [0])
    record = need("pydantic").create_model("Record", a=(int, 1))()
    values = [figure, figure.subplots(), record, Named(model)]
    values += [need("pyarrow").schema({"a": "int8"}), need("PIL.Image").new("L", (1, 1))]
    values += [need("plotly.graph_objects").Bar(y=[1]), need("ipywidgets").IntSlider()]
    for value in values:
        assert look(value)["value"] == repr(value)
