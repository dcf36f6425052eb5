package project

import (
	"path"
	"strings"
)

func parseRequirements(d *declaration, dir, text string) bool {
	d.add(python)
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		d.addRequirement(dir, line)
	}
	return true
}

// addRequirement reads one line as pip would.
func (d *declaration) addRequirement(dir, line string) {
	line = withoutComment(line)
	if option, value := splitOption(line); option != "" {
		switch option {
		case "-r", "--requirement":
			d.includeRequirements(dir, value)
		case "-c", "--constraint":
			d.addConstraints(path.Join(dir, value))
		case "-e", "--editable":
			d.addRequirement(dir, strings.TrimLeft(value, "-"))
		}
		return
	}
	name := leadingName(line)
	rest := strings.TrimLeft(line[len(name):], " \t")
	switch location, _, _ := strings.Cut(line, " "); {
	case line == "" || line == "@EXPLICIT":
	case name != "" && !isArchive(name) && (rest == "" || strings.IndexByte("[<>=!~;(@-,", rest[0]) >= 0):
		d.add(python, name)
		d.addExtras(name, rest)
		d.pin(name, rest)
	case strings.Contains(location, "://") && !strings.HasPrefix(location, "file:") || isArchive(location):
		if name = nameInURL(location); name == "" {
			d.leaveOpen(python)
		}
		d.add(python, name)
	default:
		location, _, _ = strings.Cut(strings.TrimPrefix(location, "file:"), "[")
		d.addLocalPackage(dir, location)
	}
}

// addExtras takes each extra for a package, as in gymnasium[box2d], and for an entry in the table of dependencies.
func (d *declaration) addExtras(name, rest string) {
	if extras, ok := strings.CutPrefix(rest, "["); ok {
		extras, _, _ = strings.Cut(extras, "]")
		for extra := range strings.SplitSeq(extras, ",") {
			extra = strings.TrimSpace(extra)
			d.add(python, extra, name+"+"+extra)
		}
	}
}

func (d *declaration) includeRequirements(dir, name string) {
	name = strings.ReplaceAll(strings.TrimPrefix(strings.Trim(name, `"'`), "file:"), `\`, "/")
	if path.IsAbs(name) {
		d.leaveOpen(python)
		return
	}
	d.parse(path.Join(dir, name), parseRequirements, python)
}

func withoutComment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i])
		}
	}
	return strings.TrimSpace(line)
}

// splitOption reads "-r file", "-rfile" and "--requirement=file".
func splitOption(line string) (option, value string) {
	if len(line) < 2 || line[0] != '-' {
		return "", ""
	}
	end := 2
	if line[1] == '-' {
		end = strings.IndexAny(line+" ", " \t=")
	}
	return line[:end], strings.TrimLeft(line[end:], " \t=")
}

// leadingName returns the package name that text starts with.
func leadingName(text string) string {
	for i := range len(text) {
		c := text[i]
		alphanumeric := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || c != '-' && c != '_' && c != '.') {
			return text[:i]
		}
	}
	return text
}

func isArchive(name string) bool {
	switch path.Ext(name) {
	case ".whl", ".zip", ".gz", ".tgz", ".bz2", ".conda":
		return true
	}
	return false
}

// nameInURL returns the package that an address or archive most likely holds, or "".
func nameInURL(address string) string {
	for _, key := range []string{"egg=", "subdirectory="} {
		if _, value, ok := strings.Cut(address, key); ok {
			value, _, _ = strings.Cut(value, "&")
			return leadingName(path.Base(value))
		}
	}
	for _, end := range []string{"#", "?", "/archive/", "/tarball/", "/zipball/"} {
		address, _, _ = strings.Cut(address, end)
	}
	if _, rest, ok := strings.Cut(address, "://"); ok {
		_, address, _ = strings.Cut(rest, "/")
	}
	address, _, _ = strings.Cut(address, "@")
	name := strings.TrimSuffix(path.Base(address), ".git")
	if isArchive(name) {
		name = withoutVersion(strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".tar"))
	}
	return leadingName(name)
}

func withoutVersion(name string) string {
	for i := 1; i < len(name); i++ {
		if name[i-1] == '-' && '0' <= name[i] && name[i] <= '9' {
			return name[:i-1]
		}
	}
	return name
}
