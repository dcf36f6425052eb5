package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ErrUndeclared means that nothing declares Python packages in a form that a Recipe can hold.
var ErrUndeclared = errors.New("no declaration")

// The files of a Recipe that is not a project. They stand in its Dir.
const (
	RecipeRequirements = "requirements.txt"
	RecipeConstraints  = "constraints.txt"
)

// Recipe is all that uv needs to install a notebook's Python packages away from the user's files.
// Its paths are paths in the Project's files.
type Recipe struct {
	Dir      string            // where uv runs
	Project  bool              // Dir has a pyproject.toml; otherwise RecipeRequirements and RecipeConstraints
	Root     string            // of a project's workspace
	Locked   bool              // Root has a uv.lock
	Partial  bool              // a project's extras or groups conflict, so they cannot all be installed
	Files    map[string]string // to be written out
	Archives []string          // local wheels and source archives, to be copied
	Packages []string          // local packages that requirements name; a project's follow from its lock

	Declarations []Declared
	Indexes      Indexes
	Notes        []string // what is left out
}

// Declared is what one source asks for.
type Declared struct {
	Name string // a path, or a cell
	Text string // without what has no bearing on what is installed
}

// recipeReader keeps its first error.
type recipeReader struct {
	Recipe

	declaration *declaration
	err         error
}

// Recipe takes script if it is not nil. Otherwise the nearest folder with a declaration decides: by its
// uv.lock, else requirements.txt, else pyproject.toml, else its other requirements files.
func (f *Folder) Recipe(script *Script) (Recipe, error) {
	r := &recipeReader{Recipe: Recipe{Files: map[string]string{}}, declaration: &declaration{project: f.project, read: map[string]bool{}}}
	if script != nil {
		r.readScript(f.Dir, script)
	} else if !slices.ContainsFunc(f.ancestry(), r.readFolder) {
		return Recipe{}, ErrUndeclared
	}
	r.readNearest(f, ".python-version")
	if text, name := r.readNearest(f, "uv.toml"); name != "" {
		r.addIndexes(path.Dir(name), r.decode(name, text))
	}
	var unused []string
	for _, name := range f.Declarations() {
		if _, declares := f.project.declaration(name).packages[python]; declares && !r.declaration.read[name] {
			unused = append(unused, name)
		}
	}
	if unused != nil {
		r.Notes = append(r.Notes, "Not used: "+strings.Join(unused, ", ")+".")
	}
	return r.Recipe, r.err
}

func (r *recipeReader) readFolder(dir string) bool {
	requirements := slices.DeleteFunc(slices.Clone(r.project().list(dir).declarations), func(name string) bool { return path.Ext(name) != ".txt" })
	usual := path.Join(dir, "requirements.txt")
	root, declares := r.workspaceOf(dir)
	switch {
	case root != "" && r.project().isRegular(path.Join(root, "uv.lock")):
		r.readProject(dir, root)
	case slices.Contains(requirements, usual):
		r.readRequirements(dir, usual)
	case declares:
		r.readProject(dir, root)
	case len(requirements) > 0:
		r.readRequirements(dir, requirements...)
	default:
		return r.err != nil
	}
	return true
}

// readNearest puts a file of settings where uv looks first.
func (r *recipeReader) readNearest(f *Folder, base string) (text, name string) {
	for _, dir := range f.project.Folder(r.Dir).ancestry() {
		if name = path.Join(dir, base); f.project.isRegular(name) {
			text = r.read(name)
			r.Files[name] = text
			if base == ".python-version" { // which a project looks for no higher than its root
				r.Files[path.Join(r.Dir, base)] = text
			}
			r.show(name, text)
			return text, name
		}
	}
	return "", ""
}

func (r *recipeReader) project() *Project { return r.declaration.project }

func (r *recipeReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *recipeReader) read(name string) string {
	r.declaration.read[name] = true
	text, ok := r.declaration.text(name)
	if !ok {
		r.fail("%s cannot be read: it is missing, too large, outside the project, or one of more than %d files", name, maxIncludes)
	}
	return text
}

func (r *recipeReader) decode(name, text string) table {
	document, ok := decodeTOML(text)
	if !ok {
		r.fail("%s is not valid TOML, or is too large", name)
	}
	return document
}

func (r *recipeReader) show(name, text string) {
	r.Declarations = append(r.Declarations, Declared{name, strings.TrimSpace(text)})
}

// local resolves a location that is not on a network. It returns "" for a folder outside the project,
// which uv would build in place, and for an archive there, which uv only reads.
func (r *recipeReader) local(dir, location string) (name string, isFolder bool) {
	relative := strings.ReplaceAll(strings.TrimPrefix(location, "file:"), `\`, "/")
	name = path.Join(dir, relative)
	if isAbsolute(relative) && isArchive(relative) {
		return "", false
	}
	info, err := fs.Stat(r.project().files, name)
	if err != nil || isAbsolute(relative) {
		r.fail("the local package %s is missing, or is not named by a relative path inside the project", location)
		return "", false
	}
	if !info.IsDir() {
		r.Archives = append(r.Archives, name)
	}
	return name, info.IsDir()
}

func isAbsolute(location string) bool {
	return path.IsAbs(location) || len(location) > 1 && location[1] == ':'
}

func isRemote(location string) bool {
	return strings.Contains(location, "://") && !strings.HasPrefix(location, "file:")
}

// addLinks takes the archives of a folder that serves as an index. It returns "" for one that is not the project's.
func (r *recipeReader) addLinks(dir, location string) string {
	if strings.Contains(location, "://") || isAbsolute(location) || strings.HasPrefix(location, "$") {
		return ""
	}
	folder, isFolder := r.local(dir, location)
	if isFolder {
		entries, _ := fs.ReadDir(r.project().files, folder)
		for _, entry := range entries {
			if name := path.Join(folder, entry.Name()); isArchive(name) && r.project().isRegular(name) {
				r.Archives = append(r.Archives, name)
			}
		}
	}
	return folder
}
