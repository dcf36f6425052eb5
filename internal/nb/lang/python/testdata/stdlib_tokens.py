"""Print Python's own tokens for modules of its standard library, one JSON object a module."""

import json
import sys
import sysconfig
import tokenize
from pathlib import Path

LIBRARY = Path(sysconfig.get_path("stdlib"))
SYNTAX_TESTS = ["grammar", "fstring", "tstring", "string_literals"]
# Before 3.12, tokenize splits names at combining marks, which the compiler does not.
if sys.version_info >= (3, 12):
    SYNTAX_TESTS.append("unicode_identifiers")
LAYOUT = {tokenize.NEWLINE: "<newline>", tokenize.INDENT: "<indent>", tokenize.DEDENT: "<dedent>"}

paths = sorted(LIBRARY.glob("*.py"))[:: int(sys.argv[1])]
paths += [path for name in SYNTAX_TESTS for path in LIBRARY.glob(f"test/test_{name}.py")]
for path in paths:
    with tokenize.open(path) as file:
        source = file.read()
        file.seek(0)
        tokens = [
            LAYOUT.get(token.type) or f"{token.start[0]} {token.string}"
            for token in tokenize.generate_tokens(file.readline)
            if not tokenize.tok_name[token.type].endswith(("NL", "ENDMARKER", "_MIDDLE"))
        ]
    holes = sys.version_info >= (3, 12)
    print(json.dumps({"name": path.name, "source": source, "tokens": tokens, "holes": holes}))
