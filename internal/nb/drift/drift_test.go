package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var saveTime = time.Unix(1e9, 0)

// compare takes runs and cells that are separated by "|". A run may start with "agent:", "late:" (after the save),
// "untimed:", "running:", "unrecorded:" or "failed N:". A cell gets the count of the last run of its code from before the save.
func compare(runs, cells, names string, adjust ...func(*File, *Kernel)) Report {
	kernel, file := Kernel{Complete: true, Names: map[string]string{}}, File{Saved: saveTime}
	counts, count := map[string]int{}, 0
	for text := range strings.SplitSeq(runs, "|") {
		run := Run{Code: text, Earliest: saveTime.Add(-time.Minute)}
		mark, code, _ := strings.Cut(text, ":")
		switch mark {
		case "agent":
			run.ByAgent = true
		case "late":
			run.Earliest = saveTime.Add(time.Minute)
		case "untimed":
			run.Earliest = time.Time{}
		case "running":
			run.Outcome = Running
		case "unrecorded":
			run.Outcome = Unrecorded
		case "failed 0", "failed 1", "failed 2":
			run.Outcome, run.FailedLine = Failed, int(mark[7]-'0')
		default:
			code = text
		}
		if run.Code, run.Latest = code, run.Earliest; !run.ByAgent {
			count++
			run.Count = count
			if mark != "late" {
				counts[code] = count
			}
		}
		kernel.Runs = append(kernel.Runs, run)
	}
	for i, source := range strings.Split(cells, "|") {
		file.Cells = append(file.Cells, Cell{Number: i + 1, Source: source, Count: counts[source]})
	}
	for name := range strings.FieldsSeq(names) {
		name, typeName, _ := strings.Cut(name, ":")
		kernel.Names[name] = typeName
	}
	for _, change := range adjust {
		change(&file, &kernel)
	}
	return Compare(file, kernel)
}

func summary(report Report) string {
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, f.Detail)
	}
	lines = append(lines, report.Notes...)
	if report.Restart {
		lines = append(lines, "restart")
	} else if len(report.Rerun) > 0 {
		lines = append(lines, fmt.Sprint(report.Rerun))
	}
	return strings.Join(lines, "\n")
}

func TestAgreement(t *testing.T) {
	for name, c := range map[string][3]string{
		"top to bottom":                {"a = 1|b = a|print(b)", "a = 1|b = a|print(b)", "a b"},
		"twice":                        {"a = []|a.append(1)|a = []|a.append(1)", "a = []|a.append(1)", "a"},
		"a harmless order":             {"b = 2|a = 1|c = a + b", "a = 1|b = 2|c = a + b", "a b c"},
		"layout":                       {"a=f'{1}'+'x'\r\nb=[1,2]", "\n# Set up\na = f\"{1}\" + \"x\"  \n\nb = [\n    1,\n    2,\n]\n", "a b"},
		"one more import":              {"from m import a|b = a()|from m import a, c", "from m import a, c|b = a()", "a b c"},
		"one more statement":           {"a = 1|b = a|a = 1\nc = 2", "a = 1\nc = 2|b = a", "a b c"},
		"a loop again":                 {"n = 3|for i in range(n):\n  t = i|for i in range(n):\n  t = i", "n = 3|for i in range(n):\n  t = i", "n i t"},
		"an empty loop":                {"for i in []:\n  t = i", "for i in []:\n  t = i", ""},
		"a column again":               {"d = {}|d['a'] = 1|d['b'] = d['a']|d['a'] = 1|d['b'] = d['a']", "d = {}|d['a'] = 1|d['b'] = d['a']", "d"},
		"a column corrected":           {"d = {}|d['a'] = 1|d['a'] = 2", "d = {}|d['a'] = 2", "d"},
		"columns by attribute again":   {"d = {}|d['a'] = d.x\nd['b'] = d.a|d['a'] = d.x\nd['b'] = d.a", "d = {}|d['a'] = d.x\nd['b'] = d.a", "d"},
		"a grouped column again":       {"d = {}|d['a'] = d.groupby('k').x.rank()|d['a'] = d.groupby('k').x.rank()", "d = {}|d['a'] = d.groupby('k').x.rank()", "d"},
		"one of two columns corrected": {"d = {}|d['a'] = 1\nd['b'] = d['a']|d['a'] = 2\nd['b'] = d['a']", "d = {}|d['a'] = 2\nd['b'] = d['a']", "d"},
		"a fit again":                  {"from sklearn.svm import S|m = S()|m.fit(1)|m.fit(2)|m.fit(2)", "from sklearn.svm import S|m = S()|m.fit(2)", "S m"},
		"a table's append":             {"d = {}|d.append(1)|d.append(1)", "d = {}|d.append(1)", "d:DataFrame"},
		"a method that is only named":  {"class C:\n  def m(self):\n    global a\n    a = 2|a = 1|C.m", "class C:\n  def m(self):\n    global a\n    a = 2|a = 1", "a C"},
		"a look that was deleted":      {"a = 1|print(a)|late:a", "a = 1", "a"},
		"a typo":                       {"a = 1|failed 1:a = b|failed 1:a = (", "a = 1", "a"},
		"the check itself":             {"a = 1|running:%kerneltap check", "%kerneltap check|a = 1", "a"},
		"the agent only looked":        {"a = 1|agent:print(a)", "a = 1", "a"},
		"identical cells":              {"a = 1|print(a)|a = 2|print(a)", "a = 1|print(a)|a = 2|print(a)", "a"},
		"a module's method":            {"import numpy as np|np.sort([1])|np.sort([1])", "import numpy as np|np.sort([1])", "np"},
		"a star import":                {"from m import *|a = b", "from m import *|a = b", "a b c"},
		"a handled error":              {"try:\n  a = 1\nexcept E as e:\n  print(e)", "try:\n  a = 1\nexcept E as e:\n  print(e)", "a"},
		"a global made later":          {"def f(): return a|a = 1|def f(): return a|f()", "def f(): return a|a = 1|f()", "a f"},
		"a lazy annotation":            {"from __future__ import annotations|def f(x: T): pass", "from __future__ import annotations|def f(x: T): pass", "annotations f"},
		"a reset":                      {"old = 1|%reset -f|a = 1", "%reset -f|a = 1", "a"},
	} {
		if got := summary(compare(c[0], c[1], c[2])); got != "" {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestDisagreement(t *testing.T) {
	for name, c := range map[string][4]string{
		"deleted": {"spare = 0|a = 1|b = a", "b = a", "spare a b", `Run All will fail in cell 1, which needs a: no saved cell defines it.
a (used by cell 1): defined by no saved cell; made by In[2], whose code was since deleted or edited.
spare: defined by no saved cell; made by In[1], whose code was since deleted or edited.`},
		"unsaved": {"a = 1|late:b = 2", "a = 1", "a b", "b: defined by no saved cell; made by In[2], which ran after the last save."},
		"perhaps unsaved": {"untimed:a = 1|untimed:b = 2", "a = 1", "a b",
			"b: defined by no saved cell; made by In[2], which is not in the file and may only be unsaved."},
		"deleted, by the counts": {"untimed:b = 2|untimed:a = 1", "a = 1", "a b",
			"b: defined by no saved cell; made by In[1], whose code was since deleted or edited."},
		"stale": {"a = 1|b = a + 1|c = b + 1|print(c)|z = 0|a = 2", "a = 2|b = a + 1|c = b + 1|print(c)|z = 0", "a b c z", `b: stale, through a (cell 2, In[2]).
c: stale, through b <- a (cell 3, In[3]).
The output of cell 4 (In[4]) is stale, through c <- b <- a.
[2 3 4]`},
		"stale through a call": {"a = 1|def f(): return a|b = f()|a = 2", "a = 2|def f(): return a|b = f()", "a b f", "b: stale, through a (cell 3, In[3]).\n[3]"},
		"stale through a method": {"a = 1|class C:\n  def m(self): return a|o = C()|b = o.m()|a = 2", "a = 2|class C:\n  def m(self): return a|o = C()|b = o.m()", "a b C o",
			"b: stale, through a (cell 4, In[4]).\n[4]"},
		"edited":   {"a = 1|b = a + 1", "a = 2|b = a + 1", "a b", "Cell 1 was edited after it ran as In[1].\nb: stale, through a (cell 2, In[2]).\n[1 2]"},
		"not run":  {"a = []", "a = []|a.append(1)|b = 1|c = 1", "a", "Not run in this kernel: cells 2-4.\n[2 3 4]"},
		"one twin": {"a = []|a.append(1)", "a = []|a.append(1)|a.append(1)", "a", "Not run in this kernel: cell 3.\n[3]"},
		"run twice": {"a = []|b = a|a.append(1)|a.append(1)", "a = []|b = a|a.append(1)", "a b",
			"a: cell 3 (In[4]) changed it from another value than in Run All, as when a cell runs twice.\nb: stale, through a (cell 3, In[4]).\n[1 2 3]"},
		"trained twice": {"from keras import S|m = S()|m.fit(1)|m.fit(1)", "from keras import S|m = S()|m.fit(1)", "S m",
			"m: cell 3 (In[4]) changed it from another value than in Run All, as when a cell runs twice.\n[2 3]"},
		"a stale fit": {"from sklearn.svm import S|m = S()|x = 1|m.fit(x)|x = 2", "from sklearn.svm import S|m = S()|x = 2|m.fit(x)", "S m x",
			"m: stale, through x (cell 4, In[4]).\n[4]"},
		"a column from itself": {"d = {}|d['a'] = d.a * 2|d['a'] = d.a * 2", "d = {}|d['a'] = d.a * 2", "d",
			"d: cell 2 (In[3]) changed it from another value than in Run All, as when a cell runs twice.\n[1 2]"},
		"a column corrected above another": {"d = {}|d['a'] = 1|d['b'] = d['a']|d['a'] = 2", "d = {}|d['a'] = 2|d['b'] = d['a']", "d",
			"d: changed in place by In[2], whose code was since deleted or edited.\n[3]"},
		"a number's alias": {"a = 1|b = a|a += 1|a += 1", "a = 1|b = a|a += 1", "a:int b:int",
			"a: cell 3 (In[4]) changed it from another value than in Run All, as when a cell runs twice.\n[1 3]"},
		"out of order": {"a = 2|a = 1", "a = 1|a = 2", "a", "a: as In[2] left it, but in Run All cell 2 sets it last.\n[2]"},
		"too early":    {"a = 1|b = a", "b = a|a = 1", "a b", "Run All will fail in cell 1, which needs a: it is defined only later, in cell 2."},
		"the agent": {"a = [1]|b = len(a)|agent:a.append(2)\nmine = 1", "a = [1]|b = len(a)", "a b mine", `a: changed in place by the agent's code.
mine: defined by no saved cell; made by the agent's code.
b: stale, through a (In[2]).
[1]`},
		"deleted variable": {"a = 1|del a", "a = 1", "", "a: deleted by In[2], whose code was since deleted or edited.\n[1]"},
		"hidden builtin": {"sum = 1|a = 1", "a = 1|b = sum([a])", "a sum", `sum (used by cell 2): defined by no saved cell; made by In[1], whose code was since deleted or edited.
Not run in this kernel: cell 2.
restart`},
		"failed part-way": {"a = []|failed 2:\n\na.append(1)\n1/0\nb = 1", "a = []|\n\na.append(1)\n1/0\nb = 1", "a", "Cell 2 failed when it last ran, as In[2].\n[1 2]"},
		"failed at once":  {"a = []|failed 1:1/0\na.append(1)", "a = []|1/0\na.append(1)", "a", "Cell 2 failed when it last ran, as In[2].\n[2]"},
		"failed unseen":   {"unrecorded:b = a|unrecorded:a = 1", "a = 1|b = a", "a", "Cell 2 failed when it last ran, as In[1].\n[2]"},
		"running":         {"a = 1|running:b = a\nc = b", "a = 1|b = a\nc = b", "a b", "In[2] is still running, so what it sets was not compared."},
		"a branch not taken": {"on = 1|a = 1|if on:\n  a = 2|agent:a = 3", "on = 0|a = 1|if on:\n  a = 2", "on a",
			"a: set by the agent's code.\nCell 1 was edited after it ran as In[1].\n[1 2 3]"},
		"made in a branch": {"if 1:\n  a = 1|del a", "if 1:\n  a = 1", "", "a: deleted by In[2], whose code was since deleted or edited.\n[1]"},
		"left by an older function": {"def f():\n  global a\n  a = 1|f()|def f(): pass|f()", "def f(): pass|f()", "a f",
			"a: defined by no saved cell; made by a call in In[2] that runs other code in Run All."},
		"from nowhere": {"b = a", "b = a", "a b", "No saved cell and no known run shows where these came from: a."},
	} {
		if got := summary(compare(c[0], c[1], c[2])); got != c[3] {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c[3])
		}
	}
}

func TestCountsOfAnEarlierKernelMeanNothing(t *testing.T) {
	got := summary(compare("untimed:b = 2|untimed:c = 3", "a = 1|c = 3", "b c", func(file *File, kernel *Kernel) {
		file.Cells[0].Count, kernel.Started = 1, saveTime.Add(time.Hour)
	}))
	if want := "b: defined by no saved cell; made by In[1], which is not in the file and may only be unsaved.\nNot run in this kernel: cell 1.\n[1]"; got != want {
		t.Error(got)
	}
}

func TestARunOfACopyLeavesTheOutputStale(t *testing.T) {
	got := summary(compare("a = 1|print(a)|a = 2|print(a)", "a = 2|print(a)", "a", func(file *File, _ *Kernel) {
		file.Cells[1].Count, file.Cells[1].HasOutput = 2, true
	}))
	if got != "The output of cell 2 (In[2]) is stale, through a.\n[2]" {
		t.Error(got)
	}
}

func TestANewCopyOfACellHasNotRun(t *testing.T) {
	got := summary(compare("print(1)|print(1)", "print(1)|print(1)", "", func(file *File, _ *Kernel) { file.Cells[1].Count = 0 }))
	if got != "Not run in this kernel: cell 2.\n[2]" {
		t.Error(got)
	}
}

func TestACellThatIsMeantToFail(t *testing.T) {
	got := summary(compare("failed 1:print(nothing)|a = 1", "print(nothing)|a = 1", "a", func(file *File, _ *Kernel) { file.Cells[0].MayFail = true }))
	if got != "" {
		t.Error(got)
	}
}

func TestAnIncompleteHistoryClaimsLess(t *testing.T) {
	got := summary(compare("b = a + 1", "a = 1|b = a + 1", "a b", func(_ *File, kernel *Kernel) { kernel.Complete = false }))
	if want := "The kernel's history is incomplete, so what older runs did is unknown.\nIt is unknown whether cell 1 ran."; got != want {
		t.Error(got)
	}
}

// chain returns a notebook in which each cell builds on the last, and whose first cell was changed and run again.
func chain(cells int) (runs, file, names string) {
	sources, all := []string{"v0 = 1"}, []string{"v0"}
	for i := 1; i < cells; i++ {
		sources, all = append(sources, fmt.Sprintf("v%d = v%d + 1", i, i-1)), append(all, fmt.Sprint("v", i))
	}
	runs = strings.Join(sources, "|") + "|v0 = 2"
	sources[0] = "v0 = 2"
	return runs, strings.Join(sources, "|"), strings.Join(all, " ")
}

func TestALongChain(t *testing.T) {
	report := compare(chain(5000))
	if len(report.Findings) != 4999 || len(report.Rerun) != 4999 || slices.Contains(report.Rerun, 1) {
		t.Errorf("%d findings, and %d cells to run", len(report.Findings), len(report.Rerun))
	}
}

func BenchmarkChain(b *testing.B) {
	for _, cells := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(cells), func(b *testing.B) {
			runs, file, names := chain(cells)
			for b.Loop() {
				compare(runs, file, names)
			}
		})
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a = [1]|b = a|failed 2:b += [2]\ndel a|agent:c = b", "a = [1]|b = a|%%time\nb.append(1)", "a b c")
	f.Add("def f():\n  global a\n  a = f()|running:f()|  x = (", "@f\nclass C: pass|d.k = 1|from . import (", "a f d")
	f.Add("0", "0", ":")
	f.Fuzz(func(t *testing.T, runs, cells, names string) {
		if report := compare(runs, cells, names); !slices.IsSorted(report.Rerun) {
			t.Errorf("cells are out of order: %v", report.Rerun)
		}
	})
}
