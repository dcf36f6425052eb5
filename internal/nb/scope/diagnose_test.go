package scope

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// validCells run under some Python from 3.9 to 3.14.
var validCells = []string{
	"pip install x", "cd data", "\nls -l ~/a", "cd ..", "pprint a b", "edit a.py", "%%capture\npip install x", "time x = 1", "# a\nls -l",
	"%%sql\nselect * from a", "%%time\n%%bash\nls (", "%%timeit -n 3 a = 1\na", "if a:\n  %%time\n", "a = !ls (\nif a: b = %pwd", "np.*load*?", "isn't it?",
	"try: a\nexcept A, B: b", "try: a\nexcept* A: b", "type A[T] = list[T]", "def f[T: int = str](a: T, /, *b: *T, c, **d): pass", "t'{a}'",
	`f"{a["b"]!r:>{c}} {{}} \N{EM DASH}"`, "f'{a for a in b}'", "f'{a = }'", "with (a as b, c): pass", "with (*a, b): pass", "await a",
	"match a:\n case {'b': [1, *c], 'e': F(g=-1) | None, **d} if h: pass", "def f(): return (await a for a in b)", "async def f():\n async with a: [b async for b in c]",
	"print >>a, b", "print (a), b", `r"C:\Users" '\d\x41\u0041\U00000041\N{EM DASH}'`, `b'\u' Rb'\x'`, "0, 00, 0_0, 09.5, 09j, 1_0e1_0, 0x_fF, 0b1, 0o7, 1if a else 2",
	"  a\n  b", "    a\nif b:\n  c", "\ta\nif b:\n  c", "cd ../a b", "\\\n# a\nb", "    # a\n  b\n  c", "if a:\n\tb\n\tif c:\n\t    d", ">>> if a:\n...     b", "a = 1\nglobal a", "a・b = 1",
	"f(a=f(a=1), b=lambda a, b: 1)", "f(a=1, *b, **c, d=2)", "*a, b = *c, d", "a[*b]", "def f(a=lambda a: 1): pass",
	"a = " + strings.Repeat("[b for b in ", 3) + "c" + strings.Repeat("]", 3),
}

func TestCellsThatMayRun(t *testing.T) {
	others := []string{"%sql select *\nfrom a b", "%spark.r\na <- b c", "%md\n# A title\nand text", strings.Repeat("lambda: ", 500) + "1"}
	for _, source := range append(others, validCells...) {
		if fault := Read(source, python.IPython).Syntax; fault != nil {
			t.Errorf("%q: %+v", source, fault)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		"a = sum([1,\n 2\n!ls":            "1 `[` is never closed",
		"a = (1,\n 2]":                    "2 `]` does not match the `(` of line 1",
		"a\nb)":                           "2 `)` closes nothing",
		"a\nf('b)":                        "2 a string is never closed",
		"f'{a'":                           "1 a string is never closed",
		"f'a}'":                           "1 `}` closes nothing",
		"Now we load the data":            "1 unexpected `we`",
		"print the first rows":            "1 unexpected `the`",
		"```python\na\n```":               "1 unexpected backtick",
		"a = “b”":                         "1 the character U+201C is not allowed",
		"if a\n b":                        "1 a `:` is missing",
		"if a:\n # b\n\n":                 "1 an indented block is missing",
		"a\n b":                           "2 unexpected indent",
		"if a:\n\tb\n        c":           "3 the indentation matches no block above, or mixes tabs and spaces",
		"# a\n  b\nc":                     "2 unexpected indent",
		"a.b()?":                          "1 `?` follows a call",
		"history = a b":                   "1 unexpected `b`",
		"a =":                             "1 the statement is incomplete",
		`open("C:\Users")`:                "1 a malformed `\\U` escape in a string",
		"f(a=1,\n a=2)":                   "2 a keyword argument is repeated",
		"f(a=1, b)":                       "1 a positional argument follows a keyword argument",
		"def f(a, a): pass":               "1 a parameter is repeated",
		"def f(): await a":                "1 `await` outside an async function",
		"def f():\n nonlocal a\n b":       "2 `nonlocal` names no variable of an outer function",
		"%%time\na\nreturn":               "3 `return` outside a function",
		"date(2020, 09, 1)":               "1 a number with a leading zero",
		"# a\n%%time\nb":                  "2 a cell magic must be on the first line, even above comments",
		"a\n%%time\nb":                    "2 a cell magic must be on the first line",
		"a\n% matplotlib inline":          "2 a space follows the `%` of a magic",
		"pip install a\npip install b":    "1 `pip` needs a `%` in a cell of several lines",
		"# a\npip install b":              "2 `pip` needs a `%` in a cell of several lines",
		"%load_ext a\nb c":                "2 unexpected `c`",
		"a\nif b: print 'n is', n":        "2 Python 2: `print` as a statement",
		"print a.b(c)":                    "1 Python 2: `print` as a statement",
		"exec 'a' in b":                   "1 Python 2: `exec` as a statement",
		"raise A, 'b'":                    "1 Python 2: `raise` with a comma",
		"a = `b`":                         "1 Python 2: backticks",
		"a <> b":                          "1 Python 2: the operator `<>`",
		"a = 0755":                        "1 Python 2: a number with a leading zero",
		"sorted(a, key=lambda (k, v): v)": "1 Python 2: a tuple as a parameter",
	} {
		got := "nothing"
		if fault := Read(source, python.IPython).Syntax; fault != nil {
			got = fmt.Sprint(fault.Line, " ", map[bool]string{true: python2}[fault.Python2], fault.Reason)
		}
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestNamesThatABrokenCellMeant(t *testing.T) {
	const source = "import a as b\nc, d = u(v=w)\nx.y = x[z] = 1\nfor e in u:\n  with u as f: g = (\nh = 1\ndef i(): pass"
	if got := strings.Join(Read(source, python.IPython).Syntax.Names, " "); got != "a b c d e f g h i" {
		t.Errorf("got %s", got)
	}
}

func TestHugeLiteralsAreSkipped(t *testing.T) {
	items := strings.Repeat("[1, 'a'],\n", 40_000)
	for source, want := range map[string]string{
		"a = f([" + items + "], k=b)\nc":                  "f b =a c",
		"a[" + items + "]":                                "a",
		"a = " + strings.Repeat("1 + ", 100_000) + "1\nc": "=a c",
	} {
		var scanner python.Scanner
		scanner.Reset(source, python.IPython)
		cell := Read(source, python.IPython)
		if got, tokens := spell(cell.Effects), len(scanner.Next()); got != want || cell.Syntax != nil || tokens > 70_000 {
			t.Errorf("%.20q gives %.40s in %d tokens, and %+v", source, got, tokens, cell.Syntax)
		}
	}
	if fault := Read("a = ["+items+"]\nb c", python.IPython).Syntax; fault == nil || fault.Line != 40_002 {
		t.Errorf("below a huge literal: %+v", fault)
	}
}
