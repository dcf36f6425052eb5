package rules

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

var _ = register(Rule{
	Code:     "missing_file",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "A relative path is read that neither exists nor is made by the notebook.",
	Why: "The notebook stops at the first input that it cannot find. The rule follows well-known readers that are given a literal " +
		"or a name that is assigned one literal, and `%run`. It is a warning where the cell must fail, and info in a branch, a loop, " +
		"a function or a `try` that catches the failure. It stays silent when the notebook may make the file (by writing, downloading, " +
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
	check := func(text string, cell *CodeCell, line int, reader string) {
		file, ok := relativeFile(text)
		if !ok {
			return
		}
		if _, known := missing[file]; !known {
			missing[file] = fileIsAbsent(n, file)
			if missing[file] && makers == nil {
				makers = findFileMakers(n, &names)
			}
			missing[file] = missing[file] && !makers.mayMake(file) && (reader == "%run" || !makers.runsScript)
		}
		if missing[file] {
			found := Finding{Problem: "Files are read that neither exist nor are made by the notebook", Subject: text, Cell: cell.Number, Line: line}
			if !n.mustFail(cell, line, reader) {
				found.Problem, found.Severity = found.Problem+", in code that may not fail", Info
			}
			findings = append(findings, found)
		}
	}
	for i := range n.Code {
		cell := &n.Code[i]
		moved := directoryChangeLine(&cell.Facts)
		for j := range cell.Facts.Calls {
			call := &cell.Facts.Calls[j]
			if argument, ok := fileReadBy(cell.Facts.Language, call); ok && (moved == 0 || call.Line < moved) {
				check(names.literal(argument), cell, call.Line, call.Name)
			}
		}
		for _, magic := range cell.Facts.Magics {
			if script := n.scriptRunBy(magic); script != "" && (moved == 0 || magic.Line < moved) {
				check(script, cell, magic.Line, "%run")
			}
		}
		if moved > 0 {
			break
		}
	}
	return findings
}

// mustFail reports whether a cell cannot run to its end if the file that a line reads is missing.
func (n *Notebook) mustFail(cell *CodeCell, line int, reader string) bool {
	// These return nothing, or put off the reading.
	if reader == "cv2.imread" || strings.HasPrefix(reader, "polars.scan_") {
		return false
	}
	if cell.Facts.Language == "python" {
		around := n.guardsAt(cell, line)
		return !around.maySkip() && !around.handle(" FileNotFoundError OSError IOError EnvironmentError ")
	}
	// The blocks of R and Julia are not followed, so any that opens above may hold the line.
	for _, text := range strings.SplitN(cell.Source, "\n", line+1)[:line] {
		if text = strings.TrimSpace(text); strings.HasPrefix(text, "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isInDottedName(r) }) {
			if wordListed(" if for while function try tryCatch switch ifelse do macro quote ", word) {
				return false
			}
		}
		if strings.ContainsAny(text, `?\`) || strings.Contains(text, "&&") || strings.Contains(text, "||") || strings.Contains(text, ") =") {
			return false
		}
	}
	return true
}

// scriptRunBy returns the file that a %run needs, or "" if that is not known.
func (n *Notebook) scriptRunBy(magic facts.Magic) string {
	if magic.Name != "run" || n.Host == "synapse" { // where it takes the name of a notebook in the workspace
		return ""
	}
	commands, _ := shell.Commands("run "+magic.Arguments, 1)
	if len(commands) == 0 || strings.Contains(magic.Arguments, `\`) {
		return ""
	}
	words := afterOptions(commands[0].Words[1:], " -N -b -l -s -T -D ")
	if len(words) == 0 || slices.Contains(commands[0].Words, "-m") {
		return ""
	}
	script := words[0]
	if wordListed(" .py .ipy .ipynb ", path.Ext(script)) {
		return script
	}
	// IPython adds .py, and Databricks the extension of any notebook.
	for _, extension := range [...]string{"", ".ipynb", ".sql", ".scala", ".r"} {
		if file, ok := relativeFile("./" + script + extension); !ok || !fileIsAbsent(n, file) {
			return ""
		}
	}
	return script + ".py"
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
