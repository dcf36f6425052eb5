"""The search for text under telling names."""

import collections
import types

from probe.credentials import find_credentials
from support import spy_class


def found(**namespace):
    shell = types.SimpleNamespace(user_ns=namespace, user_ns_hidden={})
    return {x["text"]: x["path"] for x in find_credentials(shell)["found"] if "kt-" in x["text"]}


def test_text_is_found_by_the_names_that_lead_to_it(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "kt-environment")
    module = types.ModuleType("openai")
    module.api_key = "kt-module"
    assert found(
        password=b"kt-bytes",
        city="kt-ordinary",
        cfg={"db": {"host": "kt-host", "secret": ["kt-nested"]}},
        session=types.SimpleNamespace(auth=("kt-user", "kt-attribute")),
        login=collections.namedtuple("Login", "user pwd")("kt-user", "kt-field"),
        env=[{"name": "API_KEY", "value": "kt-beside"}],
        openai=module,
    ) == {
        "kt-environment": ["DB_PASSWORD"],
        "kt-bytes": ["password"],
        "kt-nested": ["cfg", "db", "secret", ""],
        "kt-attribute": ["session", "auth", ""],
        "kt-field": ["login", "pwd"],
        "kt-beside": ["env", "", "API_KEY"],
        "kt-module": ["openai", "api_key"],
    }


def test_the_search_runs_no_user_code_and_is_bounded():
    calls = []
    spies = {f"secret{i}": spy_class(x, calls)() for i, x in enumerate((object, dict, list, str))}
    wide = {str(i): i for i in range(200)}
    deep = dict.fromkeys(wide, dict.fromkeys(wide, wide))
    calls.clear()
    assert found(**spies, deep=deep, last={"password": "kt-last"}) == {
        "kt-last": ["last", "password"]
    }
    assert calls == []
