"""Keep at most one copy of the kernel, run calls in it, and end it in time.

The keeper is a thread of the kernel, so its limits hold whatever becomes of the client.
Clients of all versions use whichever keeper came first.
"""

from __future__ import annotations

import queue
import threading
from time import monotonic
from typing import Any

from ..boot import STATE_ATTRIBUTE, daemon
from ..calls import cell_is_running
from .copy_process import Copy, Ended
from .headroom import CHECK_SECONDS, Headroom
from .outputs import name_cells

Fields = dict[str, Any]

_IDLE_SECONDS = 120
_START_SECONDS = 10
_ATTEMPTS = 4
_MOST_JOBS = 8


class Job:
    """One call. Its outcome has the copy's `reply`, or else why it `ended`."""

    def __init__(self, request: Fields) -> None:
        self.request = request
        self.deadline: float = monotonic() + request["seconds"]
        self.outcome: Fields = {}
        self.done = threading.Event()

    def is_late(self) -> bool:
        """Tell whether its time is up."""
        return monotonic() >= self.deadline


class Keeper:
    """Runs jobs in turn, on a thread that lives while there is a copy to watch."""

    def __init__(self, shell: Any, state: Fields) -> None:
        self.copy: Copy | None = None
        self.last_end = ""  # why the last copy is gone
        self.jobs: dict[str, Job] = {}
        self._shell, self._state = shell, state
        self._queue: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._running = False
        self._killed: list[Copy] = []
        self._mid_cell = False

    def submit(self, request: Fields) -> Job | None:
        """Return the job with the request's id, queueing it if it is new. None if too many wait."""
        with self._lock:
            if request["id"] not in self.jobs:
                if len(self.jobs) >= _MOST_JOBS:
                    oldest = next(iter(self.jobs))
                    if not self.jobs[oldest].done.is_set():
                        return None
                    del self.jobs[oldest]
                if not self._running:
                    daemon(self._keep).start()
                    self._running = True
                self.jobs[request["id"]] = Job(request)
                self._queue.put(self.jobs[request["id"]])
            return self.jobs[request["id"]]

    def _is_retired(self) -> bool:
        return vars(self._shell).get(STATE_ATTRIBUTE) is not self._state

    def _keep(self) -> None:
        used = monotonic()
        while True:
            try:
                job = self._queue.get(timeout=CHECK_SECONDS if self.copy else 1)
            except queue.Empty:
                if self._watch(monotonic() - used):
                    continue
                with self._lock:
                    if self._queue.empty():
                        self._running = False
                        self.jobs.clear()
                        return
                continue
            try:
                job.outcome = self._run(job)
            except Exception as error:
                self._end("failed")
                job.outcome = {"ended": "failed", "output": f"{type(error).__name__}: {error}"}
            job.done.set()
            self._reap()
            used = monotonic()

    def _watch(self, idle: float) -> bool:
        """Check on an idle copy, and tell whether to go on."""
        stays = idle < _IDLE_SECONDS and not self._is_retired()
        try:
            if not stays:
                self._end("idle")
            elif self.copy:
                self.copy.check()
        except Exception as error:
            self._end(getattr(error, "reason", "failed"))
        self._reap()
        return stays

    def _run(self, job: Job) -> Fields:
        """A copy changes nothing, so one that was made while a lock was held can be made again."""
        if job.is_late():
            return {"ended": "queued"}
        keep, outcome = job.request["keep"], {}
        if keep and not self.copy:
            return {"ended": "gone", "lastEnd": self.last_end}
        for attempt in range(1, _ATTEMPTS + 1):
            outcome = {**self._attempt(job), "attempts": attempt}
            unlucky = outcome.get("ended") in ("deadlock", "stillborn")
            if keep or not unlucky or job.is_late():
                break
        return outcome

    def _attempt(self, job: Job) -> Fields:
        def is_late() -> bool:
            return job.is_late() or self._is_retired()

        try:
            copy = self.copy if job.request["keep"] and self.copy else self._new_copy(job.request)
            age = monotonic() - copy.made
            if not copy.started:
                copy.await_start(lambda: is_late() or monotonic() > copy.made + _START_SECONDS)
            reply = copy.ask(job.request["call"], is_late)
            output = copy.take_output()
            return {"reply": reply, "output": output, "age": age, "midCell": self._mid_cell}
        except Ended as ended:
            outcome = {"ended": ended.reason}
            if self.copy:
                outcome["output"] = self.copy.take_output()
                if ended.reason in ("timeout", "deadlock", "crashed"):
                    if self.copy.started:
                        outcome["where"] = name_cells(self._shell, self.copy.where())
                    elif not is_late():
                        outcome["ended"] = "stillborn"
            self._end(ended.reason)
            return outcome

    def _new_copy(self, request: Fields) -> Copy:
        self._end("replaced")
        headroom = Headroom()
        if not headroom.allows_start():
            self._reap()  # otherwise left for later, as it takes as long as making a copy
            if not headroom.allows_start():
                raise Ended("memory")
        self._mid_cell = cell_is_running(self._shell)
        self.copy = Copy(self._shell, request, headroom)
        return self.copy

    def _end(self, reason: str) -> None:
        if self.copy:
            self.copy.kill()
            self._killed.append(self.copy)
            self.copy, self.last_end = None, reason

    def _reap(self) -> None:
        while self._killed:
            self._killed.pop().reap()
