import json
import linecache

import pytest
from support import look

SOURCES = [
    "@keep\ndef f(\n    a,\n):\n    # why\n\n    return [\n        a,\n    ]",
    'def f():\n    return """\nselect 1\n\nfrom t\n"""',
    "def f():\n    def inner():\n        pass\n# a note\n    return inner",
    'def f():\n    """Only a\n    docstring."""',
    "f = lambda x: x",
]


@pytest.mark.parametrize("text", SOURCES)
def test_a_cells_function_has_its_source(text, monkeypatch):
    cell = f"keep = lambda f: f\n{text}\n\n# next\nafter = 1\n"
    monkeypatch.setitem(linecache.cache, "<c>", (len(cell), None, cell.splitlines(True), "<c>"))
    namespace = {"__name__": "__main__"}
    exec(compile(cell, "<c>", "exec"), namespace)
    assert look(namespace["f"])["source"] == text


def test_a_librarys_function_has_none():
    assert "source" not in look(json.dumps)
