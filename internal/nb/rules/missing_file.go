package rules

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

var _ = register(Rule{
	Code:     "missing_file",
	Severity: Info,
	Impact:   Fails,
	Summary:  "A relative path is read that neither exists nor is made by the notebook.",
	Why: "The notebook stops at the first input that it cannot find. The rule follows well-known readers that are given a literal, " +
		"or a name that is assigned one literal. It stays silent when the notebook may make the file (by writing, downloading, " +
		"unpacking, cloning or running another program), after a change of directory, and for a path outside the audited folder.",
	Example: `df = pd.read_csv("data/sales.csv")  # there is no data folder`,
	Fix:     "Add the file beside the notebook, or add a cell that fetches it from a lasting address.",
	Check:   checkMissingFiles,
})

func checkMissingFiles(n *Notebook) []Finding {
	if n.Folder == nil {
		return nil
	}
	var findings []Finding
	var makers *fileMakers
	names := fileNames{notebook: n}
	missing := map[string]bool{}
	check := func(text string, cell, line int) {
		file, ok := relativeFile(text)
		if !ok {
			return
		}
		if _, known := missing[file]; !known {
			missing[file] = fileIsAbsent(n, file)
			if missing[file] && makers == nil {
				makers = findFileMakers(n, &names)
			}
			missing[file] = missing[file] && !makers.mayMake(file)
		}
		if missing[file] {
			findings = append(findings, Finding{Problem: "Files are read that neither exist nor are made by the notebook", Subject: text, Cell: cell, Line: line})
		}
	}
	for i := range n.Code {
		cell := &n.Code[i]
		moved := directoryChangeLine(&cell.Facts)
		for j := range cell.Facts.Calls {
			call := &cell.Facts.Calls[j]
			if argument, ok := fileReadBy(cell.Facts.Language, call); ok && (moved == 0 || call.Line < moved) {
				check(names.literal(argument), cell.Number, call.Line)
			}
		}
		if moved > 0 {
			break
		}
	}
	return findings
}

// fileReadBy returns the argument that names the file which a call needs to find.
func fileReadBy(language string, call *facts.Call) (facts.Value, bool) {
	if !isFileReader(language, call.Name) || opensToWrite(call) {
		return facts.Value{}, false
	}
	return fileArgument(call)
}

// directoryChangeLine returns the first line of a cell that may change the working directory, or 0.
func directoryChangeLine(code *facts.Cell) int {
	var lines []int
	for i := range code.Calls {
		if changesDirectory(code.Calls[i].Name) {
			lines = append(lines, code.Calls[i].Line)
		}
	}
	for _, command := range commandsOf(code) {
		if command.Words[0] == "cd" || command.Words[0] == "pushd" {
			lines = append(lines, command.Line)
		}
	}
	for _, magic := range code.Magics {
		if magic.Name == "cd" || magic.Name == "pushd" {
			lines = append(lines, magic.Line)
		}
	}
	if lines == nil {
		return 0
	}
	return slices.Min(lines)
}

// relativeFile returns text as a clean relative path, unless it may be something else: an address, a pattern, a command or data.
func relativeFile(text string) (string, bool) {
	if text == "" || len(text) > maxPathLength || strings.IndexByte(`/\~`, text[0]) >= 0 || !strings.ContainsAny(text, "./") ||
		strings.ContainsAny(text, ":*?[{<|$%,\"") || strings.Contains(text, " -") || strings.ContainsFunc(text, unicode.IsControl) {
		return "", false
	}
	return path.Clean(strings.ReplaceAll(text, `\`, "/")), true
}

// fileIsAbsent reports whether a path from the notebook's folder is known not to exist.
func fileIsAbsent(n *Notebook, file string) bool {
	name := path.Join(n.Folder.Dir, file)
	if !fs.ValidPath(name) {
		return false
	}
	_, err := fs.Stat(n.Folder.Files, name)
	return errors.Is(err, fs.ErrNotExist)
}

// fileNames knows the names that a notebook only ever assigns one literal.
type fileNames struct {
	notebook *Notebook
	values   map[string]string // "" for a name that has other values too
}

// literal returns the text that a value is sure to have, or "".
func (f *fileNames) literal(value facts.Value) string {
	if value.Kind == facts.Text {
		return value.Text
	}
	if value.Kind != facts.Name {
		return ""
	}
	if f.values == nil {
		f.values = map[string]string{}
		for i := range f.notebook.Code {
			for _, assignment := range f.notebook.Code[i].Facts.Assignments {
				text := assignment.Value.Text
				if earlier, seen := f.values[assignment.Name]; assignment.Value.Kind != facts.Text || seen && earlier != text {
					text = ""
				}
				f.values[assignment.Name] = text
			}
			f.forgetExtended(f.notebook.Code[i].Source)
		}
	}
	return f.values[value.Text]
}

// forgetExtended drops the names that are added to, which the facts do not count as assigned.
// A match in a comment or a string only makes the rule more careful.
func (f *fileNames) forgetExtended(source string) {
	for _, operator := range [...]string{"+=", "*=", "%="} {
		for before, after, found := strings.Cut(source, operator); found; before, after, found = strings.Cut(after, operator) {
			before = strings.TrimRight(before, " ")
			f.values[before[strings.LastIndexAny(before, " \t\n;:")+1:]] = ""
		}
	}
}
