package rules

import (
	"testing"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

func notebookBesideData(language string, sources ...string) *Notebook {
	files := fstest.MapFS{"nb/here.csv": {}, "data/up.csv": {}}
	return Prepare(documentOf(language, sources...), project.New(files).Folder("nb"))
}

func TestMissingFile(t *testing.T) {
	wantFindings(t, "missing_file", notebookBesideData("python", "import pandas as pd\np = 'b.csv'\n!head a.csv",
		"pd.read_csv('a.csv')\nd = pd.read_csv(p)\nopen('../data/c.txt', 'rb')\nd.to_csv('out.csv')"),
		"2:1 a.csv", "2:2 b.csv", "2:3 ../data/c.txt")
	wantFindings(t, "missing_file", notebookBesideData("r", "readr::read_csv(file = 'a.csv')"), "1:1 a.csv")
	wantFindings(t, "missing_file", notebookBesideData("julia", `include("a.jl")`), "1:1 a.jl")
	wantFindings(t, "missing_file", notebookOf("python", "open('a.csv')"))
}

func TestMissingFileIsSureOfThePath(t *testing.T) {
	for _, source := range []string{
		"open('here.csv')", "open('../data/up.csv')", "open('../../out.csv')", "open('/a.csv')", "open('https://a/b.csv')",
		"open('a.csv', 'w')", "open(f'{a}.csv')", "p = 'a.csv'\np = g()\nopen(p)", "p = 'a.'\np += 'csv'\nopen(p)",
	} {
		wantFindings(t, "missing_file", notebookBesideData("python", source))
	}
}

func TestMissingFileMayBeMade(t *testing.T) {
	for _, maker := range []string{
		"d.to_csv('d/a.csv')", "d.to_csv(f'd/{n}.csv')", "d.to_csv(name())", "p = 'd/a.csv'\nmake(p)", "open('d/a.csv', mode='w')",
		"%%writefile d/a.csv\n1", "!wget -P d https://example.org/a.csv?raw=1", "!curl -O $url", "!echo 1 > d/a.csv", "!unzip b.zip",
		"!git clone https://example.org/d", "z.extractall()", "files.upload()", "%run -m prep", "train(output_dir='d')",
		"view(file_name='d/a')", "g.render('d/a')", "%cd sub", "import os\nos.chdir('sub')", "%%R\nwrite.csv(x, 'd/a.csv')",
	} {
		t.Run(maker, func(t *testing.T) {
			wantFindings(t, "missing_file", notebookBesideData("python", maker, "open('d/a.csv')"))
		})
	}
}

func TestMissingScript(t *testing.T) {
	wantFindings(t, "missing_file", notebookAmong("%run helpers.py\n%run -i -t -N 2 'my tools' a.py ¦ open('made.csv')"), "1:1 helpers.py", "1:2 my tools.py")
	for _, cells := range []string{
		"%run here", "%run here.py", "%run ./book", "%run -m a.b", "%run $script", "%run {name}.py", "%run", "%%writefile a.py\n1 ¦ %run a",
		"%run here.py ¦ %run made.py", "%cd sub\n%run a.py",
	} {
		wantFindings(t, "missing_file", notebookAmong(cells, "nb/here.py", "", "nb/book.ipynb", ""))
	}
}

func TestMissingFileWarnsWhereTheCellMustFail(t *testing.T) {
	for language, cases := range map[string]map[string]bool{
		"python": {
			"open('a.csv')": true, "%run a.py": true, "with open('a.csv') as f:\n  pass": true, "with a:\n  open('a.csv')": true,
			"if a:\n  pass\nopen('a.csv')": true, "try:\n  open('a.csv')\nexcept KeyError:\n  pass": true,
			"try:\n  open('a.csv')\nexcept OSError:\n  pass": false, "if a:\n  %run a.py": false, "def f():\n  open('a.csv')": false,
			"for a in b: open('a.csv')": false, "a = b or open('a.csv')": false, "import cv2\ncv2.imread('a.png')": false,
		},
		"r":     {"# if it is there\nd <- read.csv('a.csv')": true, "if (a) {\nread.csv('a.csv')\n}": false, "try(read.csv('a.csv'))": false},
		"julia": {`include("a.jl")`: true, `f() = include("a.jl")`: false},
	} {
		for source, warns := range cases {
			if found := runRule(t, "missing_file", notebookBesideData(language, source)); len(found) != 1 || (found[0].Severity == "") != warns {
				t.Errorf("%q: found %+v, want a warning: %v", source, found, warns)
			}
		}
	}
}
