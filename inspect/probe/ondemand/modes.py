"""`scratch` and `trace`, for code that the guard runs in the kernel itself."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..agent_runs import agent_runs
from ..boot import state_of
from ..guard import post_guard
from ..listing import names_in
from ..traces import _divert
from .tracer import Tracer, tracing

_PAYLOAD_SOURCE = "kerneltap.modes"
_MOST_LEFT_NAMES = 20


def install(shell: Any) -> dict[str, Any]:
    """Let the guard apply an order's modes. An older client's guard would ignore them."""
    state = state_of(shell)
    guard = state.get("guard")
    if guard and not getattr(guard, "applies_modes", False):
        guard.retire()
        post_guard(shell, state, {"leave": guard.takes_probe_along})
    state["modes"] = partial(_applied, shell)
    return {}


class _WithNamespace:
    """Stands for the shell in one of its own methods, with other variables."""

    def __init__(self, shell: Any, namespace: dict[str, Any]) -> None:
        vars(self).update(_shell=shell, user_ns=namespace, user_global_ns=namespace)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shell, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._shell, name, value)


@contextlib.contextmanager
def _applied(shell: Any, modes: dict[str, Any]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if modes.get("scratch"):
            _use_scratch(shell, modes["mark"], undo)
        _report(shell, modes, undo)
        yield


def _use_scratch(shell: Any, mark: str, undo: contextlib.ExitStack) -> None:
    """Bind names in a second namespace. Restoring the user's would undo what their threads bind."""
    stand_in = _WithNamespace(shell, dict(shell.user_ns))
    for method in ("run_code", "run_cell_magic"):
        _divert(undo, shell, method, partial(getattr(type(shell), method), stand_in))
    for run in list(agent_runs(shell))[-1:]:
        run["code"] = mark + run["code"]
    announce: Any = getattr(shell.kernel, "_publish_execute_input", None)
    _divert(
        undo,
        shell.kernel,
        "_publish_execute_input",
        lambda code, *rest: announce(mark + code, *rest),
    )


def _report(shell: Any, modes: dict[str, Any], undo: contextlib.ExitStack) -> None:
    """Put the trace, and the names that escaped the scratch namespace, in the reply."""
    run_nodes, nested = shell.run_ast_nodes, False

    async def run(nodes: Any, file: str, *rest: Any, **options: Any) -> Any:
        nonlocal nested
        if nested:  # a magic such as %%capture runs a cell of its own
            return await run_nodes(nodes, file, *rest, **options)
        nested, tracer = True, Tracer(shell, file)
        before = set(names_in(shell.user_ns))
        try:
            with tracing(tracer.on_call) if modes.get("trace") else contextlib.nullcontext():
                return await run_nodes(nodes, file, *rest, **options)
        finally:
            report: dict[str, Any] = {"trace": tracer.report()} if modes.get("trace") else {}
            if modes.get("scratch"):
                new = set(names_in(shell.user_ns)) - before
                report["left"] = sorted(name for name in new if name[:1] != "_")[:_MOST_LEFT_NAMES]
            shell.payload_manager.write_payload(
                {"source": _PAYLOAD_SOURCE, "report": json.dumps(report)}
            )

    _divert(undo, shell, "run_ast_nodes", run)
