package audit

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/audit/report"
)

const jupytext = "jupytext --to ipynb"

// textFormats are tried in order. One with no marks is known by its extension alone.
var textFormats = []struct {
	name, converter   string
	extensions, marks []string
}{
	{"Quarto", "quarto convert", []string{".qmd"}, nil},
	{"R Markdown", jupytext, []string{".rmd"}, nil},
	{"marimo", "marimo export ipynb", []string{".py", ".md"}, []string{"\nimport marimo\n", "\nimport marimo\r", "\nmarimo-version:"}},
	{"Jupytext", jupytext, []string{".py", ".r", ".jl"}, []string{"\n#   jupytext:", "\n# %%", "\n#%%"}},
	{"Jupytext", jupytext, []string{".md"}, []string{"\njupytext:", "\n  jupytext:"}},
}

func mayBeTextNotebook(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	for _, format := range textFormats {
		if slices.Contains(format.extensions, extension) {
			return true
		}
	}
	return false
}

// OtherFormats returns the notebooks in the folders that are no .ipynb file, and have none beside them.
func (f Found) OtherFormats() (others []report.OtherFormat) {
	stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	paired := map[string]bool{}
	for _, path := range f.Notebooks {
		paired[stem(path)] = true
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(f.textFiles))) {
		if paired[stem(path)] {
			continue
		}
		head, extension := "\n"+headOf(path), strings.ToLower(filepath.Ext(path))
		for _, format := range textFormats {
			marked := format.marks == nil || slices.ContainsFunc(format.marks, func(mark string) bool { return strings.Contains(head, mark) })
			if marked && slices.Contains(format.extensions, extension) {
				others = append(others, report.OtherFormat{Path: path, Format: format.name, Converter: format.converter})
				break
			}
		}
	}
	return others
}

// headOf is empty for a file that cannot be read, which is then not known as a notebook.
func headOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var head [2048]byte
	n, _ := io.ReadFull(file, head[:])
	return string(head[:n])
}
