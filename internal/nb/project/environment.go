package project

import (
	"path"
	"slices"
	"strings"
)

// Environment is the packages of one language that a folder's files declare, and what those bring with them.
type Environment struct {
	Files []string // those that declare packages of the language, nearest first

	language string
	packages map[string]bool // by key
	modules  map[string]bool // by key
	roots    []string
	base     *Environment // the one that With added these to
}

// Environment returns nil when no file declares the language's packages, or when one may declare
// more than can be read from it.
func (f *Folder) Environment(language string) *Environment {
	declarations := f.Declarations()
	if len(declarations) == 0 {
		return nil
	}
	// The nearest file settles which others apply.
	return f.project.coverage.get(language+" "+declarations[0], func() *Environment {
		environment := &Environment{language: language, packages: map[string]bool{}, modules: map[string]bool{}}
		var names []string
		for _, name := range declarations {
			declared := f.project.declaration(name)
			if declared.open[language] {
				return nil
			}
			if packages, ok := declared.packages[language]; ok {
				environment.Files = append(environment.Files, name)
				names = append(names, packages...)
			}
			environment.roots = append(environment.roots, declared.roots...)
		}
		if environment.Files == nil {
			return nil
		}
		for _, name := range append(names, kernelEntry) {
			environment.add(name)
		}
		return environment
	})
}

// With returns the environment after more packages are installed.
func (e *Environment) With(packages []string) *Environment {
	if len(packages) == 0 {
		return e
	}
	larger := *e
	larger.packages, larger.modules, larger.base = map[string]bool{}, map[string]bool{}, e
	for _, name := range packages {
		larger.add(name)
		if strings.Contains(name, "/") {
			larger.add(nameInURL(name))
		}
	}
	return &larger
}

// Provides reports whether a top-level module can be loaded.
func (e *Environment) Provides(module string) bool {
	return e.modules[key(module)] || e.base != nil && e.base.Provides(module)
}

func (e *Environment) hasPackage(id string) bool {
	return e.packages[id] || e.base != nil && e.base.hasPackage(id)
}

func (e *Environment) add(name string) {
	id := key(name)
	if id == "" || e.hasPackage(id) {
		return
	}
	e.packages[id], e.modules[id] = true, true
	known := knowledgeOf(e.language)
	for _, module := range known.modules[id] {
		e.modules[key(module)] = true
	}
	for _, dependency := range known.needs[id] {
		e.add(dependency)
	}
	if !strings.Contains(name, "+") {
		e.addLikely(strings.ToLower(name))
	}
}

// addLikely follows the customs of naming, for packages that no table lists.
func (e *Environment) addLikely(name string) {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	switch {
	case e.language == julia:
		e.add(strings.TrimSuffix(name, ".jl"))
	case e.language == rlang:
		for _, prefix := range []string{"r-cran-", "r-bioc-", "r-", "bioconductor-"} {
			e.add(strings.TrimPrefix(name, prefix))
		}
	case len(parts) > 0 && parts[0] != "types" && parts[len(parts)-1] != "stubs":
		// Any run of its words: python-dotenv, umap-learn, azure-storage-blob, tensorflow-text-nightly.
		parts = parts[:min(len(parts), 6)]
		for from := range parts {
			for to := from + 1; to <= len(parts); to++ {
				stem := strings.Join(parts[from:to], "")
				bare := strings.TrimRight(stem, "0123456789")
				for _, module := range []string{stem, bare, strings.TrimPrefix(bare, "py"), strings.TrimPrefix(stem, "py"), strings.TrimSuffix(stem, "py"), "py" + stem} {
					e.modules[module] = true
				}
				if from == 0 && to < len(parts) && slices.Contains(buildVariants, parts[to]) {
					e.add(stem)
				}
			}
		}
		if parts[0] == "scikit" {
			e.modules["sk"+strings.Join(parts[1:], "")] = true
		}
	}
}

// buildVariants mark another build of the package whose name comes before them.
var buildVariants = []string{"cpu", "gpu", "macos", "intel", "rocm", "nightly", "binary", "headless", "cuda11x", "cuda12x", "lts"}

// key folds the spellings of a name that installers and module systems treat alike, or nearly so.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// HasModule reports whether a module's source is in the project, where a notebook in the folder may
// load it from: beside or above it, in a src folder there, or in a folder that is installed. The environment may be nil.
func (f *Folder) HasModule(module string, environment *Environment) bool {
	roots := f.ancestry()
	if environment != nil {
		roots = append(roots, environment.roots...)
	}
	for _, root := range roots {
		if f.project.holdsModule(root, module) ||
			slices.Contains(f.project.list(root).folders, "src") && f.project.holdsModule(path.Join(root, "src"), module) {
			return true
		}
	}
	return false
}

func (p *Project) holdsModule(dir, module string) bool {
	listed := p.list(dir)
	return slices.Contains(listed.modules, module) || slices.Contains(listed.folders, module) && p.holdsSource(path.Join(dir, module), 2)
}

// holdsSource tells a package from a folder of data or notebooks that has its name.
func (p *Project) holdsSource(dir string, depth int) bool {
	listed := p.list(dir)
	return len(listed.modules) > 0 || depth > 0 && slices.ContainsFunc(listed.folders[:min(len(listed.folders), 32)], func(name string) bool {
		return p.holdsSource(path.Join(dir, name), depth-1)
	})
}
