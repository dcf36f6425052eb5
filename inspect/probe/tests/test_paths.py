import ast
import collections
import functools
import random
import threading
import types
import warnings
import weakref

import pytest
from probe.errors import ProbeError
from probe.listing import list_variables
from probe.paths import parse
from probe.value import inspect_value
from support import look, refusal


class Model:
    kind = "linear"

    def __init__(self):
        self.layers = [types.SimpleNamespace(size=3), {"lr": 0.1, (1, "a"): 2, None: 4}]

    @functools.cached_property
    def cached(self):
        return 1

    @classmethod
    def load(cls, path):
        """Read a model."""


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".layers[0].size", "3"),
        ('.layers[-1]["lr"]', "0.1"),
        (" . layers [ 1 ] [ 1, 'a' ] ", "2"),
        (".layers[1][(1, 'a')]", "2"),
        (".layers[1][None]", "4"),
        (".kind[1:3]", "'in'"),
        (".kind[::-1]", "'raenil'"),
        (".load", "<bound method Model.load>"),
    ],
)
def test_steps(path, expected):
    assert look(Model(), path)["value"] == expected


@pytest.mark.parametrize(
    "path",
    [
        "()",
        ".load()",
        "+1",
        "[0]*2",
        "[x]",
        "[1+1]",
        "[f'{1}']",
        "[",
        ".",
        "[]",
        "['a]",
        ";v",
        "[0x]",
        "[::0]",
        "['a':]",
        "[" + "(" * 900,
        ".a" * 600,
        "[b'€']",
        "\x00",
        " if v else v",
    ],
    ids=lambda path: ascii(path[:12]),
)
def test_anything_but_a_path_is_refused(path):
    assert refusal([1], path).code == "INVALID_INPUT"


def test_every_literal_reads_back():
    rng = random.Random(3)
    for _ in range(500):
        text = "".join(rng.choices("a'\"\\\n\x00]é😀\ud83d", k=rng.randrange(6)))
        number = rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30)
        for key in text, rng.randbytes(3), number, rng.randrange(-999, 999), (text, (1,), ()):
            assert parse(f"données[{key!r}]")[1][0].key == key


def test_noise_never_escapes_as_another_error():
    rng = random.Random(4)
    codes = set()
    for _ in range(3000):
        path = "".join(rng.choices([*"v.[]():,-01e'\"\\ ", "[0]", "['a']"], k=rng.randrange(8)))
        try:
            look([{"a": "text"}], path)
        except ProbeError as error:
            codes.add(error.code)
    assert codes == {"INVALID_INPUT", "NOT_FOUND"}


PIECES = [
    *"[](),:.-+_ \t\n'\"\\01éﬁbr",
    *[
        "['",
        "']",
        "[0]",
        "[1:",
        ".a",
        "None",
        "True",
        "0x1f",
        "1e3",
        "07",
        "\\x41",
        "\\101",
        "\\u00e9",
    ],
    *["\\N{DASH}", "\\N{BULLET}", "\\\n", "\\777", "[b'", "[r'", "[rb'", "[u'", "[(", ")]"],
]


def as_python_reads(node):
    if isinstance(node, ast.Name):
        return [node.id]
    if isinstance(node, ast.Attribute):
        return [*as_python_reads(node.value), (True, node.attr)]
    return [*as_python_reads(node.value), (False, key_of(node.slice))]


def key_of(node):
    if isinstance(node, ast.Slice):
        return slice(*(x and key_of(x) for x in (node.lower, node.upper, node.step)))
    if isinstance(node, ast.Tuple):
        return tuple(map(key_of, node.elts))
    return ast.literal_eval(node)


def test_a_path_means_what_it_means_to_python(seed=5, count=20_000):
    rng = random.Random(seed)
    compared = 0
    for _ in range(count):
        start, end = rng.choice([("v", ""), ("v[", "]"), ("v['", "']"), ("v[b'", "']")])
        path = start + "".join(rng.choices(PIECES, k=rng.randrange(6))) + end
        try:
            name, steps = parse(path)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(path, mode="eval").body
        except (ProbeError, SyntaxError):
            continue
        assert repr([name, *(step[:2] for step in steps)]) == repr(as_python_reads(tree)), path
        compared += 1
    assert compared > count / 10


def test_a_defaultdict_gains_no_key():
    value = collections.defaultdict(list)
    assert refusal(value, '["new"]').code == "NOT_FOUND"
    assert not value


def test_a_cached_property_is_read_only_once_it_is_cached():
    model = Model()
    assert refusal(model, ".cached").code == "UNSUPPORTED"
    assert "cached" not in vars(model)
    assert str(model.cached) == look(model, ".cached")["value"]


def test_near_matches():
    with pytest.raises(ProbeError) as caught:
        inspect_value([{"model": 1, 5: 5}], {"name": "modle"}, {})
    expected = "Variable 'modle' not found in kernel namespace. Did you mean model?"
    assert (caught.value.code, caught.value.message) == ("NOT_FOUND", expected)
    assert "layers?" in refusal(Model(), ".layer").message
    assert "'rate'?" in refusal({"rate": 1}, "['rates']").message
    assert refusal([1], "[1]").message == "v has 1 item, so none at 1."


def test_scopes_are_searched_in_order():
    scopes = [{"a": None}, {"a": 2, "b": 3}]
    assert [inspect_value(scopes, {"name": n}, {})["value"] for n in "ab"] == ["None", "3"]


def test_a_wrapper_is_not_said_to_lack_what_it_forwards():
    class Results:
        def __init__(self):
            self.params = [1.5]

    class Wrapper:  # as statsmodels has it
        def __init__(self):
            self._results = Results()

        def __getattribute__(self, name):
            raise AssertionError(name)

    error = refusal(Wrapper(), ".params")
    assert error.code == "UNSUPPORTED"
    assert "would run its __getattribute__" in error.message
    assert "v._results.params" in error.message
    assert look(Wrapper(), "._results.params")["value"] == "[1.5]"

    lazy, results = types.ModuleType("lazy"), Results()
    lazy.__getattr__ = lambda name: 1
    for value in (lazy, weakref.proxy(results), threading.local()):
        assert "would run its __getattr" in refusal(value, ".params").message
    for value in (results, [], types.ModuleType("plain"), Results):
        assert "has no attribute" in refusal(value, ".other").message


def test_a_filter_finds_private_names():
    namespace = {"_tmp": 3, "tmp": 4, "_i1": "", "_12": 0, "__name__": "", "_": 1, "exit": 2}

    def names(pattern):
        return [row[0] for row in list_variables(namespace, {"_": 1}, {"filter": pattern})["rows"]]

    assert names("") == ["tmp"]
    assert names("_tmp") == names("_") == names("_*") == ["_tmp"]
    assert names("tmp") == ["_tmp", "tmp"]
    assert names("exit") == ["exit"]
