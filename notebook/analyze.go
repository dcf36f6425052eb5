package notebook

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// Options says where a notebook lies and what to leave out. With the zero value, the rules
// that need the file system are skipped.
type Options struct {
	Project *Project
	Path    string   // the notebook's path in the Project's files
	Ignore  []string // codes of rules not to run
}

// Rules returns every rule, ordered by code.
func Rules() []Rule {
	var all []Rule
	for _, rule := range rules.All() {
		all = append(all, Rule{rule.Code, Severity(rule.Severity), rule.Summary, rule.Why, rule.Example, rule.Fix})
	}
	return all
}

// Analyze describes the notebook and runs the rules. Issues come gravest first. A comment
// "kerneltap: ignore" or "kerneltap: ignore[code, ...]" silences findings on its line.
func (n *Notebook) Analyze(options Options) Analysis {
	prepared := rules.Prepare(n.document, options.Project.folderOf(options.Path))
	defer prepared.Release()
	n.redactor = redact.New(prepared.Credentials)
	kernel, field := n.document.Kernel, n.redactor.Field
	analysis := Analysis{
		Format: n.document.Format, Cells: n.Len(),
		Kernel:         Kernel{field(kernel.Name), field(kernel.DisplayName), field(kernel.Language), field(kernel.Version)},
		ExecutionOrder: []int{}, Imports: []Import{}, Installs: []Install{}, Seeds: []Seed{}, Paths: []Path{},
		Issues: findIssues(prepared, options.Ignore, n.redactor),
	}
	analysis.countCells(n.document.Cells)
	analysis.addFacts(prepared, field)
	return analysis
}

func (a *Analysis) countCells(cells []ipynb.Cell) {
	hasOutput := false
	for i := range cells {
		switch cell := &cells[i]; cell.Type {
		case ipynb.Markdown:
			a.MarkdownCells++
		case ipynb.Code:
			a.CodeCells++
			hasOutput = hasOutput || len(cell.Outputs) > 0
			if cell.Count > 0 || len(cell.Outputs) > 0 {
				a.ExecutedCells++
			}
			if cell.Count > 0 {
				a.OutOfOrder = a.OutOfOrder || len(a.ExecutionOrder) > 0 && cell.Count <= a.ExecutionOrder[len(a.ExecutionOrder)-1]
				a.ExecutionOrder = append(a.ExecutionOrder, cell.Count)
			}
		}
	}
	a.OutputsCleared = a.CodeCells > 0 && !hasOutput
}

func (a *Analysis) addFacts(prepared *rules.Notebook, field func(string) string) {
	for _, cell := range prepared.Code {
		for _, loaded := range cell.Facts.Imports {
			if loaded.Module != "" {
				a.Imports = append(a.Imports, Import{field(loaded.Module), cell.Number})
			}
		}
	}
	for _, install := range prepared.Installs {
		a.Installs = append(a.Installs, Install{field(install.Command), install.Cell})
	}
	for _, seed := range prepared.Seeds {
		a.Seeds = append(a.Seeds, Seed{field(seed.Pattern), field(seed.Value), seed.Cell})
	}
	for _, path := range prepared.Paths {
		a.Paths = append(a.Paths, Path{field(path.Path), path.Cell})
	}
	a.Imports, a.Installs, a.Seeds, a.Paths = distinct(a.Imports), distinct(a.Installs), distinct(a.Seeds), distinct(a.Paths)
}

func distinct[T comparable](items []T) []T {
	if len(items) < 2 {
		return items
	}
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
