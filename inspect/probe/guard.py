"""Run an agent's code only if it can start in time, and without a trace in the user's records.

The code travels in the `kerneltap` field of an empty silent execute_request, so a kernel that
has no guard runs nothing. Clients of all versions use whichever guard came first.
"""

from __future__ import annotations

import contextlib
import inspect
from functools import partial
from time import monotonic
from typing import Any

from .backlog import Backlog
from .boot import NAME, leave
from .traces import in_modes, unrecorded
from .xeus import run_once

Message = dict[str, Any]


def post_guard(shell: Any, state: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """Make sure that there is a guard. Without the live hook it stays for one request."""
    if not hasattr(shell.kernel, "shell_handlers"):
        state["runner"] = partial(run_once, shell, takes_probe_along=bool(request.get("leave")))
        return {"clock": monotonic(), "stays": False, "byExpression": True}
    if "guard" not in state:
        guard = Guard(shell, state, takes_probe_along=bool(request.get("leave")))
        if state.setdefault("guard", guard) is guard:  # two clients may ask at once
            shell.kernel.shell_handlers["execute_request"] = guard.handle
    return {"clock": monotonic(), "stays": "hook" in state}


def describe_work(state: dict[str, Any]) -> dict[str, Any]:
    """Tell whether an agent's code is running with nothing behind it."""
    backlog = getattr(state.get("guard"), "backlog", None)
    return {"agentAlone": backlog is not None and backlog.is_empty()}


class Guard:
    """The shell's handler of execute_request. Other clients' requests pass straight through."""

    applies_modes = True

    def __init__(self, shell: Any, state: dict[str, Any], *, takes_probe_along: bool) -> None:
        self.shell, self.kernel, self.state = shell, shell.kernel, state
        self.takes_probe_along = takes_probe_along
        self.stock = self.kernel.shell_handlers["execute_request"]
        self.backlog: Backlog | None = None  # set while an agent's code runs
        self.retired = False
        self.last_cell: Message | None = None
        if shell.parent_header and not _is_ours(shell.parent_header):
            self.last_cell = shell.parent_header

    def retire(self) -> None:
        """Undo the patch."""
        self.retired = True
        if self.state.get("guard") is self:
            del self.state["guard"]
        if self.kernel.shell_handlers.get("execute_request") == self.handle:
            self.kernel.shell_handlers["execute_request"] = self.stock

    def handle(self, stream: Any, identity: Any, request: Message) -> Any:
        """Return the handler's awaitable, so that no frame of ours is under a user's cell."""
        if not _is_ours(request):
            self.last_cell = request
            self._stand_down()
        elif NAME in request["content"] and not self.retired:
            return self._serve(stream, identity, request)
        return self.stock(stream, identity, request)

    def _stand_down(self) -> None:
        if "hook" in self.state or self.retired:
            return
        self.retire()
        if self.takes_probe_along:
            leave(self.shell)

    async def _serve(self, stream: Any, identity: Any, request: Message) -> None:
        order = request["content"][NAME]
        code = order.get("code")
        try:
            if code:
                self._stand_down()
            if code and monotonic() <= order["deadline"]:
                await self._run(stream, identity, request, code)
            else:
                reply = {"status": "ok", NAME: {"clock": monotonic()}}
                self.kernel.session.send(stream, "execute_reply", reply, request, ident=identity)
        finally:
            # What threads print goes to the newest request, and no notebook shows ours.
            if self.last_cell is not None:
                with contextlib.suppress(Exception):
                    self.shell.set_parent(self.last_cell)

    async def _run(self, stream: Any, identity: Any, request: Message, code: str) -> None:
        request["content"].update(code=code, silent=False, user_expressions={})
        try:
            self.backlog = Backlog(self.kernel)
            with unrecorded(self.shell, code), in_modes(self.state, request["content"][NAME]):
                handled = self.stock(stream, identity, request)
                if inspect.isawaitable(handled):
                    await handled
        except BaseException as error:
            # An interrupt outside the code itself: ipykernel would send no reply.
            reply = {
                "status": "error",
                "ename": type(error).__name__,
                "evalue": str(error),
                "traceback": [],
            }
            self.kernel.session.send(stream, "execute_reply", reply, request, ident=identity)
        finally:
            self.backlog = None


def _is_ours(request: Message) -> bool:
    return bool(request.get("header", {}).get("username") == NAME)
