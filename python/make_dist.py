"""Builds the sdist, a wheel and an archive for each target, and their checksums.

Usage: make_dist.py UV DIRECTORY [OS/ARCH ...]
"""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

from hatch_build import PLATFORM_TAGS, TARGET_VARIABLE

ROOT = Path(__file__).resolve().parent.parent
VERSION = (ROOT / "internal/base/version/VERSION").read_text().strip()
CHECKSUMS = "SHA256SUMS"


def build(uv: str, kind: str, out: Path, target: str = "") -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        command = [uv, "build", f"--{kind}", "--out-dir", scratch, str(ROOT)]
        subprocess.run(command, check=True, env={**os.environ, TARGET_VARIABLE: target})
        [built] = Path(scratch).glob("kerneltap-*")
        return Path(shutil.move(built, out / built.name))


def archive(wheel: Path, target: str) -> None:
    """Packs the wheel's own binary, so that both hold the same bytes."""
    with zipfile.ZipFile(wheel) as contents:
        [script] = [name for name in contents.namelist() if ".data/scripts/" in name]
        files = [(Path(script).name, contents.read(script), 0o755)]
    files += [(name, (ROOT / name).read_bytes(), 0o644) for name in ("LICENSE", "README.md")]

    stem = f"kerneltap_{VERSION}_{target.replace('/', '_')}"
    if target.startswith("windows/"):
        with zipfile.ZipFile(wheel.with_name(f"{stem}.zip"), "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, data, _ in files:
                zipped.writestr(f"{stem}/{name}", data)
        return
    with tarfile.open(wheel.with_name(f"{stem}.tar.gz"), "w:gz") as tar:
        for name, data, mode in files:
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size, entry.mode, entry.mtime = len(data), mode, int(time.time())
            tar.addfile(entry, io.BytesIO(data))


def main(uv: str, directory: str, *targets: str) -> None:
    out = Path(directory)
    out.mkdir(parents=True, exist_ok=True)
    build(uv, "sdist", out)
    for target in targets or PLATFORM_TAGS:
        print(f"building {target}", file=sys.stderr)
        archive(build(uv, "wheel", out, target), target)
    sums = "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
        for path in sorted(out.glob("kerneltap*"))
    )
    (out / CHECKSUMS).write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
