package notebook_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/notebook"
)

func Example() {
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "nbformat_minor": 4,
		"metadata": {"kernelspec": {"name": "python3"}},
		"cells": [{"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [],
			"source": "import pandas\npandas.read_csv('/home/ana/sales.csv')"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, issue := range book.Analyze(notebook.Options{}).Issues {
		if issue.Severity.AtLeast(notebook.SeverityWarning) {
			at := issue.Locations[0]
			fmt.Printf("%s in cell %d, line %d: %s\n", issue.Code, at.Cell, at.Line, book.SourceLine(at))
		}
	}
	// Output: absolute_paths in cell 1, line 2: pandas.read_csv('/home/ana/sales.csv')
}

// A Project adds the rules that need the files around a notebook. For a folder, pass os.DirFS.
func ExampleNewProject() {
	project := notebook.NewProject(fstest.MapFS{"requirements.txt": {Data: []byte("numpy\n")}})
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": {"name": "python3"}},
		"cells": [{"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [], "source": "import numpy, pandas"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(project.Declarations("sales.ipynb"))
	for _, issue := range book.Analyze(notebook.Options{Project: project, Path: "sales.ipynb"}).Issues {
		if issue.Severity.AtLeast(notebook.SeverityWarning) {
			fmt.Println(issue.Code)
		}
	}
	// Output:
	// [requirements.txt]
	// undeclared_import
}
