package project

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
)

type table = map[string]any

const (
	// maxTOMLDepth keeps a hostile file from exhausting the parser's stack.
	maxTOMLDepth = 200
	// maxManifestBytes bounds files that are decoded whole, which takes quadratic time in the keys of a table.
	maxManifestBytes = 256 << 10
)

func decodeTOML(text string) (table, bool) {
	if len(text) > maxManifestBytes {
		return nil, false
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > maxTOMLDepth {
			return nil, false
		}
	}
	var document table
	err := toml.Unmarshal([]byte(text), &document)
	return document, err == nil
}

// at returns the values at a dotted path, in which * stands for every key.
func at(value any, keys string) []any {
	if keys == "" {
		return []any{value}
	}
	key, rest, _ := strings.Cut(keys, ".")
	parent, _ := value.(table)
	var found []any
	for name, child := range parent {
		if key == name || key == "*" {
			found = append(found, at(child, rest)...)
		}
	}
	return found
}

// texts returns the strings at a path, be they alone or in lists.
func texts(document any, keys string) []string {
	var found []string
	for _, value := range at(document, keys) {
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		for _, item := range list {
			if text, ok := item.(string); ok {
				found = append(found, text)
			}
		}
	}
	return found
}

func parsePyproject(d *declaration, dir, text string) bool {
	document, ok := decodeTOML(text)
	for _, keys := range []string{
		"project.dependencies", "project.optional-dependencies.*", "dependency-groups.*", "tool.uv.dev-dependencies",
		"tool.pdm.dev-dependencies.*", "tool.rye.dev-dependencies", "tool.hatch.envs.*.dependencies",
		"tool.hatch.envs.*.extra-dependencies", "tool.flit.metadata.requires", "tool.flit.metadata.requires-extra.*",
	} {
		if len(at(document, keys)) > 0 {
			d.add(python)
		}
		for _, requirement := range texts(document, keys) {
			d.addRequirement(dir, requirement)
		}
	}
	for _, specifier := range texts(document, "project.requires-python") {
		d.pin(python, specifier)
	}
	d.addPackageTables(dir, document, "tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies")
	for _, pixi := range at(document, "tool.pixi") {
		d.addPixi(dir, pixi)
	}
	for _, folder := range texts(document, "tool.uv.sources.*.path") {
		if !isArchive(folder) {
			d.addLocalPackage(dir, folder)
		}
	}
	for _, keys := range []string{"tool.setuptools.packages.find.where", "tool.setuptools.package-dir.*"} {
		for _, folder := range texts(document, keys) {
			d.roots = append(d.roots, path.Join(dir, folder))
		}
	}
	if _, declares := d.packages[python]; declares {
		d.add(python, slices.Concat(texts(document, "project.name"), texts(document, "tool.poetry.name"))...)
	}
	return ok && d.addDynamicDependencies(dir, document)
}

// addDynamicDependencies reports whether it found the dependencies that a build backend supplies.
func (d *declaration) addDynamicDependencies(dir string, document table) bool {
	files := slices.Concat(
		texts(document, "tool.setuptools.dynamic.dependencies.file"),
		texts(document, "tool.setuptools.dynamic.optional-dependencies.*.file"),
		texts(document, "tool.hatch.metadata.hooks.requirements_txt.files"))
	for _, name := range files {
		d.includeRequirements(dir, name)
	}
	return !slices.Contains(texts(document, "project.dynamic"), "dependencies") || len(files) > 0 ||
		len(at(document, "tool.poetry.dependencies")) > 0 ||
		d.project.isRegular(path.Join(dir, "setup.py")) || d.project.isRegular(path.Join(dir, "setup.cfg"))
}

// addPackageTables reads tables whose keys are Python packages.
func (d *declaration) addPackageTables(dir string, document any, paths ...string) {
	for _, keys := range paths {
		for _, value := range at(document, keys) {
			packages, _ := value.(table)
			d.add(python)
			for name, details := range packages {
				d.add(python, name)
				d.pin(name, specifierOf(details))
				d.addExtras(name, "["+strings.Join(texts(details, "extras"), ","))
				for _, folder := range texts(details, "path") {
					if !isArchive(folder) {
						d.addLocalPackage(dir, folder)
					}
				}
			}
		}
	}
}

// specifierOf returns the versions in a package's entry of such a table.
func specifierOf(details any) string {
	return strings.Join(append(texts(details, ""), texts(details, "version")...), ",")
}

func parsePipfile(d *declaration, dir, text string) bool {
	document, ok := decodeTOML(text)
	for _, version := range texts(document, "requires.*") {
		d.pin(python, version)
	}
	for _, section := range []string{"source", "requires", "scripts", "pipenv"} {
		delete(document, section)
	}
	d.addPackageTables(dir, document, "*") // any other section is a category of packages
	return ok
}

func parsePipfileLock(d *declaration, _, text string) bool {
	var categories map[string]map[string]jsontext.Value
	err := json.Unmarshal([]byte(text), &categories)
	delete(categories, "_meta")
	for _, packages := range categories {
		for name, entry := range packages {
			var details any
			_ = json.Unmarshal(entry, &details) // it was read as JSON above
			d.add(python, name)
			d.pin(name, specifierOf(details))
		}
	}
	return err == nil
}

// parsePythonLock reads lines, not TOML: tools write these files in one layout, and megabytes of them are hashes.
func parsePythonLock(d *declaration, _, text string) bool {
	found, last := false, ""
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		switch value = strings.TrimLeft(value, " \t\"'"); strings.TrimSpace(key) {
		case "name":
			found, last = true, leadingName(value)
			d.add(python, last)
		case "version":
			d.pin(last, value)
			last = ""
		}
	}
	return found || strings.Contains(text, "version")
}
