package ipynb

import "strings"

func isMainLanguage(name string) bool {
	return name == "python" || name == "r" || name == "julia"
}

// canonicalLanguage gives one name to each language, and "" for what editors write when they know none.
func canonicalLanguage(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	switch {
	case strings.Contains(name, "python") || name == "pyspark":
		return "python"
	case strings.HasPrefix(name, "julia"):
		return "julia"
	}
	switch name {
	case "sparkr":
		return "r"
	case "shellscript", "sh":
		return "shell"
	case "md", "md-sandbox":
		return Markdown
	case "plaintext", "unknown":
		return ""
	}
	return name
}

// languageOfKernel knows the names that kernels install themselves by. People name a kernel after
// its environment only for Python, so an unknown name gives "".
func languageOfKernel(name string) string {
	name = strings.ToLower(name)
	if strings.Contains(name, "python") {
		return "python"
	}
	switch stem := strings.TrimRight(name, "0123456789.-_"); stem {
	case "ir", "r", "xr", "ark", "sparkr", "sparkrkernel":
		return "r"
	case "xcpp":
		return "c++"
	case "gophernotes", "gonb":
		return "go"
	case "sagemath":
		return "sage"
	case "deno", "tslab":
		return "typescript"
	case "spylon-kernel", "apache_toree_scala", "sparkkernel":
		return "scala"
	case "bash", "zsh", "powershell", "scala", "java", "kotlin", "javascript", "ruby", "rust",
		"octave", "matlab", "haskell", "sql", "sas", "stata", "swift":
		return stem
	}
	switch {
	case strings.HasPrefix(name, "julia"):
		return "julia"
	case strings.HasPrefix(name, ".net-"):
		return name[len(".net-"):]
	case strings.HasPrefix(name, "conda-") && strings.HasSuffix(name, "-r"):
		return "r"
	}
	return ""
}

// cellLanguage weighs a cell's first line and the language that its metadata marks it with.
func cellLanguage(doc *Document, source, marked string) string {
	source = strings.TrimLeft(source, " \t\n")
	if magic, ok := strings.CutPrefix(source, "%"); ok && doc.Platform == "databricks" {
		if end := strings.IndexAny(magic, " \t\n"); end >= 0 {
			magic = magic[:end]
		}
		switch magic {
		case "python", "r", "sql", "scala", "sh", "md", "md-sandbox", "fs":
			return canonicalLanguage(magic)
		case "pip", "conda", "run":
			return "python"
		}
	}
	marked = canonicalLanguage(marked)
	switch {
	case marked == "":
		return doc.Language
	case doc.Language == "python" && (strings.HasPrefix(source, "%%") || marked != "sql" && strings.IndexAny(source, "%!") == 0):
		return doc.Language // the mark only colours a magic or a shell line, which IPython runs
	case doc.Platform == "deepnote" && marked == "sql" && strings.Contains(source, "execute_sql"):
		return doc.Language // an export holds the Python that runs the query
	}
	return marked
}

// GuessLanguage serves notebooks whose metadata was stripped. It goes by how lines begin, and
// stops at the first sign of Python, whose notebooks may hold R in magics and strings.
func (d *Document) GuessLanguage() {
	if d.Kernel.Name != "" || d.Kernel.Language != "" {
		return
	}
	var unmarked []*Cell
	language := ""
	for i := range d.Cells {
		cell := &d.Cells[i]
		if cell.Type != Code || cell.Language != d.Language {
			continue
		}
		unmarked = append(unmarked, cell)
		for line := range strings.Lines(cell.Source) {
			switch sign := languageOfLine(line); {
			case sign == "python":
				return
			case language == "":
				language = sign
			}
		}
	}
	if language == "" {
		return
	}
	d.Language = language
	for _, cell := range unmarked {
		cell.Language = language
	}
}

func languageOfLine(line string) string {
	word, rest, _ := strings.Cut(line, " ")
	call, _, isCall := strings.Cut(word, "(")
	capital := rest != "" && 'A' <= rest[0] && rest[0] <= 'Z' // as Julia's packages have
	switch {
	case line[0] == '%', line[0] == '!', word == "from", word == "def", word == "class",
		word == "import" && (!capital || strings.Contains(rest, " as ")):
		return "python"
	case word == "using" && capital && !strings.Contains(rest, ";"): // C# ends it with a semicolon
		return "julia"
	case isCall && (call == "library" || call == "install.packages" || call == "set.seed"),
		word != "" && line[0] != '#' && strings.HasPrefix(rest, "<- "):
		return "r"
	}
	return ""
}
