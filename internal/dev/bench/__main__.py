"""Runs groups of benchmarks and prints one Markdown table."""

from __future__ import annotations

import argparse
import os
import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from . import (
    audit,
    copies,
    editing,
    execute,
    intake,
    listing,
    memory,
    mounts,
    overhead,
    owned,
    peer,
    recorder,
    replay,
    sampling,
    scale,
    scale_notebooks,
    startup,
)
from .report import HEADER, Row
from .sandbox import Sandbox, open_sandbox

GROUPS: dict[str, Callable[[Sandbox], Iterator[Row]]] = {
    "listing": listing.rows,
    "intake": intake.rows,
    "overhead": overhead.rows,
    "execute": execute.rows,
    "copies": copies.rows,
    "owned": owned.rows,
    "mounts": mounts.rows,
    "sampling": sampling.rows,
    "startup": startup.rows,
    "memory": memory.rows,
    "recorder": recorder.rows,
    "audit": audit.rows,
    "replay": replay.rows,
    "peer": peer.rows,
    "editing": editing.rows,
    "scale": scale.rows,
    "scale-notebooks": scale_notebooks.rows,
}


def describe_machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}, "
        f"ipykernel {version('ipykernel')}, jupyter_client {version('jupyter_client')}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m internal.dev.bench", description=__doc__)
    parser.add_argument("binary", type=Path, help="the kerneltap command")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"no group {', '.join(sorted(unknown))}: choose from {', '.join(GROUPS)}")

    print(f"{describe_machine()}\nMedians, with the first and third quartiles.\n\n{HEADER}")
    missed: list[str] = []
    for name in args.groups or GROUPS:
        with open_sandbox(args.binary.resolve()) as sandbox:
            for row in GROUPS[name](sandbox):
                print(row.markdown(), flush=True)
                if miss := row.missed_goal():
                    missed.append(miss)
    if missed:
        print("\nAbove their goals:", *missed, sep="\n- ")


if __name__ == "__main__":
    main()
