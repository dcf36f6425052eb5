package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// findPaths sets n.Paths.
func findPaths(n *Notebook) {
	for i := range n.Code {
		cell := &n.Code[i]
		paths := pathsInStrings(&cell.Facts)
		if code, ok := embeddedR(cell); ok {
			paths = append(paths, pathsInStrings(&code)...)
		}
		for _, command := range commandsOf(&cell.Facts) {
			paths = appendPathsInCommand(paths, command)
		}
		for _, magic := range cell.Facts.Magics {
			if wordListed(" run load writefile file env set_env tensorboard save pycat fs ", magic.Name) {
				commands, _ := shell.Commands(magic.Name+" "+magic.Arguments, magic.Line)
				for _, command := range commands {
					paths = appendPathsInCommand(paths, command)
				}
			}
		}
		slices.SortStableFunc(paths, func(a, b Path) int { return cmp.Compare(a.Line, b.Line) })
		seen := map[Path]bool{}
		for _, path := range paths {
			if path.Cell = cell.Number; !seen[path] {
				seen[path] = true
				n.Paths = append(n.Paths, path)
			}
		}
	}
}

func pathsInStrings(code *facts.Cell) []Path {
	var paths []Path
	for _, literal := range code.Strings {
		if literal.Follows || !mayBeAbsolutePath(literal.Text) {
			continue
		}
		use := pathUnknownUse
		if literal.Call > 0 {
			use = pathUseIn(code.Language, &code.Calls[literal.Call-1], literal.Text)
		}
		if path, ok := machinePath(literal.Text, use); ok {
			paths = append(paths, Path{Path: path, Line: literal.Line})
		}
	}
	return paths
}

// pathUseIn tells what a call does with a literal inside it.
func pathUseIn(language string, call *facts.Call, text string) pathUse {
	function := functionName(call.Name)
	first := len(call.Arguments) > 0 && call.Arguments[0].Text == text
	switch {
	case startsProcess(call.Name): // read as a command instead
		return pathOtherUse
	case strings.HasPrefix(call.Name, "re."), strings.HasPrefix(call.Name, "regex."),
		wordListed(" startswith endswith startsWith endsWith split rsplit strip lstrip rstrip removeprefix removesuffix contains "+
			"xpath XPath findall find_element find_elements find_element_by_xpath xml_find_all urljoin "+
			"grep grepl sub gsub strsplit str_detect str_replace str_remove occursin Regex ", function),
		function == "replace" && call.Name != "os.replace" && first,
		first && wordListed(" route websocket add_url_rule get post put patch delete head GET POST create_group create_dataset ", function):
		return pathOtherUse
	case first && (isFileReader(language, call.Name) || changesDirectory(call.Name) || writesFile(function) ||
		wordListed(" Path listdir scandir makedirs mkdir walk glob FileWriter SummaryWriter create_file_writer exists isfile isdir mount ", function)):
		return pathFileUse
	}
	return pathUnknownUse
}

func appendPathsInCommand(paths []Path, command facts.Command) []Path {
	if !slices.ContainsFunc(command.Words, func(word string) bool { return strings.ContainsAny(word, `/\`) }) {
		return paths
	}
	program, _ := commandProgram(command.Words)
	use := pathUnknownUse
	switch {
	case wordListed(" docker podman kubectl ssh adb hdfs hadoop gh ", program): // their paths are mostly not this machine's
		use = pathOtherUse
	case wordListed(" cd ls cp mv rm cat head tail mkdir touch ln du tar unzip zip chmod source run writefile ", program):
		use = pathFileUse
	}
	script := wordListed(" sed awk grep egrep ", program)
	line, unread := command.Line, command.Text
	for i, word := range command.Words {
		wordUse := use
		if i > 0 && shell.IsRedirection(command.Words[i-1]) {
			wordUse = pathFileUse
		} else if script && i > 0 && !strings.HasPrefix(word, "-") && word != program {
			script = false
			continue
		}
		for _, candidate := range pathsInWord(word) {
			path, ok := machinePath(candidate, wordUse)
			if !ok {
				continue
			}
			// Quoting may have changed the word, so look only for its start, which is nearly always as written.
			if at := strings.Index(unread, pathStart(path)); at >= 0 {
				line += strings.Count(unread[:at], "\n")
				unread = unread[min(at+len(pathStart(path)), len(unread)):]
			} else {
				unread = ""
			}
			paths = append(paths, Path{Path: path, Line: line})
		}
	}
	return paths
}

func pathStart(path string) string {
	if end := strings.IndexAny(path, " ()&'"); end > 0 {
		return path[:end]
	}
	return path
}

// pathsInWord returns the parts of a shell word that may be paths: itself, the value of an option or a variable, or a search path's entries.
func pathsInWord(word string) []string {
	if name, value, ok := strings.Cut(word, "="); ok && !strings.ContainsAny(name, `/\ `) {
		if strings.HasSuffix(name, "PATH") && !strings.Contains(value, `\`) {
			return strings.Split(value, ":")
		}
		word = value
	} else if len(word) > 3 && word[0] == '-' && word[2] == '/' {
		word = word[2:]
	}
	if !mayBeAbsolutePath(word) {
		return nil
	}
	return []string{word}
}
