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
		"!git clone https://example.org/d", "z.extractall()", "files.upload()", "%run prep.py", "train(output_dir='d')",
		"view(file_name='d/a')", "g.render('d/a')", "%cd sub", "import os\nos.chdir('sub')", "%%R\nwrite.csv(x, 'd/a.csv')",
	} {
		t.Run(maker, func(t *testing.T) {
			wantFindings(t, "missing_file", notebookBesideData("python", maker, "open('d/a.csv')"))
		})
	}
}
