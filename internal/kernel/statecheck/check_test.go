package statecheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCheckFindsAStaleValue(t *testing.T) {
	book := []byte(`{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [
		{"cell_type": "code", "metadata": {}, "execution_count": 3, "outputs": [], "source": "rate = 0.25"},
		{"cell_type": "code", "metadata": {}, "execution_count": 2, "outputs": [], "source": "tax = 80 * rate"}]}`)
	report, err := Check(book, Kernel{
		Runs: []Run{
			{Count: 1, Code: "rate = 0.2", Status: "ok"},
			{Count: 2, Code: "tax = 80 * rate", Status: "ok"},
			{Count: 3, Code: "rate = 0.25", Status: "ok"},
		},
		Complete:  true,
		Variables: map[string]string{"rate": "float", "tax": "float"},
	}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if report.Findings[0].Detail != "tax: stale, through rate (cell 2, In[2])." || report.Advice != "To match the file, run cell 2." || report.Cells != 2 {
		t.Errorf("%+v", report)
	}
}

func TestCheckRedactsCodeBeforeCuttingIt(t *testing.T) {
	const token = "ghp_" + "u8Zk3Qm1Xw7Lp0Rt5Yb2Nc9Vd4Hf6Js8Ag1E"
	book := []byte(`{"nbformat": 4, "metadata": {}, "cells": []}`)
	for padding := 150; padding < 200; padding++ {
		code := fmt.Sprintf("x = ['%s', '%s']", strings.Repeat("-", padding), token)
		kernel := Kernel{Runs: []Run{{Count: 1, Code: code, Status: "ok"}}, Complete: true, Variables: map[string]string{"x": "list"}}
		report, err := Check(book, kernel, time.Now())
		if err != nil || !strings.HasPrefix(report.Findings[0].Code, "x = [") || strings.Contains(report.Findings[0].Code, token[:6]) {
			t.Fatalf("%v %+v", err, report)
		}
	}
}

func TestCheckDoesNotAdviseACellThatMustFail(t *testing.T) {
	book := []byte(`{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": "print(totl)"}]}`)
	report, err := Check(book, Kernel{Complete: true}, time.Now())
	if err != nil || !strings.HasSuffix(report.Advice, "fix that, then check again.") {
		t.Errorf("%v %+v", err, report)
	}
}

func TestCheckIsForPython(t *testing.T) {
	book := []byte(`{"nbformat": 4, "metadata": {"kernelspec": {"name": "ir", "language": "R"}}, "cells": []}`)
	if _, err := Check(book, Kernel{}, time.Now()); !errors.Is(err, LanguageError{"r"}) {
		t.Error(err)
	}
}

// FuzzCheck compares a notebook with a kernel that ran its cells from the bottom up.
func FuzzCheck(f *testing.F) {
	const cellBreak = "\n#%%\n"
	f.Add("import numpy as np\n#%%\nx = np.random.rand(y)\n#%%\ny = open('a.csv')\n#%%\n%%time\nz = !ls {x}\n%store -r q")
	f.Add("def f(a, *b, c=d):\n    global g\n    g = [i for i in a if (j := i)]\n#%%\nclass C(B):\n    k = f(1)\n#%%\ndel g\nC.k.append(f'{g!r:{w}}')\nexec(s)")
	f.Fuzz(func(t *testing.T, code string) {
		cells := []any{map[string]any{"cell_type": "markdown", "source": code}}
		kernel := Kernel{Complete: true, Variables: map[string]string{"x": "int"}}
		sources := strings.Split(code, cellBreak)
		for i, source := range sources {
			cells = append(cells, map[string]any{"cell_type": "code", "source": source, "execution_count": i*7%5 + 1})
			kernel.Runs = append(kernel.Runs, Run{Code: sources[len(sources)-1-i], Count: i + 1, Status: "ok"})
		}
		book, _ := json.Marshal(map[string]any{
			"nbformat": 4, "cells": cells, "metadata": map[string]any{"kernelspec": map[string]any{"name": "k", "language": "python"}},
		})
		report, err := Check(book, kernel, time.Time{})
		if err != nil || slices.ContainsFunc(report.Rerun, func(cell int) bool { return cell < 2 || cell > len(cells) }) {
			t.Fatalf("got %+v: %v", report, err)
		}
	})
}
