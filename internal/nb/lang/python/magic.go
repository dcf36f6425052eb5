package python

import "strings"

// Runs says what a magic does with its body, or a line magic with its argument.
type Runs uint8

// What magics run.
const (
	RunsOther   Runs = iota // another language, or text that is not code
	RunsPython              // in this kernel
	RunsShell               // the body or argument is a script
	RunsCommand             // the magic stands for the command of its name, as %pip does
)

// Magic is what a LineMagic or CellMagic token says.
type Magic struct {
	Name     string // without percent signs
	Argument string // as written, without any Python code, which has tokens of its own
	Runs     Runs
}

// Magic explains a token of kind LineMagic or CellMagic.
func (t Token) Magic() Magic {
	magic := parseMagic(t.Text, t.Kind == CellMagic)
	magic.Argument = strings.TrimSpace(magic.Argument)
	return magic
}

// parseMagic leaves the Argument a suffix of text.
func parseMagic(text string, cell bool) Magic {
	name, argument := cutWord(text)
	magic := Magic{Name: strings.TrimPrefix(name, "%"), Argument: argument}
	if !cell {
		// Below the first line "%%time" is a line magic that does not exist, and keeps one sign in its name.
		magic.Runs = lineMagicRuns(magic.Name)
		return magic
	}
	if name == "%python" {
		magic.Runs = RunsPython // Databricks. IPython's %%python starts another process.
		return magic
	}
	magic.Name = strings.TrimPrefix(magic.Name, "%")
	switch magic.Name {
	case "time", "timeit", "capture", "prun", "debug", "memit", "snakeviz", "pyinstrument", "opts", "output", "wandb", "notify":
		magic.Runs = RunsPython
	case "bash", "sh", "zsh", "shell", "sx", "system", "!":
		magic.Runs = RunsShell
	case "script":
		for word := range strings.FieldsSeq(argument) {
			if program := word[strings.LastIndexByte(word, '/')+1:]; program == "bash" || program == "sh" || program == "zsh" {
				magic.Runs = RunsShell
			}
		}
	}
	return magic
}

func lineMagicRuns(name string) Runs {
	switch name {
	case "time", "timeit", "prun", "debug", "memit", "lprun", "mprun", "snakeviz":
		return RunsPython
	case "sx", "system", "shell", "sh":
		return RunsShell
	case "pip", "conda", "mamba", "micromamba", "uv", "cd", "pushd", "ls", "ll", "cat", "cp", "mv", "rm", "rmdir", "mkdir", "less", "more":
		return RunsCommand
	}
	return RunsOther
}

// takesCell reports whether a first line with one percent sign names the cell's language.
// Outside Databricks that is still the only reading of a bare "%sql" or of "%md".
func takesCell(magic Magic, dialect Dialect) bool {
	switch magic.Name {
	case "md", "md-sandbox", "scala", "fs", "python":
		return true
	case "sql", "sh", "r":
		return dialect == Databricks || magic.Argument == ""
	case "run", "skip":
		return dialect == Databricks
	}
	return false
}

// pythonArgument returns the end of a magic's line that is Python code.
func pythonArgument(magic Magic, cell bool) string {
	if magic.Runs != RunsPython {
		return ""
	}
	var valued string // the options that take a value
	switch magic.Name {
	case "timeit":
		valued = "nrpv"
	case "prun":
		valued = "lsTD"
	case "debug":
		valued = "b"
	case "memit":
		valued = "rti"
	case "lprun", "mprun":
		valued = "fmTDu"
	default:
		if cell && magic.Name != "python" {
			return ""
		}
	}
	code := magic.Argument
	for len(code) > 1 && code[0] == '-' && (code[1] == '-' || isLetter(code[1]) && magic.Name != "time") {
		var option string
		option, code = cutWord(code)
		if option == "--breakpoint" || option[1] != '-' && strings.IndexAny(option, valued) == len(option)-1 {
			_, code = cutWord(code)
		}
	}
	return code
}

// isAutomagic reports whether a line is a magic without its percent sign. IPython lets a variable
// hide the magic of its name, so a line that reads well as Python is taken to be Python.
func isAutomagic(line string) bool {
	name, rest := cutWord(line)
	rest = strings.TrimSpace(rest)
	bare := rest == "" || rest[0] == '#'
	switch name {
	case "ls", "pwd", "cd", "who", "whos", "who_ls", "lsmagic", "pylab", "pip", "conda", "quickref", "popd", "dhist":
		if bare {
			return true
		}
	case "history", "hist", "env", "set_env", "run", "load", "load_ext", "reload_ext", "autoreload", "matplotlib", "config",
		"precision", "store", "reset", "xdel", "xmode", "pdb", "pinfo", "pinfo2", "pdoc", "psource", "pycat", "alias", "man":
	default:
		if lineMagicRuns(name) == RunsOther {
			return false
		}
	}
	if bare || strings.IndexByte("=,([:", rest[0]) >= 0 {
		return false
	}
	next, operand := cutWord(rest)
	if operand == "" {
		return true
	}
	switch next {
	case "if", "in", "is", "not", "and", "or":
		return false
	}
	return name == "ls" && !strings.HasSuffix(next, "=") || strings.Trim(next, "+-*/%&|^@<>=!") != ""
}
