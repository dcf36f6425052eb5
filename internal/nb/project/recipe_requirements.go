package project

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	hashOption = regexp.MustCompile(`\s+--hash[ =]\S+`)
	// A requirement by location: its optional name, the location, its extras, and what follows.
	locatedRequirement = regexp.MustCompile(`^(?:[\w.-]+\s*(?:\[([^\]]*)\])?\s*@\s*)?([^\[;#]+?)\s*(?:\[([^\]]*)\])?(?:#\S*)?\s*(;.*|\s--.*)?$`)
)

// readRequirements joins the files and all that they include, so that uv reads nothing that was not shown.
func (r *recipeReader) readRequirements(dir string, names ...string) {
	r.Dir = dir
	r.Files[path.Join(dir, RecipeRequirements)], r.Files[path.Join(dir, RecipeConstraints)] = "", ""
	for _, name := range names {
		r.include(name, RecipeRequirements, nil)
	}
}

func (r *recipeReader) include(name, into string, including []string) {
	if slices.Contains(including, name) || r.err != nil {
		return
	}
	if len(r.Declarations) > maxIncludes {
		r.fail("%s is one of more than %d included files", name, maxIncludes)
		return
	}
	var shown, kept strings.Builder
	place := len(r.Declarations)
	r.show(name, "")
	for line := range strings.Lines(strings.ReplaceAll(r.read(name), "\\\n", " ")) {
		if line = withoutComment(line); line == "" {
			continue
		}
		shown.WriteString(hashOption.ReplaceAllString(line, "") + "\n")
		option, value := splitOption(line)
		value = strings.Trim(value, `"'`)
		switch option {
		case "-r", "--requirement", "-c", "--constraint":
			if isRemote(value) || isAbsolute(value) {
				r.fail("%s includes %s, which is outside the project", name, value)
			}
			target := into
			if option == "-c" || option == "--constraint" {
				target = RecipeConstraints
			}
			r.include(path.Join(path.Dir(name), strings.ReplaceAll(value, `\`, "/")), target, append(including, name))
			continue
		case "-e", "--editable":
			if leadingName(value) != "" && !strings.ContainsAny(value, ":@") {
				value = "./" + value // a folder, never a name on an index
			}
			line = r.requirement(value)
		case "":
			line = r.requirement(line)
		case "-i", "--index-url":
			r.Indexes.add(value, true)
		case "--extra-index-url":
			r.Indexes.add(value, false)
		case "--no-index":
			r.Indexes.ReplacesDefault = true
		case "-f", "--find-links":
			r.Indexes.add(value, false)
			if folder := r.addLinks(path.Dir(name), value); folder != "" {
				line = "--find-links " + r.fromDir(folder)
			}
		}
		kept.WriteString(line + "\n")
	}
	r.Declarations[place].Text = strings.TrimSpace(shown.String())
	r.Files[path.Join(r.Dir, into)] += kept.String()
}

func (r *recipeReader) fromDir(name string) string {
	relative, _ := filepath.Rel(filepath.FromSlash(r.Dir), filepath.FromSlash(name))
	return "./" + filepath.ToSlash(relative)
}

// requirement returns the lines that stand for one. Building a local package would write into its
// folder, so its dependencies take its place.
func (r *recipeReader) requirement(line string) string {
	name := leadingName(line)
	rest := strings.TrimLeft(line[len(name):], " \t")
	if _, after, closed := strings.Cut(rest, "]"); closed && rest[0] == '[' {
		rest = strings.TrimLeft(after, " \t")
	}
	if name != "" && !isArchive(name) && (rest == "" || strings.IndexByte("<>=!~;(-", rest[0]) >= 0) {
		return line
	}
	parts := locatedRequirement.FindStringSubmatch(line)
	if parts == nil {
		r.fail("the requirement %q is not understood", line)
		return ""
	}
	if isRemote(parts[2]) {
		return line
	}
	folder, isFolder := r.local(r.Dir, parts[2])
	if !isFolder {
		return line
	}
	if slices.Contains(r.Packages, folder) {
		return ""
	}
	r.Packages = append(r.Packages, folder)
	return r.dependenciesOf(folder, strings.Split(parts[1]+parts[3], ","))
}

func (r *recipeReader) dependenciesOf(folder string, extras []string) string {
	name := path.Join(folder, "pyproject.toml")
	var document table
	if r.project().isRegular(name) {
		document = r.decode(name, r.read(name))
	}
	if !isStatic(document) {
		r.Notes = append(r.Notes, "Only building the local package "+folder+" would tell its own dependencies, so they are not installed.")
		return ""
	}
	if len(at(document, "tool.uv.sources")) > 0 {
		r.fail("the local package %s has tool.uv.sources, which count only in a uv project: run `uv lock` there", folder)
	}
	own := key(strings.Join(texts(document, "project.name"), ""))
	var lines []string
	add := func(requirements []string) {
		for _, requirement := range requirements {
			requirement = strings.Join(strings.Fields(requirement), " ")
			if key(leadingName(requirement)) != own {
				lines = append(lines, requirement)
			} else if _, more, found := strings.Cut(requirement, "["); found { // one extra made of others
				more, _, _ = strings.Cut(more, "]")
				extras = append(extras, strings.Split(more, ",")...)
			}
		}
	}
	add(texts(document, "project.dependencies"))
	for i := 0; i < min(len(extras), maxIncludes); i++ {
		if !slices.Contains(extras[:i], extras[i]) {
			add(texts(document, "project.optional-dependencies."+strings.TrimSpace(extras[i])))
		}
	}
	r.show(name, strings.Join(lines, "\n"))
	for i, line := range lines {
		lines[i] = r.requirement(line)
	}
	return strings.Join(lines, "\n")
}
