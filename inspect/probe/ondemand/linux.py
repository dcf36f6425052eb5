"""System calls that keep the GIL.

Python's own functions release it, and beside a busy cell each then waits 5 ms to get it back.
Use these only for calls that cannot block.
"""

from __future__ import annotations

import ctypes
import os
import re
from typing import Any, NamedTuple

libc = ctypes.PyDLL(None, use_errno=True)
libc.syscall.restype = libc.lseek.restype = libc.mmap.restype = libc.mremap.restype = ctypes.c_long

_BUFFER_BYTES = 1 << 16
_PATH_BYTES = 4096
_SHARED_MAPPING = re.compile(r"^(\w+)-(\w+) .(.).s (\w+) \S+ (\d+) *(.*)$", re.MULTILINE)


class OpenFile(NamedTuple):
    """What a descriptor refers to. For a socket or a pipe, the path is not absolute."""

    path: str
    offset: int


class SharedMapping(NamedTuple):
    """Memory through which a write would reach a file or another process."""

    start: int
    size: int
    writable: bool
    path: str
    offset: int
    inode: int


def words(*arguments: Any) -> list[Any]:
    """Widen integers to the size of a register: ctypes would pass them as C ints."""
    return [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]


def read_file(path: str) -> str:
    """Return a file of /proc or /sys, or "" if it cannot be read."""
    descriptor = libc.open(os.fsencode(path), os.O_RDONLY | os.O_CLOEXEC)
    if descriptor < 0:
        return ""
    buffer, pieces = ctypes.create_string_buffer(_BUFFER_BYTES), []
    try:
        while (size := libc.read(*words(descriptor, buffer, _BUFFER_BYTES))) > 0:
            pieces.append(ctypes.string_at(buffer, size))
    finally:
        libc.close(descriptor)
    return os.fsdecode(b"".join(pieces))


def write_file(path: str, text: str) -> None:
    """Write to a file of /proc, if that is allowed."""
    descriptor = libc.open(os.fsencode(path), os.O_WRONLY | os.O_CLOEXEC)
    if descriptor >= 0:
        libc.write(*words(descriptor, text.encode(), len(text)))
        libc.close(descriptor)


def field(text: str, name: str) -> int:
    """Return the number after a name, as in /proc/meminfo, or 0."""
    found = re.search(rf"^{name}:?\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


def open_files() -> dict[int, OpenFile]:
    """Return this process's descriptors."""
    files, buffer = {}, ctypes.create_string_buffer(_PATH_BYTES)
    for descriptor in range(field(read_file("/proc/self/status"), "FDSize")):
        size = libc.readlink(b"/proc/self/fd/%d" % descriptor, buffer, ctypes.c_long(_PATH_BYTES))
        if size > 0:
            # Not lseek, which waits for another thread's read of the same file.
            offset = field(read_file(f"/proc/self/fdinfo/{descriptor}"), "pos")
            files[descriptor] = OpenFile(os.fsdecode(ctypes.string_at(buffer, size)), offset)
    return files


def shared_mappings(maps: str) -> list[SharedMapping]:
    """Return those in the text of /proc/self/maps."""
    return [
        SharedMapping(
            int(start, 16),
            int(end, 16) - int(start, 16),
            mode == "w",
            path,
            int(at, 16),
            int(inode),
        )
        for start, end, mode, at, inode, path in _SHARED_MAPPING.findall(maps)
    ]
