"""Keep an agent's run out of IPython's records: `_`, `Out`, the history and the last error."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .agent_runs import keep_run

_ABSENT = object()


@contextlib.contextmanager
def unrecorded(shell: Any, code: str) -> Iterator[None]:
    """Cover one request that has `store_history` off, which alone spares only the inputs."""
    with contextlib.ExitStack() as undo:
        _keep_last_error(shell, undo)
        keep_run(shell, code, undo)  # it reads the outcome before that is put back
        _keep_results(shell, code, undo)
        _keep_underscores(shell, undo)
        _keep(undo, vars(shell.compile), "flags")  # a __future__ import would hold for later cells
        _leave_unnumbered(shell, undo)
        yield


def in_modes(state: dict[str, Any], order: dict[str, Any]) -> Any:
    """Return the context for an order's `scratch` or `trace`, which modes.py has installed."""
    return state["modes"](order["modes"]) if "modes" in order else contextlib.nullcontext()


def _keep_last_error(shell: Any, undo: contextlib.ExitStack) -> None:
    _keep(undo, vars(sys), "last_type", "last_value", "last_traceback", "last_exc")
    _keep(undo, vars(shell.InteractiveTB), "tb")  # %debug prefers it to sys.last_traceback
    _keep(undo, vars(shell.SyntaxTB), "last_syntax_error")
    _keep(undo, vars(shell), "_last_traceback", "_last_traceback_during_displayhook")
    for name in ("last_execution_succeeded", "last_execution_result"):
        undo.callback(setattr, shell, name, getattr(shell, name))
    if shell.call_pdb:  # nobody could answer the debugger's prompt
        shell.call_pdb = False
        undo.callback(setattr, shell, "call_pdb", True)


def _keep_results(shell: Any, code: str, undo: contextlib.ExitStack) -> None:
    hook = shell.displayhook

    def ends_in_semicolon() -> bool:
        """IPython would look at the newest cell in the history, which is the user's."""
        with contextlib.suppress(Exception):
            return ";" in code and bool(hook.semicolon_at_end_of_expression(code))
        return code.rstrip().endswith(";")

    _divert(undo, hook, "quiet", ends_in_semicolon)
    for name in ("check_for_underscore", "update_user_ns", "log_output"):
        _divert(undo, hook, name, _nothing)
    _divert(undo, shell.logger, "log", _nothing)
    # IPython 9 files printed text and displays under the next cell's count.
    _divert(undo, shell, "_tee", lambda *_, **__: contextlib.nullcontext())
    if getattr(shell.display_pub, "store_display_history", False):
        shell.display_pub.store_display_history = False
        undo.callback(setattr, shell.display_pub, "store_display_history", True)


def _keep_underscores(shell: Any, undo: contextlib.ExitStack) -> None:
    """After a `for _ in ...`, IPython would take the name for the user's and never update it."""
    hook, namespace, names = shell.displayhook, shell.user_ns, ("_", "__", "___")
    results = {name: getattr(hook, name, None) for name in names}

    def follow_subshells() -> None:
        for name, result in results.items():
            if getattr(hook, name, None) is not result:  # a user's cell ended meanwhile
                namespace[name] = getattr(hook, name)

    undo.callback(follow_subshells)
    _keep(undo, namespace, *names)


def _leave_unnumbered(shell: Any, undo: contextlib.ExitStack) -> None:
    """The count that IPython would show belongs to one of the user's cells."""
    hook, compiler = shell.displayhook, shell.compile
    publish, cache = getattr(shell.kernel, "_publish_execute_input", _nothing), compiler.cache
    numbers = getattr(compiler, "_filename_map", {})
    label = getattr(compiler, "format_code_name", _nothing)
    own_files: set[str] = set()

    def announce(code: str, parent: Any, _count: int) -> None:
        publish(code, parent, 0)
        # Code that takes the GIL at once would hold this back, and seem not to have started.
        with contextlib.suppress(Exception):
            sys.stdout.flush()

    def number_result() -> None:
        if getattr(hook, "msg", None):
            hook.msg["content"]["execution_count"] = 0

    def cache_unnumbered(transformed_code: str, number: int = 0, raw_code: Any = None) -> str:
        # A file is named after its code, so a cell with the same code has the same one.
        source = transformed_code if raw_code is None else raw_code
        file: str = compiler.get_code_name(source, transformed_code, number)
        with contextlib.ExitStack() as numbering:
            _keep(numbering, numbers, file)
            cache(transformed_code, number, raw_code)
        own_files.add(file)
        return file

    def name_file(file: str) -> Any:
        return ("Cell", "<agent>") if file in own_files else label(file)

    _divert(undo, shell.kernel, "_publish_execute_input", announce)
    _divert(undo, hook, "write_output_prompt", number_result)
    _divert(undo, compiler, "cache", cache_unnumbered)
    _divert(undo, compiler, "format_code_name", name_file)


def _nothing(*_: Any, **__: Any) -> None:
    pass


def _keep(undo: contextlib.ExitStack, entries: dict[str, Any], *names: str) -> None:
    """Put these entries back afterwards, or take them away if they are not there now."""
    before = [(name, entries.get(name, _ABSENT)) for name in names]

    def restore() -> None:
        for name, value in before:
            if value is _ABSENT:
                entries.pop(name, None)
            else:
                entries[name] = value

    undo.callback(restore)


def _divert(undo: contextlib.ExitStack, owner: Any, name: str, instead: Callable[..., Any]) -> None:
    """Replace a method for this thread only: a subshell may run a user's cell meanwhile."""
    original = getattr(owner, name, None)
    if original is None:
        return
    thread: int | None = threading.get_ident()
    previous = vars(owner).get(name)

    def diverted(*args: Any, **kwargs: Any) -> Any:
        return (instead if threading.get_ident() == thread else original)(*args, **kwargs)

    def restore() -> None:
        nonlocal thread
        thread = None  # the code may have wrapped the method, and so kept ours
        if vars(owner).get(name) is not diverted:
            return
        if previous is None:
            del vars(owner)[name]
        else:
            vars(owner)[name] = previous

    vars(owner)[name] = diverted
    undo.callback(restore)
