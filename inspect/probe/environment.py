"""Describe the kernel's process and its packages.

While a cell computes, each system call makes this thread wait milliseconds for the GIL, and
importlib.metadata makes thousands. So names and versions come from the names of metadata
folders, and files are read only for a module whose distribution has another name.
"""

from __future__ import annotations

import contextlib
import functools
import os
import platform
import re
import sys
from collections.abc import Container, Iterable
from types import ModuleType
from typing import Any, NamedTuple

from .imports import origin
from .listing import names_in, value_in
from .text import matches

_MAX_PACKAGES = 1000
_MAX_FILE_BYTES = 1 << 22
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([\w.]+)", re.MULTILINE)
_MODULE_DICT = vars(ModuleType)["__dict__"]


class Distribution(NamedTuple):
    """An installed distribution, and where its metadata is."""

    name: str
    version: str
    directory: str
    folder: str


def describe_environment(
    shell: Any, request: dict[str, Any], partial: dict[str, Any]
) -> dict[str, Any]:
    """Describe the process. `partial` holds the packages found so far, in case time runs out."""
    partial.update(
        language="python",
        version=platform.python_version(),
        interpreter=sys.executable or "",
        directory=_working_directory(),
        memoryBytes=resident_bytes(),
        packages=[],
        incomplete=True,
    )
    installed = _installed()
    pattern = request.get("filter")
    if pattern:
        partial["packages"] = _packages(
            d for d in installed.values() if matches(d.name, _normal(pattern))
        )
        return {**partial, "incomplete": False}

    modules, asked = _imported(), imported_by_user(shell)
    found: set[Distribution] = set()
    direct: set[Distribution] = set()
    for name in sorted(
        modules, key=lambda name: _normal(name) not in installed
    ):  # quick ones first
        owner = installed.get(_normal(name)) or _owner(name, modules[name], installed.values())
        if owner is not None:
            found.add(owner)
            if any(f"{module}.".startswith(f"{name}.") for module in asked):
                direct.add(owner)
            partial["packages"] = _packages(found, direct)
    return {**partial, "incomplete": False}


def imported_by_user(shell: Any) -> set[str]:
    """Return the modules that the user's names come from, or that their cells name."""
    namespace, hidden = shell.user_ns, shell.user_ns_hidden
    found = {
        origin(name, value_in(namespace, name))
        for name in names_in(namespace)[:50_000]
        if value_in(hidden, name) is not value_in(namespace, name)
    }
    cells = value_in(namespace, "_ih")
    for cell in cells[-2000:] if type(cells) is list else ():
        if type(cell) is str and "import" in cell:
            found.update(_IMPORT.findall(cell[:100_000]))
    return found - {""}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _packages(
    distributions: Iterable[Distribution], direct: Container[Distribution] = ()
) -> list[dict[str, Any]]:
    first = sorted(distributions)[:_MAX_PACKAGES]
    return [{"name": d.name, "version": d.version, "direct": d in direct} for d in first]


def _installed() -> dict[str, Distribution]:
    found: dict[str, Distribution] = {}
    for directory in list(sys.path):
        for folder in _entries(directory) if type(directory) is str else ():
            stem, _, kind = folder.rpartition(".")
            if kind in ("dist-info", "egg-info"):
                name, _, rest = stem.partition("-")
                version = rest.partition("-")[0] or _declared_version(
                    os.path.join(directory, folder)
                )
                found.setdefault(
                    _normal(name), Distribution(_normal(name), version, directory, folder)
                )
    return found


def _entries(directory: str) -> list[str]:
    """List a directory, from the import system's copy when that is fresh."""
    try:
        finder: Any = sys.path_importer_cache.get(directory)
        if getattr(finder, "_path_mtime", None) == os.stat(directory or ".").st_mtime:
            return list(finder._path_cache)
        return os.listdir(directory or ".")
    except (OSError, ValueError, AttributeError):
        return []


def _declared_version(folder: str) -> str:
    match = re.search(r"^Version: *(\S+)", _read(os.path.join(folder, "PKG-INFO")), re.MULTILINE)
    return match[1] if match else ""


def _imported() -> dict[str, dict[str, Any]]:
    """Return the outermost imported modules that have a file, with their namespaces."""
    with_file = {}
    for name, module in sys.modules.copy().items():
        if type(name) is str and name.count(".") < 3 and issubclass(type(module), ModuleType):
            namespace = _MODULE_DICT.__get__(
                module
            )  # any attribute access would wake a lazy module
            if type(namespace.get("__file__")) is str:
                with_file[name] = namespace
    return {
        name: namespace
        for name, namespace in with_file.items()
        if not name.startswith("_")
        and not {name.partition(".")[0], name.rpartition(".")[0]} - {name} & with_file.keys()
    }


def _owner(
    module: str, namespace: dict[str, Any], installed: Iterable[Distribution]
) -> Distribution | None:
    """Find the distribution whose files hold a module, trying the likeliest first."""
    path = module.replace(".", os.sep)
    word = _normal(module.rpartition(".")[2])
    version = namespace.get("__version__")
    beside = [
        d for d in installed if namespace["__file__"].startswith(os.path.join(d.directory, path))
    ]
    beside.sort(
        key=lambda d: (word not in d.name, type(version) is not str or version != d.version)
    )
    return next(
        (d for d in beside if module in _provided(os.path.join(d.directory, d.folder))), None
    )


@functools.lru_cache(maxsize=2048)
def _provided(folder: str) -> frozenset[str]:
    """Return the outer modules that a distribution installs."""
    record = _read(os.path.join(folder, "RECORD"))
    paths = re.findall(
        r"^((?:\w+/){0,2}\w+)/__init__\.py,|^(\w+)\.[\w.-]*(?:py|so|pyd),", record, re.MULTILINE
    )
    names = [(package or module).replace("/", ".") for package, module in paths]
    return frozenset(names or _read(os.path.join(folder, "top_level.txt")).split())


def _read(path: str) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY)  # half the system calls of open()
        try:
            return os.read(descriptor, _MAX_FILE_BYTES).decode(errors="replace")
        finally:
            os.close(descriptor)
    except OSError:
        return ""


def _working_directory() -> str:
    try:
        return os.getcwd()
    except OSError:  # it has been deleted
        return ""


def resident_bytes() -> int:
    """Return the memory that this process has, or 0 if that is unknown."""
    pages = _read("/proc/self/statm").split()
    if pages and sys.platform != "win32":
        return int(pages[1]) * os.sysconf("SC_PAGE_SIZE")
    with contextlib.suppress(Exception):
        return int(sys.modules["psutil"].Process().memory_info().rss)  # ipykernel imports it
    return 0
