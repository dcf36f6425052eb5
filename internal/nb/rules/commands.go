package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/rlang"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// commandsOf returns a cell's shell commands, followed by those that its calls start.
func commandsOf(cell *facts.Cell) []facts.Command {
	commands := cell.Commands[:len(cell.Commands):len(cell.Commands)]
	for i := range cell.Calls {
		if call := &cell.Calls[i]; startsProcess(call.Name) && len(call.Arguments) > 0 {
			commands = append(commands, commandsStartedBy(call)...)
		}
	}
	return commands
}

// embeddedR returns the facts of an R magic's cell in a Python notebook, with the cell's own line numbers.
func embeddedR(cell *CodeCell) (facts.Cell, bool) {
	for _, magic := range cell.Facts.Magics {
		if magic.Cell && (magic.Name == "R" || magic.Name == "r") {
			body := cell.Source
			for range magic.Line {
				_, body, _ = strings.Cut(body, "\n")
			}
			return rlang.Read(strings.Repeat("\n", magic.Line) + body), true
		}
	}
	return facts.Cell{}, false
}

func startsProcess(function string) bool {
	switch function {
	case "os.system", "os.popen", "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output",
		"subprocess.Popen", "subprocess.getoutput", "subprocess.getstatusoutput",
		".system", ".getoutput", ".run_line_magic", "system", "system2", "shell", "base.system", "base.system2", "processx.run":
		return true
	}
	return false
}

func commandsStartedBy(call *facts.Call) []facts.Command {
	first := call.Arguments[0]
	if argument, ok := call.Keyword("command"); ok {
		first = argument
	}
	words := literalWords(first)
	text := strings.Join(words, " ")
	switch {
	case strings.HasSuffix(call.Name, "system2") || call.Name == "processx.run" || call.Name == ".run_line_magic":
		rest, ok := call.Keyword("args")
		if !ok {
			rest, ok = call.Positional(1)
		}
		if ok {
			text += " " + strings.Join(literalWords(rest), " ")
		}
	case first.Kind == facts.Other && len(words) > 0 && (first.Text[0] == '[' || first.Text[0] == '('):
		return []facts.Command{{Words: words, Text: text, Line: call.Line}}
	}
	commands, _ := shell.Commands(text, call.Line)
	for i := range commands {
		commands[i].Line = call.Line // a line break in the value may be an escape in the source
	}
	return commands
}

// literalWords returns the string literals of a value such as ["a", b] or c("a", b), and {b} for each other name in it.
func literalWords(value facts.Value) []string {
	switch value.Kind {
	case facts.Text, facts.Template:
		return []string{value.Text}
	case facts.Name, facts.Spread:
		return []string{"{" + value.Text + "}"}
	}
	var words []string
	for text := value.Text; text != ""; {
		n := strings.IndexAny(text, "\"'#()[]{},=+*% \t\n")
		switch {
		case n != 0:
			if n < 0 {
				n = len(text)
			}
			// What is called, names an argument or prefixes a string is not itself an element.
			if after := strings.TrimLeft(text[n:], " "); after == "" || strings.IndexByte("(=\"'", after[0]) < 0 {
				words = append(words, "{"+text[:n]+"}")
			}
			text = text[n:]
		case text[0] == '"' || text[0] == '\'':
			var word string
			word, text, _ = strings.Cut(text[1:], text[:1])
			words = append(words, word)
		case text[0] == '#':
			_, text, _ = strings.Cut(text, "\n")
		default:
			text = text[1:]
		}
	}
	return words
}

// wordHasHole reports whether a part of a word is filled in when it runs.
func wordHasHole(word string) bool { return strings.ContainsAny(word, "{$`%") }

// commandProgram returns the program that a command runs and its arguments, without redirections,
// variables and wrappers such as sudo. The program of "python -m pip" is pip.
func commandProgram(words []string) (program string, arguments []string) {
	arguments = make([]string, 0, len(words))
	for i := 0; i < len(words); i++ {
		if shell.IsRedirection(words[i]) {
			i++
		} else {
			arguments = append(arguments, words[i])
		}
	}
	for len(arguments) > 0 {
		word := arguments[0]
		arguments = arguments[1:]
		if strings.Contains(word, "=") {
			continue
		}
		program = strings.TrimSuffix(word[strings.LastIndexAny(word, `/\`)+1:], ".exe")
		if base := strings.TrimRight(program, "0123456789."); base == "pip" || base == "python" {
			program = base
		}
		switch program {
		case "sudo", "doas":
			arguments = afterOptions(arguments, " -u -g ")
		case "env", "time", "nohup", "exec", "command", "nice":
			arguments = afterOptions(arguments, " -u -n ")
		case "timeout":
			arguments = afterOptions(arguments, " -k -s ")
			arguments = arguments[min(1, len(arguments)):]
		case "xargs":
			if arguments = afterOptions(arguments, " -n -L -I -P -a "); len(arguments) > 0 {
				arguments = append(arguments, "{}")
			}
		case "conda", "mamba", "micromamba", "uv", "poetry":
			if len(arguments) == 0 || arguments[0] != "run" {
				return program, arguments
			}
			arguments = afterOptions(arguments[1:], " -n --name -p --prefix --with ")
		default:
			if program != "python" && program != "py" && !wordHasHole(program) {
				return program, arguments
			}
			module := moduleCommand(arguments)
			if module == nil {
				return program, arguments
			}
			arguments = module
		}
	}
	return "", nil
}

// moduleCommand returns the module that an interpreter's arguments name with -m, and what follows it; or nil.
func moduleCommand(arguments []string) []string {
	for i, word := range arguments {
		switch {
		case word == "-m":
			return arguments[i+1:]
		case strings.HasPrefix(word, "-m"):
			arguments[i] = word[2:]
			return arguments[i:]
		case !strings.HasPrefix(word, "-"):
			return nil
		}
	}
	return nil
}

// afterOptions skips leading options. Those in the list valued take the next word too.
func afterOptions(words []string, valued string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if wordListed(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// wordListed reports whether a word is in a list that has a space before and after each entry.
// Such lists cost nothing when the program starts.
func wordListed(list, word string) bool {
	if word == "" {
		return false
	}
	for from := 1; from < len(list); {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		if at += from; list[at-1] == ' ' && strings.HasPrefix(list[at+len(word):], " ") {
			return !strings.Contains(word, " ")
		}
		from = at + 1
	}
	return false
}

// functionName returns the last component of a dotted name.
func functionName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
