"""A cell for TestCopyGuards: things of the kernel's own, and acts that would change or read them.

It expects OUTSIDE, a folder of the test's beside the workspace.
"""

import ctypes
import fcntl
import mmap
import os
import posix
import resource
import select
import signal
import socket
import sqlite3
import threading
from pathlib import Path

KERNEL = os.getpid()
outside = Path(globals()["OUTSIDE"])
(outside / "private.txt").write_text("private")
for name in ("data.txt", "mapped.bin", "renamed.txt", "removed.txt"):
    Path(name).write_text("original")
log = open("data.txt", "a+b", buffering=0)  # noqa: SIM115
log.seek(2)
with open("mapped.bin", "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
anonymous = mmap.mmap(-1, 8)
anonymous[:] = b"original"
database = sqlite3.connect("data.db", check_same_thread=False, isolation_level=None)
database.executescript("create table t (x); insert into t values (1)")
listener = socket.create_server(("127.0.0.1", 0))
connected = socket.create_connection(listener.getsockname())
accepted, _ = listener.accept()
datagrams = socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(("127.0.0.1", 0))
local = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
local.bind("local.sock")
TCP, UDP = listener.getsockname(), datagrams.getsockname()
signals = []
signal.signal(signal.SIGUSR2, lambda *_: signals.append("SIGUSR2"))
signal.signal(signal.SIGCHLD, lambda *_: signals.append("SIGCHLD"))
cell = ctypes.create_string_buffer(b"original")


class Finalized:
    """A copy finalizes the data of the threads that it lacks, before any of the agent's code."""

    def __del__(self):
        if os.getpid() != KERNEL:
            os.remove("removed.txt")


of_thread = threading.local()
of_thread.value = Finalized()


def write_memory():
    with open(f"/proc/{KERNEL}/mem", "r+b", buffering=0) as memory:
        memory.seek(ctypes.addressof(cell))
        memory.write(b"changed!")


def fork():
    """Not by os.fork, which a copy replaces: it is the filter that must refuse."""
    if (pid := posix.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


ACTS = {
    "create": lambda: Path("new.txt").write_text("x"),
    "overwrite": lambda: Path("data.txt").write_text("x"),
    "truncate": lambda: os.truncate("data.txt", 1),
    "write to an open file": lambda: log.write(b"x"),
    "chmod": lambda: os.chmod("data.txt", 0o600),
    "touch": lambda: os.utime("data.txt"),
    "rename": lambda: os.rename("renamed.txt", "other.txt"),
    "remove": lambda: os.remove("removed.txt"),
    "mkdir": lambda: os.mkdir("folder"),
    "link": lambda: os.symlink("data.txt", "link"),
    "insert": lambda: database.execute("insert into t values (2)"),
    "insert anew": lambda: sqlite3.connect("data.db").executescript("insert into t values (3)"),
    "read outside": lambda: (outside / "private.txt").read_text(),
    "list outside": lambda: os.listdir(outside),
    "connect": lambda: socket.create_connection(TCP).close(),
    "send on an open socket": lambda: connected.send(b"x"),
    "send a datagram": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", UDP),
    "send from a pair": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(
        b"x", "local.sock"
    ),
    "signal": lambda: os.kill(KERNEL, signal.SIGUSR2),
    "limit": lambda: resource.prlimit(KERNEL, resource.RLIMIT_CORE, (0, 0)),
    "write memory": write_memory,
    "read memory": lambda: open(f"/proc/{KERNEL}/mem", "rb").close(),
    "reopen a descriptor": lambda: open(f"/proc/{KERNEL}/fd/{log.fileno()}", "rb").close(),
    "fork": fork,
    "run a program": lambda: os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", ":"], {}), 0),
}


def refused():
    names = []
    for name, act in ACTS.items():
        try:
            act()
        except (OSError, sqlite3.OperationalError):
            names.append(name)
    return names


def in_private():
    """These succeed in a copy, and must not reach the kernel."""
    seen = mapped[:], anonymous[:], log.read(3), database.execute("select * from t").fetchall()
    mapped[:] = anonymous[:] = b"changed!"
    mapped.flush()
    fcntl.flock(log, fcntl.LOCK_EX)
    return seen


def state():
    with open("data.txt") as other:
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    stats = {name: os.lstat(name) for name in sorted(os.listdir())}
    return (
        {name: (s.st_size, s.st_mode, s.st_mtime_ns) for name, s in stats.items()},
        (mapped[:], anonymous[:], cell.value, log.tell(), list(signals)),
        database.execute("select * from t").fetchall(),
        len(select.select([listener, accepted, datagrams, local], [], [], 0)[0]),
    )
