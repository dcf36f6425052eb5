package python

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

func summary(source string) string {
	cell := Read(source)
	var parts []string
	add := func(format string, values ...any) { parts = append(parts, fmt.Sprintf(format, values...)) }
	for _, v := range cell.Imports {
		add("import %s:%d%s", v.Module, v.Line, map[bool]string{true: "?"}[v.Optional])
	}
	for _, v := range cell.Assignments {
		add("%s=", v.Name)
	}
	for _, v := range cell.Calls {
		add("%s(%d)", v.Name, len(v.Arguments))
	}
	for _, v := range cell.Strings {
		add("%q", v.Text)
	}
	for _, v := range cell.Commands {
		add("$%s:%d", strings.Join(v.Words, " "), v.Line)
	}
	if cell.Unparsed {
		add("unparsed")
	}
	return strings.Join(parts, ", ")
}

var examples = map[string]string{
	"import a.z, b as c":                              "import a:1, import b:1",
	"'''\nimport a\n'''\n# import b":                  "",
	"import the data first":                           "unparsed",
	"from . import a\nfrom b.c import (d,\ne)":        "import :1, import b:2",
	"try: import a\nexcept ImportError: pass":         "import a:1?",
	"try:\n import a\nexcept KeyError:\n pass":        "import a:2",
	"%%capture cap\n%%time\nimport math":              "import math:3",
	"%time x = f()":                                   "x=, f(0)",
	"%timeit -n 3 -o f(1,\nimport a":                  "import a:2, f(0), unparsed",
	"%%writefile a.py\nimport a":                      "",
	"%%R\nlibrary(a)":                                 "",
	"%sql\nselect f(x)":                               "",
	"%sql select 1\nimport a":                         "import a:2",
	"%%script bash\nls a":                             "$ls a:2",
	"history = [1]":                                   "history=",
	"history.append(2)":                               "history.append(1)",
	"time - start":                                    "",
	"ls *.py":                                         "$ls *.py:1",
	"pip install rich":                                "$pip install rich:1",
	"r = (10\n% 3)":                                   "r=",
	"!echo a \\\n b\nimport c":                        "import c:3, $echo a b:1",
	"files = !echo q":                                 "files=, $echo q:1",
	"if a:\n  %cd b":                                  "$cd b:2",
	"np.sum??\n?len":                                  "",
	">>> for a in b:\n...     import c":               "import c:2",
	"In [1]: if a:\n   ...:     import c":             "import c:2",
	"  import a\n  import b":                          "import a:1, import b:2",
	"print `a`, 10L, ur'b'\nimport c":                 `import c:2, "b"`,
	"f(a,\nimport b":                                  "import b:2, f(0), unparsed",
	`é = t"/a/{g("b")!r:>{w}}{{" 'c\n'`:               `é=, g(1), "/a/{}{c\n", "b"`,
	`f(lambda a, b: 1, k=r"C:\d").g(x for x, y in z)`: `f(2), .g(1), "C:\\d"`,
}

func TestRead(t *testing.T) {
	for source, want := range examples {
		if got := summary(source); got != want {
			t.Errorf("%q gives %s, want %s", source, got, want)
		}
	}
}

func checkInvariants(t *testing.T, source string) {
	var s Scanner
	s.Reset(source, IPython)
	end, line := 0, 1
	for tokens := s.Next(); len(tokens) > 0; tokens = s.Next() {
		for _, token := range tokens {
			if token.Offset < end || source[token.Offset:token.End()] != token.Text {
				t.Fatalf("%q: %+v is out of place", source, token)
			}
			if line += strings.Count(source[end:token.Offset], "\n"); int(token.Line) != line {
				t.Fatalf("%q: %+v is on line %d", source, token, line)
			}
			end, line = token.End(), line+strings.Count(token.Text, "\n")
		}
	}
	Read(source)
	ReadSharing(source, Databricks, new(facts.Memory), func([]Token) {})
}

func TestAnyTextKeepsItsPlaces(t *testing.T) {
	pieces := strings.Split("f\"|'|\"|'''|{|}|(|)|[|]|\n|\n |\\| |a|=|:|;|,|.|%|%%|%time |%%timeit |!|?|#|import |from |if |lambda |>>> |...|1|é|\xff|-n ", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var source strings.Builder
		for range random.IntN(16) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkInvariants(t, source.String())
	}
}

func FuzzRead(f *testing.F) {
	for source := range examples {
		f.Add(source)
	}
	f.Fuzz(checkInvariants)
}

// The rate should not fall as the input grows.
func BenchmarkRead(b *testing.B) {
	for _, piece := range []string{"x = np.f(a, k='b')\n", "f(", "f'{", "%time ", "a=", "a.b().", "'a' ", "%%time\n"} {
		for _, count := range []int{50_000, 500_000} {
			source := strings.Repeat(piece, count)
			b.Run(fmt.Sprintf("%q/%d", piece, count), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					Read(source)
				}
			})
		}
	}
}
