"""Runs in a copy: collect what the agent's code prints, displays and raises."""

from __future__ import annotations

import base64
import errno
import io
import json
import re
import sys
import traceback
from collections import deque
from typing import Any

from ..static import is_a, loaded
from .tracer import AGENT_FILE, AGENT_PREFIX

Fields = dict[str, Any]

_STDOUT = 1
_MOST_DISPLAYS = 50
_MOST_DISPLAY_BYTES = 8 << 20
_MOST_TEXT = 100_000
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EBADF, errno.EROFS)
_REFUSAL_TEXT = re.compile(
    r"readonly database|disk I/O error|unable to open database|Permission denied|name resolution"
    r"|File not open for writing|Bad file descriptor|out of pty devices"
)


class Outputs:
    """Takes the place of the kernel's streams and display publisher, which would use ZeroMQ."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._stream = open(_STDOUT, "w", 1, "utf-8", "replace", closefd=False)  # noqa: SIM115
        self._displays: deque[tuple[int, Fields]] = deque()  # each with its size
        self._count = 0
        self._drawn: list[Any] = []

        sys.stdout = sys.stderr = self._stream
        stream_class = loaded("ipykernel.iostream", "OutStream")  # log handlers hold the old ones
        # Properties, because IPython puts a `write` of its own on the instance during a cell.
        stream_class.write = property(lambda _: self._stream.write)
        stream_class.flush = property(lambda _: self._stream.flush)
        shell.kernel.session.send = lambda *_, **__: None
        shell.kernel._allow_stdin = False
        shell.display_pub.publish = self._publish
        shell.display_pub.clear_output = lambda *_, **__: None
        shell.payload_manager.clear_payload()
        _forget_figures()
        pyplot: Any = sys.modules.get("matplotlib.pyplot")
        if getattr(pyplot, "_backend_mod", None) and "inline" not in pyplot.get_backend():
            pyplot.switch_backend("agg")  # a window or a widget cannot be shown from here
            pyplot.show = lambda *_, **__: self.show_figures()

    def show_result(self, value: Any) -> None:
        """Display the value of the last expression."""
        if is_a(value, "matplotlib.figure", "Figure"):
            self._draw(value)
        else:
            self._add("execute_result", self._shell.display_formatter.format(value)[0])

    def show_figures(self) -> None:
        """Display the figures that the code has left open."""
        figures = loaded("matplotlib._pylab_helpers", "Gcf")
        try:
            for manager in list(getattr(figures, "figs", {}).values()):
                if manager.canvas.figure not in self._drawn:
                    self._draw(manager.canvas.figure)
        finally:
            self._drawn.clear()
            _forget_figures()

    def take(self) -> Fields:
        """Return the displays since the last call."""
        for payload in self._shell.payload_manager.read_payload():
            if payload.get("source") == "page":  # as for `len?`
                self._publish(payload["data"])
        self._shell.payload_manager.clear_payload()
        self._stream.flush()
        displays = [display for _, display in self._displays]
        taken = {"displays": displays, "omittedDisplays": self._count - len(displays)}
        self._displays.clear()
        self._count = 0
        return taken

    def _draw(self, figure: Any) -> None:
        file = io.BytesIO()
        figure.savefig(file, format="png", bbox_inches="tight")
        self._drawn.append(figure)
        self._publish({"image/png": file.getvalue()})

    def _publish(self, data: Fields, *_: Any, **__: Any) -> None:
        self._add("display_data", data)

    def _add(self, kind: str, data: Fields) -> None:
        if not data:
            return
        bundle = json.dumps(
            {mime: _ends(item) if mime == "text/plain" else item for mime, item in data.items()},
            default=lambda item: (
                base64.b64encode(item).decode() if type(item) is bytes else str(item)
            ),
        )
        self._count += 1
        self._stream.write(f"\x1e{self._count}\x1f")  # its place among the printed text
        if len(bundle) <= _MOST_DISPLAY_BYTES:
            display = {"number": self._count, "type": kind, "bundle": bundle}
            self._displays.append((len(bundle), display))
        while (
            len(self._displays) > _MOST_DISPLAYS
            or sum(size for size, _ in self._displays) > _MOST_DISPLAY_BYTES
        ):
            self._displays.popleft()


def _forget_figures() -> None:
    """Start the agent's plots on a clean sheet. A figure can still be displayed by its name."""
    getattr(loaded("matplotlib._pylab_helpers", "Gcf"), "figs", {}).clear()


def _ends(text: str) -> str:
    half = _MOST_TEXT // 2
    if len(text) <= _MOST_TEXT:
        return text
    return f"{text[:half]}\n[{len(text) - _MOST_TEXT} characters cut]\n{text[-half:]}"


def name_cells(shell: Any, text: str) -> str:
    """In a traceback, put In[n] in place of the name of a cell's file."""
    counts = shell.compile._filename_map

    def rename(found: re.Match[str]) -> str:
        if found[1].startswith(AGENT_PREFIX):
            return f"Cell {AGENT_FILE}"
        return f"Cell In[{counts[found[1]]}]" if found[1] in counts else found[0]

    return re.sub(r'File "(.*?)"', rename, text)


def describe_error(shell: Any, error: BaseException) -> Fields:
    """Return an error as IOPub would carry it, and whether the copy's limits may be its cause."""
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith(AGENT_PREFIX):
        frames = frames.tb_next
    text = _ends(name_cells(shell, "".join(traceback.format_exception(type(error), error, frames))))
    try:
        value = _ends(str(error))
    except Exception:
        value = ""
    content = {"ename": type(error).__name__, "evalue": value, "traceback": text.splitlines()}
    return {"error": content, "cause": _cause(error, text)}


def _cause(error: BaseException, text: str) -> str:
    if isinstance(error, MemoryError):
        return "memory"
    if "CUDA" in text:
        return "gpu"
    if "created in a thread" in text:
        return "thread"
    refused = isinstance(error, OSError) and error.errno in _REFUSALS
    return "confined" if refused or _REFUSAL_TEXT.search(text) else ""
