"""Runs in a new copy: give it files and memory of its own, and stop it using threads it lacks."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import itertools
import mmap
import os
import re
import resource
import signal
import stat
import sys
import threading
import time

from .headroom import CHECK_SECONDS, Headroom
from .linux import OpenFile, SharedMapping, field, libc, read_file, shared_mappings, words

EXIT_SHORT_OF_MEMORY = 254

_PROT_NONE = 0
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
_MAP_NORESERVE = 0x4000
_MREMAP_MAYMOVE_FIXED = 1 | 2
_MADV_POPULATE_READ = 22
_POOLED_LIBRARY = re.compile(r"/.*/lib[^/]*(?:openblas|omp|mkl_rt)[^/]*\.so[.\d]*$", re.MULTILINE)
_PROCESS_STARTERS = (
    *(("os", "fork"), ("os", "forkpty")),
    *(("_posixsubprocess", "fork_exec"), ("subprocess", "_fork_exec")),
)
_THREAD_SETTERS = [
    "MKL_Set_Num_Threads",
    "omp_set_num_threads",
    *map("".join, itertools.product(("", "scipy_"), ["openblas_set_num_threads"], ("", "64_"))),
]


def isolate(files: dict[int, OpenFile], headroom: Headroom) -> None:
    """Do all that must come before the agent's code."""
    for descriptor, file in sorted(files.items()):
        _reopen(descriptor, file)
    maps = read_file("/proc/self/maps")
    if not maps:
        raise OSError("the copy cannot read its own mappings")
    room = headroom.spare() // 2
    for mapping in shared_mappings(maps):
        room -= _make_private(mapping, room)
    _use_one_thread(maps)
    _refuse_processes()
    _limit_growth(headroom)
    vars(sys.modules["_frozen_importlib"])["_module_locks"].clear()  # their holders are gone
    sys.dont_write_bytecode = True


def start_watchdog(headroom: Headroom) -> int:
    """Watch memory from here too, as a cell that holds the GIL stalls the kernel's watchdog.

    Returns the id of the thread.
    """

    def watch() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are for the code
        with contextlib.suppress(MemoryError):
            while headroom.spare() >= 0:
                time.sleep(CHECK_SECONDS)
        os._exit(EXIT_SHORT_OF_MEMORY)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread.native_id or 0


def _open_regular(path: str) -> int | None:
    """Opening a FIFO or a device could block, or take what is meant for the kernel."""
    with contextlib.suppress(OSError):
        if os.path.isabs(path) and stat.S_ISREG(os.stat(path).st_mode):
            return os.open(path, os.O_RDONLY)
    return None


def _reopen(descriptor: int, file: OpenFile) -> None:
    """Fill the number, so that an old object never reads a newer file. A stand-in fails on use."""
    opened = _open_regular(file.path)
    if opened is None:
        opened = os.open(os.devnull, os.O_PATH)
    else:
        os.lseek(opened, file.offset, os.SEEK_SET)
    if opened != descriptor:
        os.dup2(opened, descriptor)
        os.close(opened)


def _make_private(mapping: SharedMapping, room: int) -> int:
    """Replace a mapping through which the copy could write, and return the bytes that it took.

    What can be neither mapped again nor copied becomes unreadable: zeros would be a wrong answer.
    """
    start, size = mapping.start, mapping.size
    if libc.mprotect(*words(start, size, _READ_WRITE)) and ctypes.get_errno() == errno.EACCES:
        return 0  # its file was opened read-only
    flags, taken = mmap.MAP_PRIVATE | _MAP_NORESERVE, 0
    file = _open_regular(mapping.path)
    if file is not None and os.fstat(file).st_ino == mapping.inode:
        private = libc.mmap(*words(0, size, _READ_WRITE, flags, file, mapping.offset))
    elif size <= room and libc.madvise(*words(start, size, _MADV_POPULATE_READ)) == 0:
        private = libc.mmap(*words(0, size, _READ_WRITE, flags | mmap.MAP_ANONYMOUS, -1, 0))
        ctypes.memmove(private, start, size)
        taken = size
    else:
        private = libc.mmap(*words(0, size, _PROT_NONE, flags | mmap.MAP_ANONYMOUS, -1, 0))
    if file is not None:
        os.close(file)
    if libc.mremap(*words(private, size, size, _MREMAP_MAYMOVE_FIXED, start)) != start:
        raise OSError(ctypes.get_errno(), f"{mapping.path} stays shared")
    return taken


def _use_one_thread(maps: str) -> None:
    """A pool would wait for ever for workers that only the kernel has."""
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["torch"].get_num_threads()  # its first call on a thread sets OpenMP's number
    for path in set(_POOLED_LIBRARY.findall(maps)):
        with contextlib.suppress(OSError):
            library = ctypes.CDLL(path, os.RTLD_NOLOAD)
            for name in _THREAD_SETTERS:
                if hasattr(library, name):
                    library[name](1)


def _refuse_processes() -> None:
    """seccomp would, but only after libc's fork() had hung in OpenBLAS's atfork handler."""

    def refuse(*_: object, **__: object) -> None:
        raise PermissionError(errno.EACCES, "A copy cannot start a process")

    for module, name in _PROCESS_STARTERS:
        if hasattr(sys.modules.get(module), name):
            setattr(sys.modules[module], name, refuse)


def _limit_growth(headroom: Headroom) -> None:
    """Make one huge allocation a MemoryError. Pages copied on write are the watchdogs' affair."""
    limit = field(read_file("/proc/self/status"), "VmData") * 1024 + max(headroom.spare(), 0)
    present, _ = resource.getrlimit(resource.RLIMIT_DATA)
    if present == resource.RLIM_INFINITY or limit < present:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
