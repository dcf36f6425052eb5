"""Make a confined copy of this process.

Never by os.fork(): that runs the libraries' atfork handlers in the kernel, and OpenBLAS's hangs
it for good during a matrix product. A bare clone runs none.

Until PyOS_AfterFork_Child the copy may run no bytecode, since a thread that it lacks may have
asked for the GIL. That call runs finalizers, so the copy must be confined before it. Hence the
steps are iterators, made beforehand, that C code runs through in one go.
"""

from __future__ import annotations

import _imp
import base64
import ctypes
import errno
import gc
import mmap
import os
import signal
import struct
import sys
from collections.abc import Callable, Iterator
from itertools import chain, starmap, tee
from types import FrameType
from typing import Any

from .linux import libc, read_file, shared_mappings, words

Step = Iterator[Any]

EXIT_UNCONFINED = 255  # the -1 of a step that failed

# These calls have the same number on every architecture.
_SYS_CLOSE_RANGE = 436
_SYS_LANDLOCK_CREATE_RULESET = 444
_SYS_LANDLOCK_ADD_RULE = 445
_SYS_LANDLOCK_RESTRICT_SELF = 446

_LANDLOCK_CREATE_RULESET_VERSION = 1
_LANDLOCK_RULE_PATH_BENEATH = 1
_LANDLOCK_READ_FILE = 1 << 2
_LANDLOCK_READ_DIR = 1 << 3
_LANDLOCK_ALL_OF_VERSION_1 = (1 << 13) - 1

_PR_SET_PDEATHSIG = 1
_PR_SET_SECCOMP = 22
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_BPF_INSTRUCTION_BYTES = 8
_LAST_DESCRIPTOR = (1 << 31) - 1

_SYSTEM_PATHS = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/var/cache/fontconfig"),
    *("/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/os-release"),
    *("/etc/group", "/etc/nsswitch.conf", "/etc/passwd", "/etc/matplotlibrc", "/etc/timezone"),
    *("/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/self", "/proc/stat"),
    *("/sys/devices/system", "/sys/fs/cgroup"),
)
_FONT_PATHS = ("~/.cache/matplotlib", "~/.config/matplotlib", "~/.fonts", "~/.local/share/fonts")


def missing_confinement() -> str:
    """Name what this system lacks to confine a copy, or return ""."""
    if (
        libc.syscall(*words(_SYS_LANDLOCK_CREATE_RULESET, 0, 0, _LANDLOCK_CREATE_RULESET_VERSION))
        < 1
    ):
        return "Landlock (Linux 5.13 or later, with it turned on)"
    libc.prctl(*words(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, 0, 0, 0))  # fails: there is no filter
    return "" if ctypes.get_errno() == errno.EFAULT else "seccomp filters"


def readable_paths(workspace: str) -> list[str]:
    """Return what a copy may read. A folder that holds the home directory is never among it."""
    home = os.path.realpath(os.path.expanduser("~"))
    wanted = [
        *(workspace, sys.prefix, sys.base_prefix, os.environ.get("MPLCONFIGDIR")),
        *sys.path,
        *map(os.path.expanduser, _FONT_PATHS),
    ]
    paths = {os.path.realpath(path) for path in wanted if type(path) is str and path}
    narrow = [path for path in paths if not f"{home}/".startswith(path.rstrip("/") + "/")]
    return [*_SYSTEM_PATHS, *narrow]


def clone(
    system: dict[str, Any], readable: list[str], keep: list[int]
) -> tuple[int, dict[int, FrameType]]:
    """Return the copy's id, or in the copy 0 and the frame that each thread was in.

    Only the descriptors in `keep` stay open. The copy is killed when the calling thread ends.
    """
    handled = struct.pack("Q", _LANDLOCK_ALL_OF_VERSION_1)
    ruleset = _checked(libc.syscall(*words(_SYS_LANDLOCK_CREATE_RULESET, handled, len(handled), 0)))
    try:
        program = base64.b64decode(system["filter"])
        buffer = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // _BPF_INSTRUCTION_BYTES, ctypes.addressof(buffer))
        frames: dict[int, FrameType] = {}
        steps = chain(
            _later(gc.disable),
            _required(libc.setpgid, 0, 0),  # out of reach of the user's interrupt
            _required(libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0),
            _required(libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
            *_allow_reading(ruleset, readable, slot=max(ruleset, *keep) + 1),
            _required(libc.syscall, _SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0),
            *_close_all_but(keep),
            *_protect_shared_memory(),
            _required(libc.prctl, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0),
            map(frames.update, _later(sys._current_frames)),
            _later(vars(sys).update, {"stdout": None, "stderr": None}),  # they would use ZeroMQ
            _later(_imp.acquire_lock),  # as PyOS_BeforeFork would have
            _later(ctypes.pythonapi.PyOS_AfterFork_Child),
        )
        # With no exit signal, the user's SIGCHLD handler and os.wait() never learn of the copy.
        pids, again = tee(_later(libc.syscall, *words(system["clone"], 0, 0, 0, 0, 0)))
        steps_by_pid: dict[int, Any] = {0: steps}
        [pid, *_] = chain(pids, chain.from_iterable(map(steps_by_pid.get, again, [()])))
    except BaseException:
        libc.close(ruleset)
        raise
    if pid != 0:
        libc.close(ruleset)
    return pid, frames


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _later(function: Callable[..., Any], *arguments: Any) -> Step:
    return starmap(function, [arguments])


def _required(function: Callable[..., int], *arguments: Any) -> Step:
    """Return a step that ends the copy unless the call returns 0."""
    return map(libc._exit, filter(None, _later(function, *words(*arguments))))


def _allow_reading(ruleset: int, paths: list[str], slot: int) -> Iterator[Step]:
    """The copy opens the paths itself: these calls keep the GIL, and a file system may be slow."""
    for path in paths:
        yield _later(libc.close, slot)
        opened = _later(libc.open, os.fsencode(path), os.O_PATH)
        yield map(libc.dup2, opened, [slot])
        # The second rule fails for a file, and both for a path that does not exist.
        for rights in (_LANDLOCK_READ_FILE, _LANDLOCK_READ_FILE | _LANDLOCK_READ_DIR):
            rule = struct.pack("=Qi", rights, slot)
            call = words(_SYS_LANDLOCK_ADD_RULE, ruleset, _LANDLOCK_RULE_PATH_BENEATH, rule, 0)
            yield _later(libc.syscall, *call)


def _close_all_but(keep: list[int]) -> Iterator[Step]:
    edges = [-1, *sorted(keep), _LAST_DESCRIPTOR]
    for below, above in zip(edges, edges[1:]):
        if above - below > 1:
            yield _required(libc.syscall, _SYS_CLOSE_RANGE, below + 1, above - 1, 0)


def _protect_shared_memory() -> Iterator[Step]:
    """Until the copy has its own, a finalizer must not write to memory that the kernel shares."""
    for mapping in shared_mappings(read_file("/proc/self/maps")):
        if mapping.writable:
            yield _later(libc.mprotect, *words(mapping.start, mapping.size, mmap.PROT_READ))
