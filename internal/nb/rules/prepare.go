package rules

import (
	"strconv"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/arena"
	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/flow"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/lang/julia"
	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
	"github.com/kerneltap/kerneltap/internal/nb/lang/rlang"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
	"github.com/kerneltap/kerneltap/internal/nb/project"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// memory is what a Notebook can pass on to the next.
type memory struct {
	code   arena.Of[CodeCell]
	scopes arena.Of[scope.Cell]
	cells  scope.Memory
	flow   flow.Memory
}

var memories = sync.Pool{New: func() any { return new(memory) }}

// Release lets the next Notebook reuse the memory of this one's Code and Flow. Of those, only
// strings stay valid. Calling it is optional.
func (n *Notebook) Release() {
	n.memory.code.Reset()
	n.memory.scopes.Reset()
	n.memory.cells.Reset()
	n.memory.flow.Reset()
	memories.Put(n.memory)
	*n = Notebook{}
}

// Prepare reads a document's code and works out what several rules share.
// The folder is nil for a notebook given as text.
func Prepare(doc *ipynb.Document, folder *project.Folder) *Notebook {
	codeCells := 0
	for i := range doc.Cells {
		if doc.Cells[i].Type == ipynb.Code {
			codeCells++
		}
	}
	n := &Notebook{Document: doc, Folder: folder, Host: hostOf(doc, folder), memory: memories.Get().(*memory)}
	n.Code = n.memory.code.Take(codeCells)[:0]
	lazyAnnotations := doc.Language == "python" && postponesAnnotations(doc.Kernel.Version)
	for i := range doc.Cells {
		if cell := &doc.Cells[i]; cell.Type == ipynb.Code {
			code := readCodeCell(doc, cell, &n.memory.cells)
			if lazyAnnotations {
				code.Scope.PostponeAnnotations()
			}
			lazyAnnotations = lazyAnnotations || code.Scope.LazyAnnotations
			if code.isSkipped() {
				code.doubtEffects()
			}
			if n.Code = append(n.Code, code); code.mayFail() {
				if n.tagged == nil {
					n.tagged = map[int]*CodeCell{}
				}
				n.tagged[cell.Number] = &n.Code[len(n.Code)-1]
			}
		}
	}
	settleSyntax(n)
	resolveAliases(n)
	findSeeds(n)
	findInstalls(n)
	findPaths(n)
	n.Credentials = FindCredentials(doc)
	return n
}

// hostOf returns what supplies names and packages beyond Python's own.
func hostOf(doc *ipynb.Document, folder *project.Folder) string {
	switch kernel := strings.ToLower(doc.Kernel.Name); {
	case doc.Platform == "databricks" || doc.Language != "python":
		return doc.Platform
	case strings.HasPrefix(kernel, "synapse"):
		return "synapse"
	case folder != nil && folder.InDatabricksBundle():
		return "databricks"
	case strings.Contains(kernel, "pyspark") || strings.HasPrefix(kernel, "spark_python"):
		return "spark" // sparkmagic, Glue, Dataproc and Enterprise Gateway
	}
	return doc.Platform
}

// postponesAnnotations reports whether a version of Python, such as "3.14.1", leaves annotations unevaluated.
func postponesAnnotations(version string) bool {
	rest, python3 := strings.CutPrefix(version, "3.")
	minor, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.Atoi(minor)
	return python3 && number >= 14
}

func readCodeCell(doc *ipynb.Document, cell *ipynb.Cell, memory *scope.Memory) CodeCell {
	code, source := CodeCell{Cell: cell}, strings.TrimSpace(cell.Source)
	// On Databricks a first line such as %python or %sh overrules the notebook's language.
	if doc.Platform == "databricks" && strings.HasPrefix(source, "%") {
		code.Scope, code.Facts = scope.ReadWithFacts(cell.Source, python.Databricks, memory)
		return code
	}
	switch cell.Language {
	case "python":
		code.Scope, code.Facts = scope.ReadWithFacts(cell.Source, python.IPython, memory)
	case "r":
		code.Facts = rlang.Read(cell.Source)
	case "julia":
		code.Facts = julia.Read(cell.Source)
	case "shell", "bash", "sh", "zsh", "shellscript":
		commands, comments := shell.Commands(cell.Source, 1)
		code.Facts = facts.Cell{Language: "shell", HasCode: len(commands) > 0, Commands: commands, Comments: comments}
	default:
		code.Facts = facts.Cell{HasCode: source != ""}
		// Hosts that run bare SQL among Python keep the result in a variable that the source does not name.
		if cell.Language == "sql" && doc.Language == "python" && doc.Platform != "databricks" && source != "" {
			code.Scope = scope.Unknown("an SQL cell")
		}
	}
	return code
}
