"""Text that is held under a name which may mark a credential. The caller judges, and hides it."""

from __future__ import annotations

import os
import re
from types import ModuleType
from typing import Any

from .kinds import kind_of
from .listing import names_in, value_in
from .static import (
    class_attribute,
    class_dict,
    class_module,
    head,
    instance_dict,
    slot_names,
    stored,
)

_TELLING = re.compile(
    r"(?i)(?:keys?|token|(?:api|access|auth|refresh|bearer)_?tokens|secrets?|pwd?s?|auth|pat"
    r"|pass(?:word|wd|phrase)?s?|cred(?:ential)?s?|cookies?)"
    r"(?:_?(?:value|str|string|prod|dev|test|old|new|v|b))?[\W\d_]*$"
)
_RESULT = re.compile(r"_+|_i*\d*|_[iod]h|In|Out|__\w+__")
_SHORTEST, _LONGEST = 6, 4096
_DEEPEST = 4
_WIDEST = 200
_LOOKS = 30_000
_MOST = 1000


def find_credentials(shell: Any) -> dict[str, Any]:
    """Return text with the names that lead to it, from the variables and the environment."""
    search = _Search()
    for name, text in head(dict.items(instance_dict(os.environ).get("_data", {})), 2000):
        if _TELLING.search(os.fsdecode(name)):
            search.visit(text, [os.fsdecode(name)], telling=True)
    namespace, hidden = shell.user_ns, shell.user_ns_hidden
    names = [name for name in names_in(namespace)[:50_000] if not _RESULT.fullmatch(name)]
    for telling in (True, False):  # the search may end early, so the likeliest come first
        for name in names:
            if _is_telling(name) == telling and search.looks > 0:
                search.share = _LOOKS // 20
                if value_in(hidden, name) is not value_in(namespace, name):
                    search.visit(value_in(namespace, name), [name], telling=telling)
    return {"found": search.found}


def _is_telling(name: str) -> bool:
    return _TELLING.search(name[-24:]) is not None


class _Search:
    def __init__(self) -> None:
        self.found: list[dict[str, Any]] = []
        self.looks = _LOOKS
        self.share = _LOOKS  # of the variable at hand

    def visit(self, value: Any, path: list[str], *, telling: bool) -> None:
        cls = type(value)
        if cls is str or cls is bytes:
            if telling and _SHORTEST <= len(value) <= _LONGEST and len(self.found) < _MOST:
                text = value if cls is str else value.decode("utf-8", "replace")
                self.found.append({"path": [name[-100:] for name in path], "text": text})
        elif cls is not int and cls is not float and len(path) < _DEEPEST and self.share > 0:
            members = _members(value, path, telling=telling)
            self.looks -= len(members)
            self.share -= len(members)
            for name, member in members:
                if type(name) is str:
                    self.visit(member, [*path, name], telling=telling or _is_telling(name))


def _members(value: Any, path: list[str], *, telling: bool) -> list[tuple[Any, Any]]:
    kind = kind_of(value)
    if kind.name == "dict":
        items = head(dict.items(value), _WIDEST)
        named = {key: item for key, item in items if type(key) is str}
        label = named.get("name", named.get("key"))
        if type(label) is str and "value" in named:
            return [(label, named["value"])]
        return items
    if kind.name in ("list", "tuple", "namedtuple"):
        items = kind.base.__getitem__(value, slice(20 if telling else 5))
        if kind.name == "namedtuple":
            return list(zip(class_attribute(type(value), "_fields"), items))
        is_login = kind.name == "tuple" and len(items) == 2 and "auth" in path[-1].lower()
        return [("", item) for item in items[is_login:]]
    if type(value) is ModuleType:  # as in openai.api_key or config.PASSWORD
        pairs = head(dict.items(instance_dict(value)), 1000) if len(path) == 1 else []
        return [(name, item) for name, item in pairs if type(item) is str]
    if kind.name == "class":
        return head(class_dict(value).items(), _WIDEST) if class_module(value) == "__main__" else []
    if kind.name in ("object", "dataclass", "namespace", "wrapper"):
        slots = [(name, stored(value, name)) for name in slot_names(value)[:_WIDEST]]
        return head(dict.items(instance_dict(value)), _WIDEST) + slots
    return []
