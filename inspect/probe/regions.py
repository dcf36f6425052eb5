"""The files that this process has mapped into memory, and whether an address can be read."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

_LINE = re.compile(rb"([0-9a-f]+)-([0-9a-f]+) r... ([0-9a-f]+) \S+ (\d+) +(/.*)")
_NOT_DATA = re.compile(
    rb"\.so[.\d]*( \(deleted\))?$|/lib\d*/(locale|.*gconv)/|/bin/python[^/]*$"
    rb"|^/(memfd:|SYSV|\[|dev/(?!shm/)|dev/shm/.* \(deleted\)$)"
)
_FRESH_SECONDS = 0.05
_seen = threading.local()  # each request has a thread of its own


class Region(NamedTuple):
    """Addresses whose bytes are those of a file, from an offset."""

    start: int
    stop: int
    offset: int
    inode: int
    path: bytes


@cache
def _libc() -> Any:
    """Its calls keep the GIL, which a running cell would take a time slice to give back."""
    import ctypes  # some builds of Python lack it

    libc = ctypes.PyDLL(None)
    for function in (libc.read, libc.write):
        function.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t]
        function.restype = ctypes.c_ssize_t
    return libc


def forget() -> None:
    """Have the next question answered afresh."""
    _seen.until = 0


def regions() -> list[Region] | None:
    """Return the mapped files that may hold data, by address, or None if there is no telling."""
    if sys.platform != "linux":
        return [] if sys.platform == "win32" else None  # Windows refuses to shorten a mapped file
    import resource

    # Once this thread has waited, as for the GIL, a cell may have mapped another file.
    waits = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    if time.monotonic() >= getattr(_seen, "until", 0) or waits != _seen.waits:
        _seen.regions, _seen.waits = _read_regions(), waits
        _seen.until = time.monotonic() + _FRESH_SECONDS
    found: list[Region] | None = _seen.regions
    return found


def _read_regions() -> list[Region] | None:
    found = []
    try:
        # Most lines are of libraries, and most of the rest of no file.
        for lines in _read_lines(b"/proc/self/maps"):
            for line in [x for x in lines if not x.endswith((b".so", b" "))]:
                parts = None if _is_system(line[line.find(b"/") :]) else _LINE.match(line)
                if parts:
                    start, stop, offset = (int(number, 16) for number in parts.group(1, 2, 3))
                    found.append(Region(start, stop, offset, int(parts[4]), parts[5]))
    except (ImportError, OSError):
        return None
    return found


@lru_cache(1024)
def _is_system(path: bytes) -> bool:
    return _NOT_DATA.search(path) is not None


def _read_lines(path: bytes) -> Iterator[list[bytes]]:
    import ctypes

    libc, rest, buffer = _libc(), b"", ctypes.create_string_buffer(8192)
    file = libc.open(path, os.O_RDONLY | os.O_CLOEXEC)
    try:
        while (size := libc.read(file, buffer, len(buffer))) > 0:
            *lines, rest = (rest + buffer.raw[:size]).split(b"\n")
            yield lines
    finally:
        libc.close(file)
    if size < 0:
        raise OSError(f"{path!r} cannot be read")


def region_of(address: int) -> Region | None:
    """Return the mapped file that an address lies in."""
    known = regions() or []
    index = bisect_right(known, (address + 1,)) - 1
    return known[index] if index >= 0 and address < known[index].stop else None


def is_readable(address: int) -> bool:
    """Let the system read a byte for us: it returns an error where we would get a signal."""
    try:
        libc = _libc()
    except ImportError:
        return False
    ends = os.pipe()
    try:
        return bool(libc.write(ends[1], address, 1) == 1)
    finally:
        for end in ends:
            libc.close(end)


def is_any_cut() -> bool:
    """Tell whether some mapping runs past the end of its file."""
    return not all(is_readable(region.stop - 1) for region in regions() or ())


def _status(region: Region) -> os.stat_result | None:
    try:
        status = os.stat(region.path)
    except OSError:
        return None
    return status if status.st_ino == region.inode else None


def is_gone(address: int) -> bool:
    """Tell whether a byte is past the end of its file. In the file's last page it would read 0."""
    region = region_of(address)
    status = region and _status(region)
    if region and status and address - region.start + region.offset >= status.st_size:
        return True
    return not is_readable(address)


def may_be_rewritten(region: Region) -> bool:
    """Tell whether a file has changed since this process began, so perhaps since it was mapped."""
    with open("/proc/self/stat", "rb") as file:
        ticks = int(file.read().rpartition(b")")[2].split()[19])
    age = time.clock_gettime(vars(time)["CLOCK_BOOTTIME"]) - ticks / os.sysconf("SC_CLK_TCK")
    status = _status(region)
    return status is None or status.st_ctime > time.time() - age - 1
