"""Say whether this IPython and Python could run code, without running it.

syntax.py cells      takes a JSON list of sources on stdin, and lists where each fails, or 0
syntax.py stdlib N   lists the source of one in N modules of the standard library
"""

import ast
import json
import sys
import sysconfig
import tokenize
import warnings
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell


def called_magic(node: ast.stmt) -> tuple[str, list[str]]:
    """Return the kind and arguments of a statement that IPython made of a magic."""
    call = node.value if isinstance(node, (ast.Expr, ast.Assign)) else None
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        return call.func.attr, [str(getattr(argument, "value", "?")) for argument in call.args]
    return "", []


def failing_line(shell: InteractiveShell, source: str) -> int:
    blank = source[: len(source) - len(source.lstrip())].count("\n")
    try:
        for node in ast.parse(shell.transform_cell(source)).body:
            # IPython compiles each statement by itself.
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            compile(ast.Module([node], []), "cell", "exec", flags, dont_inherit=True)
            kind, arguments = called_magic(node)
            if kind == "run_line_magic" and arguments[0][:1] in ("", "%"):
                return blank + int(node.lineno)  # no line magic has such a name
            if kind == "run_cell_magic" and arguments[0] in ("time", "timeit", "capture", "prun"):
                line = failing_line(shell, arguments[2])
                return line and blank + 1 + line
    except Exception as error:  # the transformers raise several kinds
        return blank + int(getattr(error, "lineno", None) or 1)
    return 0


def stdlib(stride: int) -> list[str]:
    root = Path(sysconfig.get_path("stdlib"))
    paths = [p for p in root.rglob("*.py") if "site-packages" not in p.relative_to(root).parts]
    sources = []
    for path in sorted(paths)[::stride]:
        try:
            with tokenize.open(path) as file:
                source = file.read()
            compile(source, "module", "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            continue
        sources.append(source)
    return sources


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "stdlib":
        print(json.dumps(stdlib(int(sys.argv[2]))))
    else:
        ipython = InteractiveShell.instance()
        print(json.dumps([failing_line(ipython, source) for source in json.load(sys.stdin)]))
