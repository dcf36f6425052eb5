"""Judges edits with nbformat. Each line of input names an original and its edited copy."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from nbformat.validator import iter_validate


def faults(notebook: dict[str, Any]) -> Counter[str]:
    """Names each fault by its rule, and its cell by all but the source."""
    found: Counter[str] = Counter()
    for error in iter_validate(notebook, version=4, version_minor=notebook.get("nbformat_minor")):
        place = list(error.absolute_path)
        if len(place) > 1 and place[0] == "cells":
            place[1] = {**notebook["cells"][place[1]], "source": None}
        found[f"{error.validator} at {place}"] += 1
    return found


def as_jupyter_saves(notebook: dict[str, Any]) -> str:
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


for line in sys.stdin:
    paths = json.loads(line)
    old_text, new_text = (Path(path).read_bytes().decode("utf-8-sig") for path in paths)
    old, new = json.loads(old_text), json.loads(new_text)
    for fault in faults(new) - faults(old):
        print(paths[0], "has a new fault:", fault[:300])
    if old_text == as_jupyter_saves(old) and new_text != as_jupyter_saves(new):
        print(paths[0], "is no longer laid out as Jupyter saves it")
