"""Runs in a copy: answer each request from the kernel with one line of JSON."""

from __future__ import annotations

import ast
import asyncio
import faulthandler
import inspect
import json
import linecache
import os
import signal
import sys
from types import FrameType
from typing import Any, NoReturn

from ..calls import Call, Trace, current_trace
from ..errors import ProbeError
from ..stack import describe_stack, find_frame
from .breakpoint import Breakpoint, namespace_of
from .outputs import Outputs, describe_error
from .tracer import AGENT_FILE, AGENT_PREFIX, Tracer, tracing

Fields = dict[str, Any]

WHERE_SIGNAL = signal.SIGUSR1  # makes the copy write its traceback in place of a reply


class Session:
    """The calls that one copy serves. Each goes on in the namespace of the one before."""

    def __init__(self, shell: Any, channel: int, frames: dict[int, FrameType]) -> None:
        self._shell, self._frames = shell, frames
        self._requests = open(channel, "rb", closefd=False)  # noqa: SIM115
        self._replies = open(channel, "wb", closefd=False)  # noqa: SIM115
        faulthandler.enable(channel, all_threads=False)
        faulthandler.register(WHERE_SIGNAL, channel, all_threads=False)
        self._outputs = Outputs(shell)
        self._namespace: Fields = shell.user_ns
        self._place: Fields | None = None  # of the frame that the namespace is from
        self._stopped_at: Trace | None = None
        self._namespaces: dict[FrameType, Fields] = {}
        self._calls = 0

    def send(self, reply: Fields) -> None:
        """Write one reply."""
        self._replies.write(json.dumps(reply).encode() + b"\n")
        self._replies.flush()

    def serve(self) -> NoReturn:
        """Answer requests until the kernel hangs up."""
        for line in self._requests:
            try:
                self.send(self._answer(json.loads(line)))
            except ProbeError as error:
                self.send({"refusal": {"code": error.code, "message": error.message}})
        os._exit(0)

    def _answer(self, request: Fields) -> Fields:
        if request["frame"] is not None:
            self._enter(self._stopped_at or self._kernel_trace(), request["frame"])
        self._calls += 1
        file = f"{AGENT_PREFIX}{self._calls}>"
        reply: Fields = {"frame": self._place}
        tracer = Tracer(self._shell, file)

        def complete() -> Fields:
            if request["trace"]:
                reply["trace"] = tracer.report()
            return {**reply, **self._outputs.take()}

        def stop(frame: FrameType, problem: str) -> None:
            # Unwinding would run `finally` blocks, so later calls are served from right here.
            reply.update(stack=self._stop(frame, file), conditionError=problem)
            self.send(complete())
            sys.settrace(None)
            sys.call_tracing(self.serve, ())

        hooks = [tracer.on_call] if request["trace"] else []
        point = request["breakAt"] and Breakpoint(self._shell, request["breakAt"], stop)
        try:
            try:
                self._run(request["code"], file, [*hooks, point.on_call] if point else hooks)
            finally:
                self._outputs.show_figures()
        except BaseException as error:
            reply.update(describe_error(self._shell, error))
        if point:
            reply["passes"] = point.passes
        return complete()

    def _kernel_trace(self) -> Trace:
        """Return the frames that get_stack would have given at the moment of the copy."""
        current_frames = sys._current_frames
        sys._current_frames = lambda: self._frames
        try:
            return current_trace(self._shell)
        finally:
            sys._current_frames = current_frames

    def _enter(self, trace: Trace, number: int) -> None:
        call, place = find_frame(self._shell, trace, number)
        if call.frame not in self._namespaces:
            self._namespaces[call.frame] = namespace_of(call.frame)
        self._namespace = self._namespaces[call.frame]
        self._place = _named(place)

    def _stop(self, innermost: FrameType, file: str) -> list[Fields]:
        calls: list[Call] = []
        frame: FrameType | None = innermost
        while frame is not None and frame.f_code is not Session._run.__code__:
            calls.insert(0, Call(frame, frame.f_lineno or 0))
            frame = frame.f_back
        while len(calls) > 1 and calls[0].frame.f_code.co_filename != file:  # the event loop's
            del calls[0]
        self._stopped_at = Trace(calls, None)
        self._enter(self._stopped_at, len(calls) - 1)
        stack = describe_stack(self._shell, {"frame": len(calls) - 1}, self._stopped_at)
        return [_named(each) for each in stack["frames"]]

    def _run(self, code: str, file: str, hooks: list[Any]) -> None:
        source = self._shell.transform_cell(code)
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        tree = ast.parse(source, file)
        parts: list[tuple[Any, str]] = [(tree, "exec")]
        if tree.body and isinstance(last := tree.body[-1], ast.Expr):
            del tree.body[-1]
            parts.append((ast.Expression(last.value), "eval"))
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        compiled = [
            compile(part, file, mode, flags, dont_inherit=True) for part, mode in parts if part.body
        ]
        value, namespace = None, self._namespace
        with tracing(*hooks):
            for part in compiled:
                value = eval(part, namespace)
                if part.co_flags & inspect.CO_COROUTINE:
                    value = asyncio.new_event_loop().run_until_complete(value)
        if value is not None and not code.rstrip().endswith(";"):
            self._outputs.show_result(value)


def _named(frame: Fields) -> Fields:
    return {**frame, "file": AGENT_FILE} if frame["file"].startswith(AGENT_PREFIX) else frame
