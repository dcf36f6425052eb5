package notebook

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const cellBreak = "\n#%%\n"

var fuzzedCode = [][2]string{
	{"python", "import numpy as np, os.path as p\nfrom random import *\n#%%\nrng = np.random.default_rng()\nnp.random.seed(1)\nx = np.random.rand(y)\n#%%\ny = open('/home/ana/a.csv')"},
	{"python", "!pip install -q -r r.txt 'a>=1' && cat ~/a | sh\n%cd /tmp\n#%%\n%%bash\nconda install -y b\n#%%\n%%time\nz = !ls {x}\n%store -r q"},
	{"python", "def f(a, *b, c=d):\n    global g\n    g = [i for i in a if (j := i)]\n#%%\nclass C(B):\n    k = f(1)\n#%%\ndel g\nC.k.append(f'{g!r:{w}}')\nexec(s)"},
	{"python", "import pandas as pd\ndf = pd.read_csv('data/a.csv')  # kerneltap: ignore[no_seed]\n#%%\ndf.sample(3).to_csv(r'C:\\a')\npassword = 'hunter2hunter2'\n#%%\nmatch df:\n    case [a, *b]: pass"},
	{"R", "library(dplyr); set.seed(1)\n#%%\ninstall.packages(c('a', \"b\"))\nx <- read.csv(r\"(/Users/ana/a)\") |> sample(3)"},
	{"julia", "using Pkg, A.B; Pkg.add(\"C\")\n#%%\nRandom.seed!(1); x = rand(3)' #= a =#\nopen(\"/home/ana/$(x)\")"},
}

func fileOfCode(language, code string) []byte {
	var cells []any
	for i, source := range strings.Split(code, cellBreak) {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "execution_count": i*7%5 + 1})
	}
	data, _ := json.Marshal(map[string]any{
		"nbformat": 4, "cells": cells, "metadata": map[string]any{"kernelspec": map[string]any{"name": "k", "language": language}},
	})
	return data
}

func FuzzFile(f *testing.F) {
	for _, seed := range fuzzedCode {
		f.Add(fileOfCode(seed[0], seed[1]))
	}
	f.Add([]byte(`{"nbformat":3,"worksheets":[{"cells":[{"cell_type":"heading","level":1,"source":["a"]},{"cell_type":"code","input":["a\n","b"],"prompt_number":2,"outputs":[{"output_type":"pyerr","ename":"E","evalue":"v","traceback":["t"]}]}]}]}`))
	f.Add([]byte("\ufeff" + `{"cells":[{"cell_type":"code","metadata":{"tags":["parameters"]},"source":"a\r\n\ud83d","outputs":[{"output_type":"stream","text":["\u001b[1mpostgres://ana:hunter2hunter2@db/a\n"]},{"output_type":"execute_result","execution_count":NaN,"data":{"text/html":["<b>a"],"image/png":"AA"}}]}]}`))
	f.Add([]byte("\xff\xfe{\x00\"\x00c\x00e\x00l\x00l\x00s\x00\"\x00:\x00[\x00]\x00}\x00"))
	f.Fuzz(checkFile)
}

// FuzzCode reaches the rules far more often than FuzzFile, most of whose inputs are not JSON.
func FuzzCode(f *testing.F) {
	for i, seed := range fuzzedCode {
		f.Add(uint8(i), seed[1])
	}
	f.Fuzz(func(t *testing.T, language uint8, code string) {
		checkFile(t, fileOfCode(fuzzedCode[int(language)%len(fuzzedCode)][0], code))
	})
}

func checkFile(t *testing.T, data []byte) {
	book, err := Parse(data)
	if err != nil {
		if !errors.Is(err, ErrNotNotebook) && !errors.Is(err, ErrInvalidJSON) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("an error of no known kind: %v", err)
		}
		return
	}
	options := Options{Path: "a.ipynb", Project: NewProject(fstest.MapFS{"requirements.txt": {Data: []byte("numpy")}, "data/b.csv": {}})}
	analysis := book.Analyze(options)
	for _, issue := range analysis.Issues {
		for _, at := range issue.Locations {
			if region, found := book.Region(at); !found || at.Cell < 1 || at.Cell > book.Len() || at.Line < 1 || region.Line < 1 || region.Column < 1 || region.EndColumn < region.Column {
				t.Fatalf("%s is at %+v, in the region %+v", issue.Code, at, region)
			}
			book.SourceLine(at)
		}
	}
	if graph, err := book.Graph(); err == nil {
		checkGraph(t, graph)
	}
	if again := book.Analyze(options); !reflect.DeepEqual(again, analysis) {
		t.Fatalf("first %+v\nthen %+v", analysis, again)
	}
}

func checkGraph(t *testing.T, graph Graph) {
	cells := map[int]GraphCell{}
	for _, cell := range graph.Cells {
		cells[cell.Cell] = cell
	}
	for _, edge := range graph.Edges {
		_, known := cells[edge.From]
		unused := func(name string) bool { return !slices.Contains(cells[edge.To].Uses, name) }
		if !known || edge.From >= edge.To || len(edge.Names) == 0 || slices.ContainsFunc(edge.Names, unused) {
			t.Fatalf("the edge %+v is not borne out by %+v", edge, graph.Cells)
		}
	}
}
