"""What %load_ext, %unload_ext and %kerneltap do."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from kerneltap import _command
from kerneltap._binary import KerneltapError

MAGIC = "kerneltap"
NEEDS_KERNEL = (
    "this needs a Jupyter kernel, and terminal IPython is not one. "
    "Use a notebook or `jupyter console`."
)


def load(shell: InteractiveShell) -> None:
    def kerneltap(line: str) -> None:
        """Show whether coding agents can see this kernel, or run a command on this notebook.

        %kerneltap                 whether this kernel is connected and recorded
        %kerneltap audit [FLAGS]   audit the notebook as last saved; see --help
        %kerneltap check [FLAGS]   show where this kernel and the saved notebook disagree
        """
        with _reporting():
            _dispatch(shell, line)

    shell.magics_manager.register_function(kerneltap, "line", MAGIC)
    with _reporting():
        _require_kernel(shell)
        with _reporting("Not connected; `%reload_ext kerneltap` tries again."):
            answer = _command.ask("connect", _connection_file())
            for warning in answer.get("warnings") or ():
                _warn(warning)
            print(_describe(answer["kernel"]))


def unload(shell: InteractiveShell) -> None:
    if _is_reloading():
        return
    shell.magics_manager.magics["line"].pop(MAGIC, None)
    if not _has_kernel(shell):
        return
    with _reporting("Agents may still see this kernel; run `kerneltap disconnect` in a terminal."):
        answer = _command.ask("disconnect", _connection_file())
        for warning in answer.get("warnings") or ():
            _warn(warning)
        print("kerneltap: disconnected. Agents cannot see this kernel; its recording is deleted.")


def _is_reloading() -> bool:
    """%reload_ext unloads first, and only the caller's name tells it from %unload_ext."""
    return any(
        frame.f_code.co_name == "reload_extension"
        and frame.f_globals.get("__name__") == "IPython.core.extensions"
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def _status(arguments: list[str]) -> None:
    if arguments:
        raise UsageError("%kerneltap status takes no arguments.")
    kernel = _this_kernel()
    print(_describe(kernel))
    print(f"Kernel {kernel['id']}, notebook {kernel['notebook'] or 'unknown'}")


def _audit(flags: list[str]) -> None:
    notebook = _this_kernel()["notebook"]
    if not notebook:
        raise KerneltapError("this kernel's notebook is unknown. Run `kerneltap audit PATH`.")
    _command.show("audit", notebook, *flags)


def _check(flags: list[str]) -> None:
    _command.show("check", "--kernel", _this_kernel()["id"], *flags)


SUBCOMMANDS: dict[str, Callable[[list[str]], None]] = {
    "status": _status,
    "audit": _audit,
    "check": _check,
}


def _dispatch(shell: InteractiveShell, line: str) -> None:
    _require_kernel(shell)
    try:
        # A backslash on Windows is part of a path.
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise UsageError(f"%kerneltap cannot read its arguments: {error}.") from None
    name, *arguments = words or ["status"]
    if name not in SUBCOMMANDS:
        raise UsageError(f"%kerneltap has no command {name!r}. Use {' or '.join(SUBCOMMANDS)}.")
    SUBCOMMANDS[name](arguments)


def _describe(kernel: dict[str, Any]) -> str:
    if not kernel["connected"]:
        return "kerneltap: not connected. `%reload_ext kerneltap` connects this kernel."
    plots = (
        "Recording: the newest 20 plots are kept for an agent that starts later."
        if kernel["recorded"]
        else "Not recording: an agent gets only the plots drawn while it runs."
    )
    return (
        "kerneltap: connected. Your agents can see this kernel's variables, code, output and plots."
        f"\n{plots} `%unload_ext kerneltap` disconnects. A restart does not, though IPython then"
        " says that the extension is not loaded: load it, then unload it."
    )


def _this_kernel() -> dict[str, Any]:
    """Returns this kernel's row of `kerneltap kernels`, with the notebook's full path."""
    # The path is relative to the workspace. This folder exists wherever %cd has gone.
    workspace = os.path.dirname(os.path.realpath(__file__))
    kernels: list[dict[str, Any]] = _command.ask("kernels", "--workspace", workspace)["kernels"]
    for kernel in kernels:
        if kernel.get("pid") == os.getpid():
            if kernel["notebook"]:
                kernel["notebook"] = os.path.join(workspace, kernel["notebook"])
            return kernel
    raise KerneltapError("this kernel was not found. Run `kerneltap doctor` in a terminal.")


def _connection_file() -> str:
    # Only ipykernel tells, and not if %cd has left a file with a relative path behind.
    with contextlib.suppress(KeyError, RuntimeError, OSError):
        return os.path.abspath(str(sys.modules["ipykernel.connect"].get_connection_file()))
    return str(_this_kernel()["connectionFile"])


def _has_kernel(shell: InteractiveShell) -> bool:
    return getattr(shell, "kernel", None) is not None


def _require_kernel(shell: InteractiveShell) -> None:
    if not _has_kernel(shell):
        raise KerneltapError(NEEDS_KERNEL)


@contextlib.contextmanager
def _reporting(consequence: str = "") -> Iterator[None]:
    """Prints a failure of ours. Raising it would abort the cells that the user has queued."""
    try:
        yield
    except KerneltapError as error:
        _warn(f"{error}\n{consequence}".rstrip())


def _warn(message: str) -> None:
    print(f"kerneltap: {message}", file=sys.stderr)
