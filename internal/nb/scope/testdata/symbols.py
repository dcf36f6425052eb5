"""Say which global names code uses and binds, according to ast and symtable, as lines of JSON.

symbols.py stdlib N   takes each top-level statement of one in N modules of the standard library
symbols.py cells      takes a JSON list of [name, source] on stdin, through IPython's transformer
"""

import ast
import json
import re
import symtable
import sys
import sysconfig
import tokenize
import warnings
from collections.abc import Iterator
from pathlib import Path


class Plain(ast.NodeTransformer):
    """Rewrites what symtable reports differently from how it runs, or from version to version."""

    def __init__(self) -> None:
        self.at_top = True

    def visit_scope(self, node: ast.AST) -> ast.AST:
        outer, self.at_top = self.at_top, False
        self.generic_visit(node)
        self.at_top = outer
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_scope

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        return [self.generic_visit(node), ast.Expr(node.target)]

    def visit_Delete(self, node: ast.Delete) -> list[ast.AST]:
        return [self.generic_visit(node), *map(ast.Expr, node.targets)]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if self.at_top and node.value is None and isinstance(node.target, ast.Name):
            return ast.Expr(node.annotation)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.module == "__future__":
            node.module = "future"  # keeps annotations in the table
        return node

    # From 3.12 on, the variables of other comprehensions are merged into the table around them.
    def visit_ListComp(self, node: ast.ListComp | ast.SetComp) -> ast.AST:
        return self.generic_visit(ast.GeneratorExp(node.elt, node.generators))

    def visit_SetComp(self, node: ast.SetComp) -> ast.AST:
        return self.visit_ListComp(node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        pair = ast.Tuple([node.key, node.value], ast.Load())
        return self.generic_visit(ast.GeneratorExp(pair, node.generators))


def describe(tree: ast.Module) -> dict[str, list[str]]:
    """A class's own name that it also reads is "optional": symtable cannot say which came first."""
    found: dict[str, set[str]] = {"uses": set(), "binds": set(), "optional": set()}

    def walk(table: symtable.SymbolTable, top: bool, class_names: set[str]) -> None:
        in_class = table.get_type() == "class"
        if in_class:
            class_names = {s.get_name() for s in table.get_symbols() if s.is_local()} | {
                "__module__",
                "__qualname__",
            }
        elif table.get_type() == "function":
            class_names = (
                set()
            )  # unlike the scopes of type parameters and aliases, it cannot see them
        for symbol in table.get_symbols():
            name = symbol.get_name()
            if name.startswith(".") or name in ("__classdict__", "__type_params__"):
                if symbol.is_referenced():
                    found["optional"].add(name)
                continue
            # symtable takes the locals of any function named "top" for globals.
            is_global = (
                top or symbol.is_declared_global() or (symbol.is_global() and not symbol.is_local())
            )
            if symbol.is_referenced():
                if name in class_names or name == "__class__":
                    found["optional"].add(name)
                elif is_global:
                    found["uses"].add(name)
            if is_global and (symbol.is_assigned() or symbol.is_imported()):
                found["binds"].add(name)
        for child in table.get_children():
            walk(child, False, class_names)

    walk(symtable.symtable(ast.unparse(Plain().visit(tree)), "cell", "exec"), True, set())
    return {key: sorted(names) for key, names in found.items()}


def parse(source: str) -> ast.Module | None:
    try:
        compile(source, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return ast.parse(source)


def stdlib(stride: int) -> Iterator[dict[str, object]]:
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(
        p for p in root.rglob("*.py") if "site-packages" not in p.relative_to(root).parts
    )[::stride]:
        try:
            with tokenize.open(path) as file:
                source = file.read()
        except (SyntaxError, ValueError):
            continue
        module, lines, done = parse(source), source.split("\n"), 0
        for statement in module.body if module else []:
            last = statement.end_lineno or 0
            text, done = "\n".join(lines[done:last]), last
            if text and (tree := parse(text)):
                yield {
                    "name": f"{path.relative_to(root)}:{statement.lineno}",
                    "source": text,
                    **describe(tree),
                }


class Magics(ast.NodeTransformer):
    """Puts back the code that %time, %timeit and %%capture run, and drops IPython's other calls."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.hoisted: list[ast.stmt] = []

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not re.fullmatch(
            r"get_ipython\(\)\.(run_(line|cell)_magic|system|getoutput)", ast.unparse(node.func)
        ):
            return self.generic_visit(node)
        name, line, body = [*(ast.literal_eval(argument) for argument in node.args), "", ""][:3]
        if name in ("time", "prun"):
            self.hoisted += self.read(body or line)
        elif name == "capture":
            self.hoisted += self.read(body) + self.read(
                "".join(f"{w} = 0\n" for w in line.split() if w[0] != "-")
            )
        elif name == "timeit":
            function = ast.parse("def _timed(): pass").body[0]
            assert isinstance(function, ast.FunctionDef)
            function.body += self.read(
                re.sub(r"^(-[nrp] ?\d+ *|-[oqtc] *)*", "", line)
            ) + self.read(body)
            self.hoisted.append(function)
        else:
            self.texts += [name, line, body]
        return ast.Constant(0)

    def read(self, source: str) -> list[ast.stmt]:
        from IPython.core.inputtransformer2 import TransformerManager

        tree = parse(TransformerManager().transform_cell(source))
        if tree is None:
            raise SyntaxError
        outer, self.hoisted = self.hoisted, []
        body: list[ast.stmt] = self.visit(tree).body + self.hoisted
        self.hoisted = outer
        return body


def cells() -> Iterator[dict[str, object]]:
    for name, source in json.load(sys.stdin):
        magics = Magics()
        try:
            found = describe(ast.Module(magics.read(source), []))
        except (SyntaxError, ValueError, tokenize.TokenError):
            yield {"name": name, "source": source, "malformed": True}
            continue
        found["binds"] = [bound for bound in found["binds"] if bound != "_timed"]
        yield {
            "name": name,
            "source": source,
            "magicWords": re.findall(r"\w+", " ".join(magics.texts)),
            **found,
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for record in stdlib(int(sys.argv[2])) if sys.argv[1] == "stdlib" else cells():
        print(json.dumps(record))
