"""One copy, as the kernel sees it. Only the thread that made it may use it."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from time import monotonic
from typing import Any

from .clone import EXIT_UNCONFINED, clone, readable_paths
from .copy_main import WHERE_SIGNAL, Session
from .headroom import CHECK_SECONDS, Headroom
from .isolate import EXIT_SHORT_OF_MEMORY, isolate, start_watchdog
from .linux import libc, open_files, write_file

_STDOUT, _STDERR = 1, 2
_WALL = 0x40000000  # for waitpid: a child that sends no signal at its exit
_FIRST_TO_BE_KILLED = "1000"
_NICENESS = 5
_READ_BYTES = 1 << 20
_OUTPUT_AT_EACH_END = 64 << 10
_MOST_REPLY_BYTES = 24 << 20
_DEADLOCK_SECONDS = 0.4
_TRACEBACK_SECONDS = 0.5
_FUTEX_TIMEOUT_COLUMN = 4  # of /proc/PID/task/TID/syscall


class Ended(Exception):
    """The copy gave no reply. The reason is a word that the client explains."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Copy:
    """A copy's process, and two sockets: one for requests and replies, one for its output."""

    def __init__(self, shell: Any, request: dict[str, Any], headroom: Headroom) -> None:
        self.made = monotonic()
        self.started = False
        self._headroom, self._futex = headroom, request["system"]["futex"]
        self._status: int | None = None
        self._watchdog = 0
        self._received = bytearray()
        self._head, self._tail, self._printed = bytearray(), bytearray(), 0
        self._channel, channel = socket.socketpair()
        self._output, output = socket.socketpair()
        with channel, output:
            self._pid = self._clone(shell, request, channel, output)
        if self._pid < 0:
            self._close()
            raise Ended("refused")
        self._channel.setblocking(False)
        self._output.setblocking(False)
        write_file(f"/proc/{self._pid}/oom_score_adj", _FIRST_TO_BE_KILLED)
        libc.setpriority(os.PRIO_PROCESS, self._pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)

    def _clone(
        self, shell: Any, request: dict[str, Any], channel: socket.socket, output: socket.socket
    ) -> int:
        for end in (channel, output):
            end.setblocking(True)  # whatever default the user has set
        keep = [channel.fileno(), output.fileno()]
        workspace = request["workspace"]
        readable = readable_paths(os.getcwd() if workspace is None else workspace)
        files = {number: file for number, file in open_files().items() if number not in keep}
        random = sys.modules.get("random")
        random_state = random and random.getstate()
        kernel = os.getpid()
        try:
            pid, frames = clone(request["system"], readable, keep)
            if pid == 0:
                isolate(files, self._headroom)
                os.dup2(output.fileno(), _STDOUT)
                os.dup2(output.fileno(), _STDERR)
                if random:
                    random.setstate(random_state)  # its fork hook has seeded it anew
                session = Session(shell, channel.fileno(), frames)
                session.send({"watchdog": start_watchdog(self._headroom)})
                session.serve()
        except BaseException:
            if os.getpid() == kernel:
                raise
            os.write(output.fileno(), traceback.format_exc().encode(errors="replace"))
        finally:
            if os.getpid() != kernel:
                os._exit(1)  # no atexit, no finalizers, no flushing of the user's buffers
        return pid

    def await_start(self, is_late: Callable[[], bool]) -> None:
        """Wait until the copy is ready for the agent's code."""
        self._watchdog = json.loads(self._exchange(b"", is_late))["watchdog"]
        self.started = True
        self.take_output()  # of the user's fork hooks

    def ask(self, call: dict[str, Any], is_late: Callable[[], bool]) -> str:
        """Return the reply as text. It is the agent's to forge, so the kernel never reads it."""
        return self._exchange(json.dumps(call).encode() + b"\n", is_late)

    def check(self) -> None:
        """Raise Ended if the copy has ended, or must."""
        if self._status is None:
            pid, status = os.waitpid(self._pid, os.WNOHANG | _WALL)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        if self._status == EXIT_SHORT_OF_MEMORY or self._headroom.spare() < 0:
            self.kill()
            raise Ended("memory")
        if self._status is not None:
            unconfined = self._status == EXIT_UNCONFINED and not self.started
            raise Ended("unconfined" if unconfined else "crashed")

    def take_output(self) -> str:
        """Return both ends of what was printed since the last call."""
        self._read_output()
        cut = self._printed - len(self._head) - len(self._tail)
        text = self._head + (b"\n[%d bytes cut]\n" % cut if cut else b"") + self._tail
        self._head, self._tail, self._printed = bytearray(), bytearray(), 0
        return text.decode(errors="replace")

    def where(self) -> str:
        """Return the traceback of a copy that is stuck or has crashed, innermost call first."""
        if self._status is None:
            libc.kill(self._pid, WHERE_SIGNAL)
        poller = select.poll()
        poller.register(self._channel, select.POLLIN)
        seconds, deadline = _TRACEBACK_SECONDS, monotonic() + _TRACEBACK_SECONDS
        while poller.poll(seconds * 1000) and self._read_channel() and monotonic() < deadline:
            seconds = CHECK_SECONDS  # it comes in many small writes
        return self._received[:_OUTPUT_AT_EACH_END].decode(errors="replace")

    def kill(self) -> None:
        """End the copy. Until it is reaped, its id cannot be another process's."""
        if self._status is None:
            libc.kill(self._pid, signal.SIGKILL)

    def reap(self) -> None:
        """End the copy, and wait until its memory is free."""
        self.kill()
        self._close()  # which ends it too, if the kernel has since lost the right to kill it
        if self._status is None:
            self._status = -signal.SIGKILL
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._pid, _WALL)

    def _close(self) -> None:
        self._channel.close()
        self._output.close()

    def _exchange(self, request: bytes, is_late: Callable[[], bool]) -> str:
        poller = select.poll()
        poller.register(self._output, select.POLLIN)
        checked = moved = monotonic()
        waits: list[str] | None = None
        while not self._received.endswith(b"}\n"):
            with contextlib.suppress(BlockingIOError, ConnectionError):
                request = request and request[self._channel.send(request, socket.MSG_NOSIGNAL) :]
            poller.register(self._channel, select.POLLIN | (select.POLLOUT if request else 0))
            ready = dict(poller.poll(CHECK_SECONDS * 1000))
            if self._output.fileno() in ready and not self._read_output():
                poller.unregister(self._output)
            if self._channel.fileno() in ready and not self._read_channel():
                select.poll().poll(CHECK_SECONDS * 1000)  # it is exiting, and `check` will say how
            if len(self._received) > _MOST_REPLY_BYTES:
                raise Ended("crashed")
            if monotonic() - checked < CHECK_SECONDS or self._received.endswith(b"}\n"):
                continue
            self.check()
            if is_late():
                raise Ended("timeout")
            before, waits, checked = waits, self._endless_waits(), monotonic()
            if not waits or waits != before:
                moved = checked
            elif checked - moved >= _DEADLOCK_SECONDS:
                raise Ended("deadlock")
        reply, self._received = self._received, bytearray()
        return reply.decode(errors="replace")

    def _endless_waits(self) -> list[str] | None:
        """Return what the copy's threads wait for, if each waits for a lock with no timeout."""
        waits = []
        with contextlib.suppress(OSError):
            for thread in sorted(
                set(os.listdir(f"/proc/{self._pid}/task")) - {str(self._watchdog)}
            ):
                with open(f"/proc/{self._pid}/task/{thread}/syscall", "rb", 0) as file:
                    waits.append(file.read(_OUTPUT_AT_EACH_END).decode())
                call = waits[-1].split()
                if call[0] != str(self._futex) or call[_FUTEX_TIMEOUT_COLUMN] != "0x0":
                    return None
            return waits
        return None

    def _read_channel(self) -> bool:
        data = _receive(self._channel)
        self._received += data or b""
        return data != b""

    def _read_output(self) -> bool:
        """Return False at its end. One read takes all that a socket holds."""
        data = _receive(self._output)
        if data:
            self._printed += len(data)
            room = _OUTPUT_AT_EACH_END - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[room:])[-_OUTPUT_AT_EACH_END:]
        return data != b""


def _receive(end: socket.socket) -> bytes | None:
    """Return b"" at the end of the stream, and None if there is nothing yet."""
    try:
        return end.recv(_READ_BYTES)
    except BlockingIOError:
        return None
    except ConnectionError:
        return b""
