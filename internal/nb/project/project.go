// Package project reads the files around a notebook: its environment declarations, local modules and data.
package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Project is a tree of files that notebooks lie in. It is safe for concurrent use, and reads each declaration once.
type Project struct {
	files    fs.FS
	listings cache[*listing]
	declared cache[*declaration]
	coverage cache[*Environment]
}

// New returns a Project that sees nothing outside files.
func New(files fs.FS) *Project {
	return &Project{files: files}
}

// Folder is one directory of a Project.
type Folder struct {
	Files fs.FS  // the whole Project's
	Dir   string // a path in Files

	project *Project
}

// Folder returns the directory at a path of the Project's files.
func (p *Project) Folder(dir string) *Folder {
	return &Folder{Files: p.files, Dir: path.Clean(dir), project: p}
}

// Declarations returns the paths of the environment files that apply to the folder: its own by
// name, then those of each parent up to the root of the repository or of the Project.
func (f *Folder) Declarations() []string {
	var paths []string
	for _, dir := range f.ancestry() {
		for _, name := range f.project.list(dir).declarations {
			// A notebook may lie in one of a parent's folders of declarations.
			if path.Dir(name) == dir || !slices.Contains(paths, name) {
				paths = append(paths, name)
			}
		}
	}
	return paths
}

// InDatabricksBundle reports whether the folder is part of a project that is deployed to Databricks.
func (f *Folder) InDatabricksBundle() bool {
	return slices.ContainsFunc(f.ancestry(), func(dir string) bool { return f.project.list(dir).bundle })
}

// ancestry returns the folder and its parents, as far as the root of its repository.
func (f *Folder) ancestry() []string {
	if !fs.ValidPath(f.Dir) {
		return nil
	}
	dirs := []string{f.Dir}
	for dir := f.Dir; dir != "." && !f.project.list(dir).repository; {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// listing is what matters of one directory. One that cannot be read is empty.
type listing struct {
	repository   bool
	bundle       bool // it has a databricks.yml
	declarations []string
	folders      []string // names, links included
	modules      []string // the names of source files, without extensions
}

func (p *Project) list(dir string) *listing {
	return p.listings.get(dir, func() *listing {
		found := &listing{}
		if info, err := fs.Stat(p.files, dir); err != nil || !info.IsDir() {
			return found // opening a named pipe would block
		}
		entries, _ := fs.ReadDir(p.files, dir)
		for _, entry := range entries {
			name := entry.Name()
			switch {
			case name == ".git":
				found.repository = true
			case name == "databricks.yml" || name == "databricks.yaml":
				found.bundle = true
			case isDeclaration(path.Base(dir), name) && p.isRegular(path.Join(dir, name)):
				found.declarations = append(found.declarations, path.Join(dir, name))
			case slices.Contains(moduleExtensions, path.Ext(name)) && !entry.IsDir():
				stem, _, _ := strings.Cut(name, ".")
				found.modules = append(found.modules, stem)
			case entry.IsDir() || entry.Type()&fs.ModeSymlink != 0:
				found.folders = append(found.folders, name)
			}
		}
		for _, name := range [...]string{"requirements", "binder", ".binder"} {
			// Only real folders are entered, since a link may lead back here.
			if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name && entry.IsDir() }) {
				found.declarations = append(found.declarations, p.list(path.Join(dir, name)).declarations...)
			}
		}
		return found
	})
}

var moduleExtensions = []string{".py", ".pyc", ".pyx", ".so", ".pyd", ".jl"}

func isDeclaration(folder, name string) bool {
	switch name {
	case "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "Pipfile.lock",
		"poetry.lock", "uv.lock", "pylock.toml", "pixi.toml", "pixi.lock", "conda-lock.yml", "renv.lock", "DESCRIPTION",
		"install.R", "Project.toml", "Manifest.toml", "Dockerfile", ".python-version", ".nvmrc":
		return true
	}
	if isYAML(name) {
		stem := strings.TrimSuffix(name, path.Ext(name))
		return stem == "environment" || strings.HasPrefix(stem, "environment-") || strings.HasPrefix(stem, "environment_") || strings.HasSuffix(stem, "-environment")
	}
	return (strings.HasSuffix(name, ".txt") || strings.HasSuffix(name, ".in")) && (folder == "requirements" || strings.Contains(name, "requirements"))
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
}

func (p *Project) isRegular(name string) bool {
	info, err := fs.Stat(p.files, name)
	return err == nil && info.Mode().IsRegular()
}

// cache works out the value of each key once, without holding up those who want another.
type cache[V any] struct {
	entries sync.Map
}

func (c *cache[V]) get(key string, compute func() V) V {
	entry, ok := c.entries.Load(key)
	if !ok {
		entry, _ = c.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}
