"""Tell what an interrupt would reach, and send one that spares the kernel's other processes.

A server, and ipykernel's own interrupt_request, signal the whole process group.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from types import FrameType
from typing import Any


def describe_reach(shell: Any) -> dict[str, bool]:
    """Say which shell is at work, and who waits for a child process."""
    frames = sys._current_frames()
    main = frames.pop(threading.main_thread().ident or 0, None)
    lock = getattr(shell.kernel, "_main_asyncio_lock", None)  # ipykernel 7
    return {
        "canSignal": os.name != "nt",
        "mainIdle": lock is not None and not lock.locked(),
        "inSystem": _calls_system(main) and _ignores_interrupts(),
        "threadWaits": any(_calls_system(top) or _in_subprocess(top) for top in frames.values()),
    }


def interrupt(shell: Any) -> dict[str, bool]:
    """Signal the main thread, unless there is no process to spare."""
    try:
        import psutil

        children = psutil.Process().children()
        if not children:
            return {"sent": False}
    except Exception:
        children = []
    reach = describe_reach(shell)
    if children and reach["inSystem"] and not reach["threadWaits"]:
        # os.system leaves the signal to its command, which is the newest child.
        with contextlib.suppress(psutil.Error):
            command = max(children, key=lambda child: (child.create_time(), child.pid))
            for process in (command, *command.children(recursive=True)):
                process.send_signal(signal.SIGINT)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    return {"sent": True}


def _calls_system(top: FrameType | None) -> bool:
    return top is not None and "system" in top.f_code.co_names


def _in_subprocess(frame: FrameType | None) -> bool:
    while frame is not None and dict.get(frame.f_globals, "__name__") != "subprocess":
        frame = frame.f_back
    return frame is not None


def _ignores_interrupts() -> bool:
    """Ask Linux, since Python does not know what C has done with a signal."""
    with contextlib.suppress(OSError), open("/proc/self/status", "rb") as status:
        for line in status:
            if line.startswith(b"SigIgn:"):
                return bool(int(line.split()[1], 16) >> (signal.SIGINT - 1) & 1)
    return False
