"""How much memory a copy may take before the kernel could run short."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from .linux import field, read_file

MIB = 1 << 20
# The reserve is what a cell can take between two checks of a watchdog, and then some.
_RESERVE_SHARE = 10
_LEAST_RESERVE = 256 * MIB
_MOST_RESERVE = 2048 * MIB
_NEEDED_TO_START = 128 * MIB
CHECK_SECONDS = 0.05


class _Controller(NamedTuple):
    """What one version of cgroups calls its files."""

    limits: tuple[str, ...]
    usage: str
    reclaimable: str  # in memory.stat


_V1 = _Controller(("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file")
_V2 = _Controller(("memory.max", "memory.high"), "memory.current", "inactive_file")


class Headroom:
    """The machine's memory, and that of each cgroup above this process that has a limit."""

    def __init__(self, proc: str = "/proc") -> None:
        self._meminfo = f"{proc}/meminfo"
        self._total = field(read_file(self._meminfo), "MemTotal") * 1024
        self._groups = []
        for folder, controller in _cgroups(proc):
            limits = [read_file(f"{folder}/{name}").strip() for name in controller.limits]
            limit = min((int(text) for text in limits if text.isdigit()), default=self._total)
            if limit < self._total:
                self._groups.append((folder, controller, limit))

    def allows_start(self) -> bool:
        """Tell whether there is enough for a new copy."""
        return self.spare() >= _NEEDED_TO_START

    def spare(self) -> int:
        """Return the bytes that are free beyond the reserve, under the tightest limit."""
        spare = field(read_file(self._meminfo), "MemAvailable") * 1024 - _reserve(self._total)
        for folder, controller, limit in self._groups:
            used = int(read_file(f"{folder}/{controller.usage}") or limit)
            cache = field(read_file(f"{folder}/memory.stat"), controller.reclaimable)
            spare = min(spare, limit - used + cache - _reserve(limit))
        return spare


def _reserve(limit: int) -> int:
    return min(max(limit // _RESERVE_SHARE, _LEAST_RESERVE), _MOST_RESERVE)


def _cgroups(proc: str) -> Iterator[tuple[PurePosixPath, _Controller]]:
    """Yield the folder of this process's memory cgroup, and those of its visible ancestors."""
    own = {}
    for row in read_file(f"{proc}/self/cgroup").splitlines():
        _, controllers, path = row.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            own[_V1 if controllers else _V2] = PurePosixPath(path)
    for row in read_file(f"{proc}/self/mountinfo").splitlines():
        if " - cgroup" not in row:
            continue
        _, _, _, root, mount, *_, kind, _, options = row.split()
        controller = _V2 if kind == "cgroup2" else _V1
        if controller in own and (controller is _V2 or "memory" in options.split(",")):
            group = own[controller]
            inner = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
            for level in (inner, *inner.parents):
                yield mount / level, controller
