"""Load the modules of ondemand/, which a client sends only when an operation needs them."""

from __future__ import annotations

from typing import Any

from .boot import unpatched

ENTRY_MODULES = {  # by operation
    "copy": "copies",
    "modes": "modes",
    "curves": "curves",
    "results": "results",
    "sample": "sampling",
    "sizes": "sizes",
}

_loading = unpatched("_thread", "RLock")()


def _package() -> Any:
    """Return the boot.Package that loaded this module, which may be an older client's."""
    return globals()["__builtins__"]["__import__"].__self__


def has_sources(call: dict[str, Any]) -> bool:
    """Keep the sources that came with a call, and tell whether its operation has its own."""
    _package().sources.update(call.get("sources") or {})
    return ENTRY_MODULES.get(call["operation"], "operations") in _package().sources


def load(module: str) -> Any:
    """Return a module once it is whole: a Package would hand a second thread half of it."""
    with _loading:
        return _package().load(module)
