package project

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// isStatic reports whether a pyproject.toml tells its dependencies without being built.
func isStatic(document table) bool {
	return document["project"] != nil && !slices.Contains(texts(document, "project.dynamic"), "dependencies")
}

// peek reads a pyproject.toml that may turn out not to matter.
func (r *recipeReader) peek(dir string) table {
	name := path.Join(dir, "pyproject.toml")
	text, ok := r.declaration.text(name)
	if !ok {
		return nil
	}
	return r.decode(name, text)
}

// workspaceOf returns the root of the uv workspace of the project in dir, or "" if there is no project.
func (r *recipeReader) workspaceOf(dir string) (root string, declares bool) {
	document := r.peek(dir)
	if document["project"] == nil && document["dependency-groups"] == nil && len(at(document, "tool.uv.workspace")) == 0 {
		return "", false
	}
	declares = isStatic(document) || document["project"] == nil
	for _, above := range r.project().Folder(dir).ancestry()[1:] {
		if outer := r.peek(above); outer != nil {
			if slices.Contains(r.members(above, outer), dir) {
				return above, declares
			}
			break
		}
	}
	return dir, declares
}

func (r *recipeReader) members(root string, document table) (dirs []string) {
	for _, pattern := range texts(document, "tool.uv.workspace.members") {
		matches, _ := fs.Glob(r.project().files, path.Join(root, pattern, "pyproject.toml"))
		for _, match := range matches {
			if !slices.ContainsFunc(texts(document, "tool.uv.workspace.exclude"), func(excluded string) bool {
				matched, _ := path.Match(path.Join(root, excluded), path.Dir(match))
				return matched
			}) {
				dirs = append(dirs, path.Dir(match))
			}
		}
	}
	return dirs
}

func (r *recipeReader) readProject(dir, root string) {
	r.Dir, r.Root, r.Project = dir, root, true
	r.readPyproject(dir)
	r.readPyproject(root)
	if lock := path.Join(root, "uv.lock"); r.project().isRegular(lock) {
		r.Locked, r.Files[lock] = true, r.read(lock)
		r.showLock(lock)
	}
}

func (r *recipeReader) readPyproject(dir string) {
	name := path.Join(dir, "pyproject.toml")
	if _, done := r.Files[name]; done || r.err != nil {
		return
	}
	r.Files[name] = r.read(name)
	document := r.decode(name, r.Files[name])
	// uv would build the package to learn its version, and its sources are not copied.
	if about, _ := document["project"].(table); about["dynamic"] != nil && isStatic(document) {
		delete(about, "dynamic")
		about["version"] = cmp.Or(strings.Join(texts(about, "version"), ""), "0")
		text, _ := toml.Marshal(document) // it was decoded from TOML
		r.Files[name] = string(text)
	}
	r.follow(name, dir, document)
}

// readScript makes a project of the block, whose tool.uv table means the same there.
func (r *recipeReader) readScript(dir string, script *Script) {
	r.Dir, r.Root, r.Project = dir, dir, true
	about := table{"name": "kerneltap-notebook", "version": "0", "dependencies": append([]string{}, script.Dependencies...)}
	if script.RequiresPython != "" {
		about["requires-python"] = script.RequiresPython
	}
	document := table{"project": about}
	if tool := script.document["tool"]; tool != nil {
		document["tool"] = tool
	}
	name := fmt.Sprintf("cell %d", script.Source+1)
	text, _ := toml.Marshal(document) // it was decoded from TOML
	r.Files[path.Join(dir, "pyproject.toml")] = string(text)
	r.follow(name, dir, r.decode(name, string(text)))
}

// follow shows a project, and reads the others that it names.
func (r *recipeReader) follow(name, dir string, document table) {
	shown := table{}
	for _, keys := range []string{"project.requires-python", "project.dependencies", "project.optional-dependencies", "dependency-groups", "tool.uv"} {
		for _, value := range at(document, keys) {
			shown[keys[strings.LastIndex(keys, ".")+1:]] = value
		}
	}
	text, _ := toml.Marshal(shown)
	r.show(name, string(text))
	r.Partial = r.Partial || len(at(document, "tool.uv.conflicts")) > 0
	for _, settings := range at(document, "tool.uv") {
		r.addIndexes(dir, settings)
	}
	var locations []string
	for _, source := range tablesAt(document, "tool.uv.sources.*") {
		locations = append(locations, texts(source, "path")...)
	}
	for _, keys := range []string{"project.dependencies", "project.optional-dependencies.*", "dependency-groups.*", "tool.uv.*"} {
		for _, requirement := range texts(document, keys) {
			if parts := locatedRequirement.FindStringSubmatch(requirement); parts != nil && !strings.HasPrefix(requirement, parts[2]) && !isRemote(parts[2]) {
				locations = append(locations, parts[2])
			}
		}
	}
	slices.Sort(locations) // tables have no order
	for _, location := range locations {
		if folder, isFolder := r.local(dir, location); isFolder {
			r.readPyproject(folder)
		}
	}
	for _, member := range r.members(dir, document) {
		r.readPyproject(member)
	}
}

// tablesAt returns the tables at a path, be they alone or in lists.
func tablesAt(document any, keys string) (found []any) {
	for _, value := range at(document, keys) {
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		found = append(found, list...)
	}
	return found
}

var (
	lockedPackage = regexp.MustCompile(`(?m)^\[\[package\]\]\nname = "(.*)"(?:\nversion = "(.*)")?`)
	lockedFolder  = regexp.MustCompile(`(?m)^name = "(.*)"\n(?:version = .*\n)?source = \{ (?:editable|directory) = "(.*)" \}`)
	lockedSource  = regexp.MustCompile(`\b(?:registry|git) = "([^"]*)"|\burl = "(\w+://[^/"]*)`)
)

// LockedFolders returns the packages of a uv.lock that are local folders: each one's path from the lock's folder, by name.
func LockedFolders(lock string) map[string]string {
	folders := map[string]string{}
	for _, match := range lockedFolder.FindAllStringSubmatch(lock, -1) {
		folders[match[1]] = match[2]
	}
	return folders
}

// showLock lists the packages, and each place that they would come from.
func (r *recipeReader) showLock(name string) {
	var packages []string
	for _, match := range lockedPackage.FindAllStringSubmatch(r.Files[name], -1) {
		packages = append(packages, strings.TrimSpace(match[1]+" "+match[2]))
	}
	r.show(name, strings.Join(packages, ", "))
	sources := map[string]bool{}
	for _, match := range lockedSource.FindAllStringSubmatch(r.Files[name], -1) {
		sources[match[1]+match[2]] = true
	}
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		r.Indexes.add(source, false)
	}
}

// Indexes are the places where uv may look for packages.
type Indexes struct {
	Locations       []string
	ReplacesDefault bool // PyPI is not among them, unless it is named
}

func (x *Indexes) add(location string, replacesDefault bool) {
	if x.ReplacesDefault = x.ReplacesDefault || replacesDefault; !slices.Contains(x.Locations, location) {
		x.Locations = append(x.Locations, location)
	}
}

// IndexesOf reads the text of a uv.toml.
func IndexesOf(settings string) (indexes Indexes) {
	document, _ := decodeTOML(settings) // uv refuses a broken one
	indexes.addSettings(document)
	return indexes
}

// addSettings returns the locations that are plain folders or pages of archives.
func (x *Indexes) addSettings(settings any) (links []string) {
	for _, index := range tablesAt(settings, "index") {
		for _, location := range texts(index, "url") {
			x.add(location, slices.Contains(at(index, "default"), any(true)))
			if slices.Contains(texts(index, "format"), "flat") {
				links = append(links, location)
			}
		}
	}
	x.ReplacesDefault = x.ReplacesDefault || slices.Contains(at(settings, "no-index"), any(true))
	for _, keys := range []string{"index-url", "extra-index-url", "find-links", "pip.index-url", "pip.extra-index-url", "pip.find-links"} {
		for _, location := range texts(settings, keys) {
			if x.add(location, keys == "index-url"); strings.HasSuffix(keys, "find-links") {
				links = append(links, location)
			}
		}
	}
	return links
}

func (r *recipeReader) addIndexes(dir string, settings any) {
	for _, location := range r.Indexes.addSettings(settings) {
		r.addLinks(dir, location)
	}
}
