"""Starts the recorder for the "Python 3 (kerneltap)" kernelspec, and sees to its encryption.

kernel.json calls `record` and then runs ipykernel in the same process, whatever happened here.
It holds that code itself because every Jupyter sees the spec of a --user install, even one
whose Python cannot import this package.
"""

from __future__ import annotations

import os
import sys

from kerneltap import _binary, _curve


def _connection_file() -> str:
    for argument in sys.argv:
        if argument.startswith("--f="):  # VS Code's form, quoted if it has a space
            return argument.removeprefix("--f=").strip('"')
    return sys.argv[sys.argv.index("-f") + 1]


def record() -> None:
    connection_file = _connection_file()
    _curve.ensure_encrypted(connection_file)
    command = [_binary.find(), "launch", "--connection-file", connection_file]
    _start_detached([*command, "--pid", str(os.getpid())])


if sys.platform == "win32":

    def _start_detached(command: list[str]) -> None:
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        subprocess.Popen(command, stdin=subprocess.DEVNULL, creationflags=flags)

else:

    def _start_detached(command: list[str]) -> None:
        # Through a child that ends at once, so that the user's os.wait() finds none of ours.
        child = os.fork()
        if child:
            os.waitpid(child, 0)
            return
        try:
            os.setsid()
            os.posix_spawn(command[0], command, os.environ)
        except OSError as error:
            print("kerneltap: this kernel is not recorded:", error, file=sys.stderr, flush=True)
        finally:
            os._exit(0)
