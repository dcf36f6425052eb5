package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The cells of each case are separated by " | ". A finding is its rule's initial, "?" if it is
// only a warning, its line and its subject.
func TestNamesThatRunAllLacks(t *testing.T) {
	const model = "class M:\n  def __init__(self): self.a = size\n  def fit(self): return rate\n  def plot(self): return colour | "
	for cells, want := range map[string]string{
		"x = 1 | print(x)\nprint(y, y)":     "U 2 `y` in cell 2",
		"print(x) | x = 1 | print(x)":       "B 1 `x` in cell 1 (defined in cell 2)",
		"n += 1":                            "B 1 `n` in cell 1 (defined on its line 1)",
		"x = 1 | del x | x | x = 2 | x":     "B 1 `x` in cell 3 (deleted in cell 2)",
		"x = 1\ndel x\nx":                   "B 3 `x` in cell 1 (deleted on its line 2)",
		"del x":                             "U 1 `x` in cell 1",
		"x = 1 | %reset -f | x":             "B 1 `x` in cell 3 (deleted in cell 2)",
		"x = 1 | if x: del x | x":           "",
		"if input(): x = 1 | x":             "",
		"if input(): x\nx":                  "U 2 `x` in cell 1",
		"input() or x":                      "U? 1 `x` in cell 1",
		"sum([1]) | sum = 1 | del sum\nsum": "",
		"[i for i in range(3)] | i":         "U 1 `i` in cell 2",

		"if 'x' in globals(): del x":                             "",
		"if 'x' in dir(): print(x)":                              "",
		"try: x\nexcept NameError: x = 1":                        "",
		"try: 1 / 0\nexcept Exception as e: print(e) | print(e)": "U 1 `e` in cell 2",
		"for i in range(3):\n  if i: print(last)\n  last = i":    "",

		"for i in [1]: n += i":                                "U? 1 `n` in cell 1",
		"for i in [1]: n += i\nn = 0":                         "B? 1 `n` in cell 1 (defined on its line 2)",
		"for i in []: n += i | n":                             "U? 1 `n` in cell 1; U 1 `n` in cell 2",
		"%run a.py | for i in [1]: n += i | n":                "",
		"for i in [0, 1]:\n  if i: n += i\n  else: n = 0 | n": "",

		"def f():\n  global k\n  k = 1 | g = f | k":                                 "U 1 `k` in cell 3",
		"def f():\n  global k\n  k = 1 | g = f | g() | k":                           "",
		"def f():\n  global k\n  k = 1 | if input(): g = f\nelse: g = id | g() | k": "",

		"def f(): return k":                                          "",
		"def f(): return k | g = [f]":                                "",
		"def f(): return k | k = 1 | f()":                            "",
		"def f(): return k | 1\nf() | k = 1":                         "B 2 `k` in cell 2 through `f` (defined in cell 3)",
		"def f(): return g() | def g(): return f() + k | h = f\nh()": "U 2 `k` in cell 3 through `h`",
		"f = lambda: k | f()":                                        "U 1 `k` in cell 2 through `f`",
		"def f(): return k | def f(): return 1 | f()":                "",
		"def f(): yield k | g = f() | k = 1":                         "",
		"def f(): return k | try: f()\nexcept NameError: pass":       "",
		"def f():\n  global k\n  k = 1 | f() | k":                    "",
		"def f():\n  global k\n  k = 1 | list(map(f, [])) | k":       "",
		"def f():\n  global k\n  k = 1 | k | f()":                    "B 1 `k` in cell 2 (defined in cell 3)",
		"import on\n@on.click\ndef f():\n  global k\n  k = 1 | k":    "",
		"def f(): return lambda: k | g = f() | k = 1":                "",
		"d = {1: lambda: k} | k = 1":                                 "",

		"x = ( | x | x":                     "U 1 `x` in cell 2 (see cell 1)",
		"from m import *\nprint x | y":      "U 1 `y` in cell 2 (see cell 1)",
		"total = 1 | x = (1, | print(totl)": "U 1 `totl` in cell 3",
		"print(nope) | if True print(1)":    "U 1 `nope` in cell 1",

		"def f(): return k\ndef run(g): g() | run(f)":                                              "U? 1 `k` in cell 2 through `f`",
		"def f(): return k\ndef run(a, g): [g() for _ in a] | run([1], f) | k = 1":                 "B? 1 `k` in cell 2 through `f` (defined in cell 3)",
		"def f(): return k\ndef run(a, g): g() | run(f, id) | run(*[], f) | id.run(1, f)":          "",
		"def f(): return k\ndef run(a, g): g() | run(g=f, a=1)":                                    "U? 1 `k` in cell 2 through `f`",
		"def f(): return k\ndef run(*a, g): g() | run(1, g=f)":                                     "U? 1 `k` in cell 2 through `f`",
		"def f(): return k\ndef run(a, g): g() | run(a=f, g=id) | id.run(g=f)":                     "",
		"def f(x): return k | list(map(f, [1]))":                                                   "U? 1 `k` in cell 2 through `f`",
		"def f(x): return k | sorted([1], key=f)":                                                  "U? 1 `k` in cell 2 through `f`",
		"def f(x): return k | import rows\nrows['a'].apply(f)":                                     "U? 2 `k` in cell 2 through `f`",
		"def f(x): return k | m = map(f, [1]) | k = 1 | list(m)":                                   "",
		"def f(x): return k | map(id, f), max([], default=f), id.keep(f) | map = slice\nmap(f, 1)": "",

		"import sys\nif sys.version_info < (3,): text = unicode":           "",
		"import six\ndef f(x): return unicode(x) if six.PY2 else x | f(1)": "",
		"import sys\nif sys.version_info < (3,): pass\nfor i in [1]: nope": "U? 3 `nope` in cell 1",
		"conversion = 1\nif conversion: xrange(1)":                         "U? 2 `xrange` in cell 1",

		"def f(): return k\ndef run(*a, g=id): g() | run(1, f)":               "",
		"def f(): return k\ndef run(g): return lambda: g() | run(f)":          "",
		"def f(): return k\ndef run(g): yield g() | run(f)":                   "",
		"def f(): return k\ndef run(g): g = id; g(1) | run(f)":                "",
		"def f(): return k\ndef run(g):\n  try: g()\n  except: pass | run(f)": "",

		"def f():\n  return 1\n  return k | f()":              "",
		"def f(a):\n  if a:\n    return 1\n  return k | f(0)": "U? 1 `k` in cell 2 through `f`",

		model + "size = 1\nm = M() | m.fit":              "",
		model + "M()":                                    "U 1 `size` in cell 2 through `M`",
		model + "class N(M): pass | N()":                 "U 1 `size` in cell 3 through `N`",
		model + "size = 1\nm = M() | m.fit() | rate = 1": "B? 1 `rate` in cell 3 through `m` (defined in cell 4)",

		"%%time\ntotal = 3 | %time x = int() | %%capture cap\nimport math | total, x, cap, math": "",
		"%%timeit\ntmp = 1 | tmp": "U 1 `tmp` in cell 2",
		"history = [1] | history.append(2) | ls *.py | pip install rich": "",
		"r = (10\n% 3) | !echo a \\\n b | files = !echo q | r, files":    "",
		"%%writefile a.py\nx | %%R\ny | %%html\nz":                       "",
		"import a, b as c | a, c\nb":                                     "U 2 `b` in cell 2",
		"%store -r model | model":                                        "",
		"%run prep.py | x":                                               "",
		"from m import * | x | x = 1":                                    "",
		"exec('x = 1') | x":                                              "",
		"x | from m import *":                                            "B 1 `x` in cell 1 (not defined above, perhaps in cell 2)",
		"spark":                                                          "U 1 `spark` in cell 1",
	} {
		n := notebookOf("python", strings.Split(cells, " | ")...)
		var got []string
		for _, rule := range [][2]string{{"U", "undefined_name"}, {"B", "used_before_defined"}} {
			for _, found := range runRule(t, rule[1], n) {
				got = append(got, fmt.Sprintf("%s%s %d %s", rule[0], strings.Replace(found.Severity, Warning, "?", 1), found.Line, found.Subject))
			}
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%q:\n got %s\nwant %s", cells, got, want)
		}
	}
}

func TestNamesThatTheSettingSupplies(t *testing.T) {
	doc := documentOf("python", "spark, dbutils", "[0 for i, (j, k) in xrange(1)], j", "on_purpose")
	doc.Platform, doc.Kernel.Version, doc.Cells[2].Tags = "databricks", "2.7.18", []string{"raises-exception"}
	wantFindings(t, "undefined_name", Prepare(doc, nil))
	wantFindings(t, "undefined_name", notebookOf("python", "xrange"), "1:1 `xrange` in cell 1")
	wantFindings(t, "undefined_name", notebookOf("r", "print(x)"))
}

// The first cell of each case has run again, or the one marked with "*".
func TestStaleOutput(t *testing.T) {
	for cells, want := range map[string]string{
		"x = 1\ny = 2 | 0\nx + y":                "2:2 `x` in cell 2 (In[2], but made in cell 1 at In[9])",
		"k = 1 | def f(): return k | f()":        "3:1 `k` in cell 3 through `f` (In[3], but made in cell 1 at In[9])",
		"a = [] | b = a | *b.append(1) | len(a)": "4:1 `a` in cell 4 (In[4], but made in cell 3 at In[9])",
		"x = 1 | x = 2\nprint x | x":             "",
		"x = 1 | print x | x":                    "3:1 `x` in cell 3 (In[3], but made in cell 1 at In[9])",
		"x = 1 | x = 2 | x":                      "",
		"x = 1 | for x in 'ab': print(x)":        "",
		"x = 1 | from m import * | x":            "",
		"k = 1 | def f(): return k | f":          "",
		"import os\ndef f(): pass | f(), os.sep": "",
		"import np | *np.sort([]) | np.zeros(1)": "",
		"import os | *os.environ['A'] = '' | os": "",
	} {
		sources := strings.Split(cells, " | ")
		again := max(slices.IndexFunc(sources, func(source string) bool { return source[0] == '*' }), 0)
		sources[again] = strings.TrimPrefix(sources[again], "*")
		doc := documentOf("python", sources...)
		doc.Cells[again].Count = 9
		t.Run(cells, func(t *testing.T) {
			wantFindings(t, "stale_output", Prepare(doc, nil), slices.DeleteFunc([]string{want}, func(s string) bool { return s == "" })...)
		})
	}
	doc := documentOf("python", "x = 1", "x")
	doc.Cells[1].Count = 0
	wantFindings(t, "stale_output", Prepare(doc, nil))
}
