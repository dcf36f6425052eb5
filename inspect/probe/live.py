"""Answer in mid-cell, through a private debug_request on ipykernel's control channel.

`main` runs on the control thread, inside a silent execute_request, perhaps while a cell runs
on the main thread. Whichever version comes first installs the hook, and all others use it.
"""

from __future__ import annotations

import asyncio
import contextlib
import linecache
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .boot import NAME, begin, daemon, failure, leave, name_notebook, state_of, unpatched

Message = dict[str, Any]

_POLLOUT = 2  # zmq.POLLOUT


def main(shell: Any, call: dict[str, Any]) -> None:
    """Install or remove the hook, and say in the reply whether that worked."""
    payload = {"source": NAME, "answer": failure("ABSENT")}
    _shield_cell(shell, payload)
    with contextlib.suppress(Exception):
        _undo_request(shell)
    if call["operation"] == "leave":
        leave(shell)
        payload["answer"] = "{}"
    elif call["operation"] == "notebook":
        payload["answer"] = name_notebook(shell)
    elif _can_hook(shell):
        state = state_of(shell)
        if "hook" not in state:
            state["hook"] = Hook(shell, state)
        payload["answer"] = "{}"
        return
    asyncio.get_running_loop().call_soon(_correct_status, shell)


class Hook:
    """The three patches that stay in the kernel until the probe is removed."""

    def __init__(self, shell: Any, state: dict[str, Any]) -> None:
        self.shell, self.kernel, self.state = shell, shell.kernel, state
        self.retired = False
        self.hushed: Message | None = None  # the control request whose `busy` was held back
        self.executing: set[int] = set()  # threads between an execute_request's `busy` and `idle`
        self.status_lock = unpatched("_thread", "RLock")()
        self.stock_status = self.kernel._publish_status
        self.stock_handlers = dict(self.kernel.control_handlers)
        self.handlers = {"debug_request": self._debug, "execute_request": self._execute}
        self.restore_status = _patch(self.kernel, "_publish_status", self._publish_status)
        self.kernel.control_handlers.update(self.handlers)

    def retire(self) -> None:
        """Undo the patches; that of the status only once the current request has ended."""
        self.retired = True
        for kind, handler in self.handlers.items():
            if self.kernel.control_handlers.get(kind) is handler:
                self.kernel.control_handlers[kind] = self.stock_handlers[kind]
        if self.hushed is None:
            self.restore_status()

    def _publish_status(self, status: str, channel: str, parent: Message | None = None) -> None:
        # The lock keeps a cell's `busy` from slipping in between our check and our `idle`.
        with self.status_lock:
            hush = False
            with contextlib.suppress(Exception):
                hush = self._should_hush(status, channel, parent or self.kernel.get_parent(channel))
            if not hush:
                self.stock_status(status, channel, parent)

    def _should_hush(self, status: str, channel: str, request: Message) -> bool:
        """Servers take any `idle` as leave to cull a busy kernel, and any status as activity."""
        if channel != "control":
            if request["header"]["msg_type"] == "execute_request":
                (self.executing.add if status == "busy" else self.executing.discard)(
                    threading.get_ident()
                )
            return False
        if status == "idle" and request is self.hushed:
            self.hushed = None
            if self.retired:
                self.restore_status()
            return True
        if self.retired or request["header"].get("username") != NAME:
            return False
        if status != "busy":
            return self._is_running()  # otherwise the `busy` that went out needs its `idle`
        if NAME in request["content"] or self._is_running():
            self.hushed = request
        return self.hushed is request

    def _is_running(self) -> bool:
        return bool(self.executing) or _cell_is_running(self.shell)

    def _execute(self, stream: Any, identity: Any, request: Message) -> Any:
        """Answer a later client's bootstrap without running it."""
        call = request["content"].get(NAME)
        if call is None or self.retired:
            return self.stock_handlers["execute_request"](stream, identity, request)
        if call["operation"] == "leave":
            leave(self.shell)
        reply = {"status": "ok", "payload": [{"source": NAME, "answer": "{}"}]}
        self.kernel.session.send(stream, "execute_reply", reply, request, ident=identity)
        return None

    def _debug(self, stream: Any, identity: Any, request: Message) -> Any:
        call = request["content"].get(NAME)
        if call is None or self.retired:
            return self.stock_handlers["debug_request"](stream, identity, request)

        def reply(answer: str) -> None:
            content = {"success": True, "payload": [{"source": NAME, "answer": answer}]}
            # An id of the kernel's would leave a hole in its numbering, which reads as a loss.
            session, asked = self.kernel.session, request["header"]
            own = {"msg_id": f"re-{asked['msg_id']}", "msg_type": "debug_reply"}
            header = {**asked, **own, "session": session.session}
            session.send(stream, "debug_reply", content, request, ident=identity, header=header)

        begun = begin(self.shell, self.state, call, request["header"])
        if isinstance(begun, str):
            reply(begun)
            stream.flush(_POLLOUT)  # or it would wait while the kernel flushes stdout and stderr
            return None

        def wait() -> None:
            with contextlib.suppress(BaseException):
                stream.io_loop.add_callback(reply, begun())

        # The control thread must stay free for the user's interrupt.
        try:
            daemon(wait).start()
        except RuntimeError as error:
            reply(failure("INTERNAL", str(error)))
        return None


def _can_hook(shell: Any) -> bool:
    try:
        kernel = shell.kernel
        return (
            threading.current_thread() is not threading.main_thread()
            and type(kernel.control_handlers) is dict
            and {"debug_request", "execute_request"} <= set(kernel.control_handlers)
            and kernel._publish_status.__code__.co_varnames[1:4] == ("status", "channel", "parent")
            and kernel.get_parent("control")["header"]["username"] == NAME
            and callable(kernel.control_stream.io_loop.add_callback)
            and callable(kernel.control_stream.flush)
            and shell.display_trap._nested_level > 0
        )
    except Exception:
        return False


def _patch(owner: Any, name: str, replacement: Callable[..., Any]) -> Callable[[], None]:
    """Set an attribute, and return what undoes that unless someone has patched over it since."""
    previous = vars(owner).get(name)
    setattr(owner, name, replacement)

    def restore() -> None:
        if vars(owner).get(name) is not replacement:
            return
        if previous is None:
            delattr(owner, name)
        else:
            setattr(owner, name, previous)

    return restore


def _divert_once(owner: Any, name: str, instead: Callable[[], Any]) -> None:
    """Replace this thread's next call of a method. Other threads get the real one."""
    original, thread = getattr(owner, name), threading.get_ident()

    def diverted(*args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread:
            return original(*args, **kwargs)
        restore()
        return instead()

    restore = _patch(owner, name, diverted)


def _shield_cell(shell: Any, payload: dict[str, str]) -> None:
    """Keep the end of this request from flushing the cell's figure and taking its payloads."""
    outcome = {
        name: getattr(shell, name, None)
        for name in ("last_execution_succeeded", "last_execution_result")
    }

    def put_back_results() -> None:
        with contextlib.suppress(Exception):
            for name, value in outcome.items():
                setattr(shell, name, value)
            for frame in _kernel_frames("IPython.core.interactiveshell", "run_ast_nodes"):
                shell.displayhook.exec_result = frame.f_locals["result"]

    _divert_once(shell.events, "trigger", put_back_results)
    _divert_once(shell.payload_manager, "read_payload", lambda: [payload])
    _divert_once(shell.payload_manager, "clear_payload", lambda: None)


def _undo_request(shell: Any) -> None:
    """Take back what the start of this request changed."""
    cell = shell.kernel.get_parent("shell")
    if cell.get("msg_type") == "execute_request":
        shell.kernel._allow_stdin = cell["content"].get("allow_stdin", False)
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals is not shell.user_global_ns:
        frame = frame.f_back
    if frame is not None:
        linecache.cache.pop(frame.f_code.co_filename, None)
        shell.compile._filename_map.pop(frame.f_code.co_filename, None)


def _kernel_frames(module: str, function: str) -> Iterator[FrameType]:
    """Yield the calls of one of the kernel's own functions that are under way on other threads."""
    for thread, top in sys._current_frames().items():
        frame = None if thread == unpatched("_thread", "get_ident")() else top
        while frame is not None:
            if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
                yield frame
            frame = frame.f_back


def _cell_is_running(shell: Any) -> bool:
    """The trap shows a cell that awaits; the frames show one in its pre- or post-run events."""
    if getattr(shell.display_trap, "_nested_level", 0) > 0:
        return True
    return any(_kernel_frames("ipykernel.kernelbase", "execute_request"))


def _correct_status(shell: Any) -> None:
    """With no hook to hold it back, this request's `idle` went out: follow it with the truth."""
    kernel = shell.kernel

    def publish(state: str) -> None:
        kernel.session.send(
            kernel.iopub_socket, "status", {"execution_state": state}, kernel.get_parent("control")
        )

    with contextlib.suppress(Exception):
        if _cell_is_running(shell):
            publish("busy")
            if not _cell_is_running(shell):
                publish("idle")
