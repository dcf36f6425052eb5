package drift

import (
	"strings"
	"testing"
)

// twice compares a notebook with a kernel that ran it once, and then with one that ran its last cell again.
func twice(t *testing.T, cells, names string) string {
	t.Helper()
	if got := summary(compare(cells, cells, names)); got != "" {
		t.Errorf("%q after Run All:\n%s", cells, got)
	}
	return summary(compare(cells+cells[strings.LastIndex(cells, "|"):], cells, names))
}

const (
	tax     = "c = {'p': 10}|def f(d): d['p'] *= 2|"
	counter = "class C:\n  def __init__(self): self.n = 0\n  def up(self): self.n += 1\n  def two(self): self.up()\n  def get(self): return self.n\n" +
		"  def __call__(self): self.n += 1\n  @staticmethod\n  def s(d): d['p'] += 1\n  def give(self, d): d['p'] += 1|"
)

func TestAChangeThroughAParameterIsFollowed(t *testing.T) {
	for cells, names := range map[string]string{
		tax + "f(c)":                                                         "c:dict f",
		tax + "x = f(d=c)":                                                   "c:dict f x",
		tax + "f(c['inner'])":                                                "c:dict f",
		tax + "def g(a, b): f(b)|g(1, c)":                                    "c:dict f g",
		tax + "def g(): f(c)|g()":                                            "c:dict f g",
		tax + "for r in c.values(): f(r)":                                    "c:dict f r:dict",
		"c = [{}]|for r in c: r['p'] *= 2":                                   "c:list r:dict",
		"c = []|def f(l): l.append(1)|f(c)":                                  "c:list f",
		"c = []|def f(l): l += [1]|f(c)":                                     "c:list f",
		"c = []|def f(l):\n  m = l\n  m.pop()|f(c)":                          "c:list f",
		"c = [{}]|def f(l):\n  for i, r in enumerate(l): r['p'] += i|f(c)":   "c:list f",
		"c = dict()|def f(df): df.dropna(inplace=True)|f(c)":                 "c:DataFrame f",
		"c = []|def f(l, n):\n  l.pop()\n  if n: f(l, n - 1)|f(c, 2)":        "c:list f",
		counter + "c = C()|c.up()":                                           "C c:C",
		counter + "c = C()|c.two()":                                          "C c:C",
		counter + "c = C()|c()":                                              "C c:C",
		counter + "c = C()|C.up(c)":                                          "C c:C",
		counter + "c = C()|def f(o): o.up()|f(c)":                            "C c:C f",
		counter + "class D(C): pass|c = D()|c.up()":                          "C D c:D",
		counter + "c = {}|C.s(c)":                                            "C c:dict",
		counter + "c = {}|o = C()|o.s(c)":                                    "C c:dict o:C",
		counter + "c = {}|o = C()|o.give(c)":                                 "C c:dict o:C",
		counter + "class D(C):\n  def up(self): super().up()|c = D()|c.up()": "C D c:D",
	} {
		if got := twice(t, cells, names); !strings.Contains(got, "as when a cell runs twice") && !strings.Contains(got, "c: stale") || !strings.Contains("\n"+got, "\nc: ") {
			t.Errorf("%q:\n%s", cells, got)
		}
	}
}

func TestACallThatChangesNothingMayRunTwice(t *testing.T) {
	for cells, names := range map[string]string{
		tax + "f(dict(c))":                                                 "c:dict f",
		tax + "def g(c): f(c)|g({})":                                       "c:dict f g",
		tax + "[f(c) for c in ({}, {})]":                                   "c:dict f",
		"c = {}|def f(d):\n  d = d.copy()\n  d['p'] = 1|f(c)":              "c:dict f",
		"c = 1|def f(n): n += 1|f(c)":                                      "c:int f",
		"c = {}|def f(a, b): a['p'] = b|f({}, c)":                          "c:dict f",
		counter + "c = C()|print(c.get())":                                 "C c:C",
		"from sklearn.svm import S|c = S()|def f(m): m.fit(1)|f(c)":        "S c:S f",
		"import seaborn as sns|c = {}|sns.histplot(c)\nc.head()\nc.isna()": "sns c:DataFrame",
	} {
		if got := twice(t, cells, names); got != "" {
			t.Errorf("%q:\n%s", cells, got)
		}
	}
}

func TestWhatCannotBeKnownIsSaid(t *testing.T) {
	for cells, names := range map[string]string{
		"import helpers|c = {}|helpers.clean(c)":  "helpers c:dict",
		"from mine import Net|c = Net()|c.step()": "Net c:Net",
		"c = iter([1])|x = next(c)":               "c:list_iterator x",
		tax + "[f(r) for r in c]":                 "c:list f",
		tax + "list(map(f, c))":                   "c:list f",
		tax + "f(*c)":                             "c:list f",
		tax + "f(c[1:])":                          "c:ndarray f",
		"c = {}|s = c['a']\ns[0] += 1":            "c:DataFrame s:Series",
		"c = {}|def f(d, copy):\n  if copy: d = d.copy()\n  d['p'] += 1|f(c, 0)": "c:dict f",
	} {
		if got := twice(t, cells, names); !strings.HasPrefix(got, "Could not check c, which may have been changed in place through ") || strings.Contains(got, "\n") {
			t.Errorf("%q:\n%s", cells, got)
		}
	}
	if got := summary(compare("n = 7|agent:exec('n = 99')", "n = 7", "n")); got != "Could not check what was set by exec in the agent's code." {
		t.Error(got)
	}
	if got := summary(compare("%run old.py|n = 7", "n = 7", "n")); got != "" {
		t.Error(got)
	}
	got := summary(compare("n = 7|m = 1", "n = 7|m = 1", "n m", func(_ *File, k *Kernel) { k.Unplaced = []string{"print(m)", "n = 99"} }))
	if !strings.HasPrefix(got, "Could not check n, which the agent's code may have changed") {
		t.Error(got)
	}
}
