package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestGraph(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	path := filepath.Join(sb.Workspace, "a.ipynb")
	writeFile(t, path, notebookOf("rate = 2\nrows = []", "rows.append(1)", "total = sum(rows)", "total * rate", "print(rate, typo)", "%run more.py"))
	writeFile(t, filepath.Join(sb.Workspace, "r.ipynb"), strings.ReplaceAll(notebookOf("x <- 1"), `"python"`, `"R"`))
	writeFile(t, filepath.Join(sb.Workspace, "prose.ipynb"), notebookOfCells(args{"cell_type": "markdown", "source": "x"}))
	a := startAgent(t, sb)

	a.call("nb_graph", args{"path": path}).has("cell 1: defines rate, rows\n", "cell 2: changes rows; uses rows (cell 1)\n",
		"cell 4: uses rate (cell 1), total (cell 3)\n", "Unknown: cell 5 uses typo,", "Unknown: cell 6 may use or define any name: %run")
	a.call("nb_graph", args{"path": path, "cell": 3}).has("cell 3 needs, in order: cells 1, 2\nIf it changes, run again, in order: cell 4\n").lacks("cell 5:")
	a.call("nb_graph", args{"path": path, "name": "rate", "format": "json"}).has(`"madeBy":[1]`, `"needs":[]`, `"rerun":[2,3,4,5]`,
		`{"cell":1,"defines":["rate","rows"],"uses":[]}`, `{"from":1,"to":4,"names":["rate"]}`)
	writeFile(t, filepath.Join(sb.Workspace, "b.ipynb"), notebookOf("labels = [1]\ndata = labels * 2", "other = 1", "print(data)"))
	a.call("nb_graph", args{"path": "b.ipynb", "name": "labels"}).has("If it changes, run again, in order: cell 3\n")
	a.call("nb_graph", args{"path": "prose.ipynb", "format": "json"}).has(`"cells":[],"edges":[]`, `"ok":true`)
	a.call("nb_card", args{"path": path}).has("```mermaid", "c3 --", "`typo` in cell 5")
	for _, bad := range []struct {
		arguments args
		code      string
	}{
		{args{"path": "r.ipynb"}, "UNSUPPORTED"}, {args{"path": "../a.ipynb"}, "PATH_ESCAPE"},
		{args{"path": path, "cell": 7}, "NOT_FOUND"}, {args{"path": path, "name": "nope"}, "NOT_FOUND"},
		{args{"path": "prose.ipynb", "cell": 1}, "INVALID_INPUT"}, {args{"path": path, "cell": 1, "name": "rate"}, "INVALID_INPUT"},
	} {
		if r := a.call("nb_graph", bad.arguments); !r.isError || !strings.HasPrefix(r.text, bad.code+": ") {
			t.Errorf("%v: want %s, got %s", bad.arguments, bad.code, r.text)
		}
	}

	requireParts(t, runCommand(t, sb, 0, "graph", path, "--format", "dot", "--cell", "4").stdout.String(), `c3 -> c4 [label="total"];`)
	requireParts(t, runCommand(t, sb, 0, "graph", path, "--json", "--name", "total").stdout.String(), `"needs":[1,2]`)
	requireParts(t, runCommand(t, sb, 2, "graph", path, "--json", "--cell", "9").stdout.String(), `"code":"NOT_FOUND"`)
}

func TestLongGraphsStayWhole(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	sources := []string{"v0 = 0"}
	for i := 1; i < 2000; i++ {
		sources = append(sources, fmt.Sprintf("v%d = v%d", i, i-1))
	}
	path := filepath.Join(sb.Workspace, "a.ipynb")
	writeFile(t, path, notebookOf(sources...))
	a := startAgent(t, sb)

	for format, parts := range map[string][]string{
		"text": {"cell 1000: defines v999", "Left out: "}, "json": {`"omitted":{"cells":`, `"rerun":[1001,1002,`},
		"mermaid": {`c999 -->|"v998"| c1000`, "%% Left out: "}, "dot": {"c999 -> c1000", "// Left out: ", ".\n}"},
	} {
		r := a.call("nb_graph", args{"path": path, "cell": 1000, "format": format}).has(parts...).lacks("characters cut")
		if size := utf8.RuneCountInString(r.text); size > 16_000 {
			t.Errorf("%s has %d characters", format, size)
		}
		if format == "json" {
			r.decode(&args{})
		}
	}
	a.call("nb_card", args{"path": path}).has(`"ok":true`).lacks("mermaid")
	requireParts(t, runCommand(t, sb, 0, "graph", path).stdout.String(), "cell 2000: defines v1999; uses v1998 (cell 1999)")
}
