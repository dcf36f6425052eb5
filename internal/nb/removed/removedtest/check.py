"""Check entries of the table, given as JSON on stdin, against the libraries that are installed.

What an entry names must be gone from its version on, and be there before it.
Prints a line for each fault, and then how many entries were seen to be gone.
"""

from __future__ import annotations

import builtins
import importlib
import inspect
import io
import json
import os
import platform
import re
import sys
import warnings
from typing import Any

os.environ.update(MPLBACKEND="agg", TF_CPP_MIN_LOG_LEVEL="3")
warnings.simplefilter("ignore")
sys.meta_path[:] = [finder for finder in sys.meta_path if "distutils" not in repr(finder).lower()]

MODULES = {"scikit-learn": "sklearn", "ipython": "IPython"}
# What a function needs besides the argument that is checked, where it has to be called.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "date_range": {"start": "2020", "periods": 2},
    "mean_squared_error": {"y_true": [1], "y_pred": [1]},
    "hist": {"x": [1]},
    "Embedding": {"input_dim": 2, "output_dim": 2},
    "LSTM": {"units": 2},
    "GRU": {"units": 2},
    "read_excel": {"io": "absent.xlsx"},
}
VALUES: dict[str, Any] = {
    "axisbg": "red",
    "facecolor": "red",
    "projection": "polar",
    "closed": "left",
    "batch_input_shape": (1, 2, 2),
}


def find(path: str) -> Any:
    """Return what a dotted path names, or None."""
    first, *rest = path.split(".")
    try:
        found = getattr(builtins, first, None) or importlib.import_module(first)
        for name in rest:
            first += "." + name
            found = getattr(found, name) if hasattr(found, name) else importlib.import_module(first)
    except ImportError:
        return None
    return found


def method(path: str) -> Any:
    """Return a function, bound to a small instance if it is a method."""
    owner, _, name = path.rpartition(".")
    if owner in ("pandas.DataFrame", "pandas.Series"):
        return getattr(find(owner)([1], index=find("pandas.to_datetime")(["2020"])), name)
    maker = {"matplotlib.axes.Axes": "gca", "matplotlib.figure.Figure": "gcf"}.get(owner)
    return getattr(find("matplotlib.pyplot." + maker)(), name) if maker else find(path)


def works(spelled: str) -> bool:
    """Whether a name or a call, as the table spells it, can be used."""
    path, _, argument = spelled.rstrip(")").partition("(")
    if find(path) is None or not argument:
        return find(path) is not None
    keyword, _, value = argument.replace('"', "").partition("=")
    function = method(path)
    parameters = inspect.signature(function).parameters
    if argument.startswith("_,"):
        return list(parameters.values())[argument.count(",")].kind != inspect.Parameter.KEYWORD_ONLY
    if not value and keyword in parameters:
        return True
    given = {
        **ARGUMENTS.get(path.rpartition(".")[2], {}),
        keyword: value or VALUES.get(keyword, 1.0),
    }
    try:
        result = function(**given)
        if path.endswith(".context"):
            with result:
                pass
    except (AttributeError, OSError, TypeError, ValueError) as error:
        return (value or keyword) not in str(error)
    return True


def returned(path: str) -> Any:
    """Call a function of the table's -> lines."""
    name = path.rpartition(".")[2]
    if path.startswith("matplotlib"):
        find("matplotlib.pyplot.figure")()
        return method(path)()
    frame = find("pandas.DataFrame")({"a": [1]})
    if name.startswith("read_"):
        if name == "read_excel":  # which needs openpyxl
            return frame if "DataFrame" in inspect.signature(find(path)).return_annotation else None
        data = io.BytesIO()
        getattr(frame, name.replace("table", "csv").replace("read", "to"))(data)
        return find(path)(io.BytesIO(data.getvalue()))
    arguments: dict[str, list[Any]] = {
        "drop": [0],
        "fillna": [0],
        "rename": [str],
        "merge": [frame],
        "astype": [int],
        "query": ["a > 0"],
    }
    arguments.update(join=[frame[[]]], set_index=["a"], sort_values=["a"])
    return find(path)(frame, *arguments.get(name, []))


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def main() -> None:
    request = json.load(sys.stdin)
    gone = 0
    for entry in request["entries"]:
        package, old, new = entry["package"], entry["old"], entry["new"]
        version = (
            platform.python_version()
            if package == "python"
            else find(MODULES.get(package, package)).__version__
        )
        if numbers(version) < numbers(entry["version"]):
            if not works(old):
                print(f"{old} is already gone from {package} {version}")
            continue
        gone += 1
        # Only Colab has the magic, which chose a version that no longer installs.
        if not old.startswith("%") and works(old):
            print(f"{old} is still in {package} {version}")
        if request["current"] and new and not works(new):
            print(f"{new}, for {old}, is not in {package} {version}")
    for path, kind in request["returns"].items():
        if not isinstance(returned(path), find(kind)):
            print(f"{path} does not return {kind}")
    print(gone, "gone")


main()
