"""Load the probe into a kernel without touching sys.modules or the user's namespace.

This file is executed on its own, so it imports no sibling. Clients of different versions
meet in `state_of`, `serve` and `begin`: their shapes must stay as they are.
"""

from __future__ import annotations

import builtins
import contextlib
import json
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

NAME = "kerneltap"
STATE_ATTRIBUTE = "_kerneltap"
MAX_VERSIONS = 3


class Package:
    """Modules made from source text, whose relative imports reach only each other."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources
        self.root = ModuleType(NAME)
        self.builtins = {**vars(builtins), "__import__": self._import}

    def load(self, name: str) -> Any:
        """Return a module, running its source the first time."""
        if name not in vars(self.root):
            code = compile(self.sources[name], f"<{NAME}/{name}>", "exec", dont_inherit=True)
            # dataclasses looks a class's module up in sys.modules, so borrow a name that is there.
            module = ModuleType("builtins")
            vars(module)["__builtins__"] = self.builtins
            setattr(self.root, name, module)
            try:
                exec(code, vars(module))
            except BaseException:
                delattr(self.root, name)
                raise
        return vars(self.root)[name]

    def _import(
        self,
        name: str,
        scope: Any = None,
        local: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        if level == 0:
            return builtins.__import__(name, scope, local, fromlist)
        if name:
            return self.load(name)
        for member in fromlist:
            self.load(member)
        return self.root


def unpatched(module: str, name: str) -> Any:
    """Return a function of `_thread` or `time` as it was before gevent or eventlet replaced it."""
    saved = getattr(sys.modules.get("gevent.monkey"), "saved", {}).get(module, {})
    original = sys.modules.get(f"__original_module_{module}") or sys.modules[module]  # eventlet's
    return saved.get(name) or getattr(original, name)


class _SystemThread:
    """What the probe needs of a Thread, where that class would start a greenlet."""

    def __init__(self, target: Callable[[], None]) -> None:
        self.ident: int | None = None
        self._target: Callable[[], None] | None = target

    def start(self) -> None:
        self.ident = unpatched("_thread", "start_new_thread")(self._run, ())

    def is_alive(self) -> bool:
        return self._target is not None

    def _run(self) -> None:
        self.ident = unpatched("_thread", "get_ident")()
        try:
            if self._target is not None:
                self._target()
        finally:
            self._target = None


def daemon(target: Callable[[], None]) -> threading.Thread | _SystemThread:
    """Return a thread to start. A greenlet would run on the control thread, and could hold it."""
    if unpatched("_thread", "get_ident") is not threading.get_ident:
        return _SystemThread(target)
    thread = threading.Thread(target=target, name=NAME, daemon=True)
    vars(thread)["pydev_do_not_trace"] = True  # keep going at the debugger's breakpoints
    return thread


def state_of(shell: Any) -> dict[str, Any]:
    """Return all that the probe keeps in this kernel."""
    state: dict[str, Any] = vars(shell).setdefault(STATE_ATTRIBUTE, {"versions": {}, "overdue": []})
    return state


def leave(shell: Any) -> None:
    """Drop the probe's state and undo its patches."""
    state = vars(shell).pop(STATE_ATTRIBUTE, {})
    for patch in (state.get("hook"), state.get("guard")):
        if patch is not None:
            patch.retire()


def notebook_of(shell: Any) -> dict[str, str]:
    """Return the path that VS Code's start-up code gave the kernel."""
    path = dict.get(shell.user_ns, "__vsc_ipynb_file__")
    return {"path": path[:4096] if type(path) is str else ""}


def name_notebook(shell: Any) -> str:
    """Encode `notebook_of` as an answer, for a kernel in which nothing may stay."""
    return json.dumps({"result": notebook_of(shell)})


def failure(code: str, message: str = "") -> str:
    """Encode an answer that has no result."""
    return json.dumps({"code": code, "message": message})


def serve(shell: Any, state: dict[str, Any], call: dict[str, Any], header: dict[str, Any]) -> str:
    """Answer a call with the caller's own version of the probe. The answer is JSON text."""
    try:
        versions = state["versions"]
        operations = versions.get(call["version"])
        if operations is None:
            if not call.get("sources"):
                return failure("UNLOADED")
            operations = versions[call["version"]] = Package(call["sources"]).load("operations")
            for old in list(versions)[:-MAX_VERSIONS]:
                versions.pop(old, None)
        return str(operations.answer(shell, state, call, header))
    except BaseException as error:
        return _internal(error)


def begin(
    shell: Any, state: dict[str, Any], call: dict[str, Any], header: dict[str, Any]
) -> str | Callable[[], str]:
    """Like `serve`, but never waits: return the answer, or else a function that waits for it."""
    try:
        start = getattr(state["versions"].get(call["version"]), "begin", None)
        if start is None:  # loading takes too long to do here, and a version need not have one
            return lambda: serve(shell, state, call, header)
        begun = start(shell, state, call, header)
        return begun if isinstance(begun, str) else lambda: _finish(begun)
    except BaseException as error:
        return _internal(error)


def _finish(wait: Callable[[], str]) -> str:
    try:
        return wait()
    except BaseException as error:
        return _internal(error)


def _internal(error: BaseException) -> str:
    return failure("INTERNAL", f"{type(error).__name__}: {error}")


def enter(module: str, source: str, call: str) -> None:
    """Run the `main` of live.py or idle.py.

    Nothing may escape: IPython would broadcast the error and overwrite sys.last_value.
    """
    with contextlib.suppress(BaseException):
        package = Package({module: source})
        this = vars(package.root)["boot"] = ModuleType("boot")
        vars(this).update(globals())
        package.load(module).main(sys.modules["IPython"].get_ipython(), json.loads(call))
