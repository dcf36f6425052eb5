"""Finds the binary. PATH is no help: Jupyter does not activate a kernel's environment."""

from __future__ import annotations

import os

# Neither pathlib nor typing: importing them would delay a kernel's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NAME = "kerneltap.exe" if os.name == "nt" else "kerneltap"


class KerneltapError(Exception):
    """A failure whose text is fit to show to the user."""


def find() -> str:
    for path in _candidates():
        if os.path.isfile(path):
            return os.path.normpath(path)
    raise KerneltapError(
        f"the {NAME} program is missing from this Python environment. "
        "Install the package again, from its wheel or its clone."
    )


def _candidates() -> Iterator[str]:
    site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    yield os.path.join(site, "bin", NAME)  # pip install --target, whose record is wrong
    yield from _recorded(site)

    # An editable install leaves the package in the clone, away from its record.
    import sysconfig

    yield os.path.join(sysconfig.get_path("scripts"), NAME)
    for scheme in sysconfig.get_scheme_names():
        if scheme.endswith("_user"):
            yield os.path.join(sysconfig.get_path("scripts", scheme), NAME)


def _recorded(site: str) -> Iterator[str]:
    """Yields where the installer says it put the binary, which holds for every scheme."""
    try:
        for entry in os.listdir(site):
            if entry.startswith("kerneltap-") and entry.endswith(".dist-info"):
                with open(os.path.join(site, entry, "RECORD"), encoding="utf-8") as record:
                    paths = [line.rsplit(",", 2)[0].strip('"') for line in record]
                yield from (os.path.join(site, p) for p in paths if os.path.basename(p) == NAME)
    except OSError:
        return
