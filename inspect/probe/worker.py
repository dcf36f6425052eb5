"""Run a job on a thread of its own, and give up on it at a deadline."""

from __future__ import annotations

import contextlib
import contextvars
import sys
from collections.abc import Callable

from .boot import daemon, unpatched
from .errors import Deadline

# Code that swallows the first Deadline gets more of them.
_STOP_ATTEMPTS = 40
_STOP_INTERVAL = 0.25


class Worker:
    """One job. A Python loop in it can be stopped; a sleep, a lock or native code cannot."""

    def __init__(self, job: Callable[[], str]) -> None:
        self.answer: str | None = None
        self._job = job
        self._ended = False
        self._working = unpatched("_thread", "allocate_lock")()
        self._working.acquire()
        # Held to end the job and to raise in it, so that a reused thread id is never hit.
        self._lock = unpatched("_thread", "allocate_lock")()
        # xeus-python tells by the context which request a print belongs to.
        inherits = "xeus_python_shell" in sys.modules
        context = contextvars.copy_context() if inherits else contextvars.Context()
        self.thread = daemon(lambda: context.run(self._run))

    def finish_within(self, seconds: float) -> bool:
        """Wait for the job. If it is late or the wait is interrupted, start stopping it."""
        with contextlib.suppress(KeyboardInterrupt):
            if self._working.acquire(timeout=max(seconds, 0)):
                return True
        daemon(self._stop).start()
        return False

    def _run(self) -> None:
        # A Deadline can land even in the clean-up, and must never reach threading.excepthook.
        with contextlib.suppress(BaseException):
            try:
                try:
                    self.answer = self._job()
                finally:
                    self._end()
            finally:
                self._end()

    def _end(self) -> None:
        with self._lock:
            self._ended = True
            if self._working.locked():
                self._working.release()

    def _stop(self) -> None:
        with contextlib.suppress(Exception):
            import ctypes  # some builds of Python lack it

            prototype = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)
            raise_in = prototype(("PyThreadState_SetAsyncExc", ctypes.pythonapi))
            for _ in range(_STOP_ATTEMPTS):
                with self._lock:
                    if self._ended or not self.thread.is_alive():
                        return
                    raise_in(self.thread.ident, Deadline)
                unpatched("time", "sleep")(_STOP_INTERVAL)
