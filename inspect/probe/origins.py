"""Whose code a file or a module is: Python's, an installed library's or the user's."""

from __future__ import annotations

import os
import sys

from .static import loaded

_STANDARD = os.path.dirname(os.__file__) + os.sep
_EXTENSIONS = os.path.join(sys.base_exec_prefix, "DLLs", "")  # on Windows
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


def _is_installed(file: str) -> bool:
    return any(folder in file for folder in _INSTALLED)


def is_own_file(file: str) -> bool:
    """Tell whether a source file is neither Python's nor an installed library's."""
    return file.endswith(".py") and not file.startswith(_STANDARD) and not _is_installed(file)


def is_standard(module: str) -> bool:
    """Tell whether an imported module is part of Python."""
    if module in sys.builtin_module_names:
        return True
    file = loaded(module, "__file__")
    if type(file) is not str or _is_installed(file):
        return False
    return file.startswith((_STANDARD, _EXTENSIONS)) or f"{os.sep}lib-dynload{os.sep}" in file
