package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/project"
)

var _ = register(Rule{
	Code:     "undeclared_import",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "An environment file exists, and a third-party import is not covered by it, by an install, or by a local module",
	Why: "Whoever builds the environment from the project's files will not have this package, so the import fails.\n\n" +
		"All environment files beside and above the notebook count together, with a `# /// script` block (PEP 723) in a cell. The rule leaves alone the standard library, " +
		"what the kernel or a hosted platform brings, what a well-known declared package always installs, and guarded imports. " +
		"It says nothing when no file lists packages of the cell's language, or when a file or an install may bring packages " +
		"that it does not name. After a change of `sys.path` or of the directory, or a download, only well-known packages are reported.",
	Example: "# requirements.txt lists only pandas\nimport pandas as pd\nimport seaborn as sns",
	Fix:     "Add the package to the environment file, with the version that you used.",
	Check:   checkUndeclaredImports,
})

func checkUndeclaredImports(n *Notebook) []Finding {
	if n.Folder == nil {
		return nil
	}
	var findings []Finding
	for _, language := range []string{"python", "r", "julia"} {
		if slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return cell.Facts.Language == language && len(cell.Facts.Imports) > 0 }) {
			findings = append(findings, undeclaredIn(n, language)...)
		}
	}
	return findings
}

func undeclaredIn(n *Notebook, language string) []Finding {
	environment := environmentAfterInstalls(n, language)
	if environment == nil {
		return nil
	}
	var findings []Finding
	var made *madeModules
	seen := map[string]bool{"": true}
	for _, cell := range n.Code {
		if cell.Facts.Language != language || cell.mayFail() {
			continue
		}
		for _, imported := range cell.Facts.Imports {
			for _, module := range requiredModules(language, imported) {
				if imported.Optional || seen[module] || module[0] == '_' {
					continue
				}
				seen[module] = true
				if environment.Provides(module) || language != "r" && n.Folder.HasModule(imported.Module, environment) {
					continue
				}
				if made == nil {
					made = findMadeModules(n)
				}
				name, popular := project.PackageOf(language, module)
				if made.names[module] || made.unnamed && !popular {
					continue
				}
				if popular && !strings.EqualFold(strings.ReplaceAll(name, "-", "_"), module) && module != "google" {
					module += " (" + name + ")"
				}
				findings = append(findings, Finding{Problem: undeclaredProblem(environment), Subject: module, Cell: cell.Number, Line: imported.Line})
			}
		}
	}
	return findings
}

func environmentAfterInstalls(n *Notebook, language string) *project.Environment {
	environment := n.Folder.Environment(language)
	if environment == nil {
		return nil
	}
	var packages []string
	if n.Host != "" {
		packages = append(packages, project.PlatformEntry(n.Host))
	}
	if language == "python" {
		if script, err := n.script(); err != nil {
			return nil
		} else if script != nil {
			packages = append(packages, script.Packages()...)
		}
	}
	for _, install := range n.Installs {
		if install.Open {
			return nil
		}
		packages = append(packages, install.Packages...)
	}
	return environment.With(packages)
}

// script returns the notebook's PEP 723 block, or nil.
func (n *Notebook) script() (*project.Script, error) {
	sources := make([]string, len(n.Code))
	for i := range n.Code {
		sources[i] = n.Code[i].Source
	}
	return project.FindScript(sources)
}

// requiredModules returns the modules that an import needs some package to provide.
func requiredModules(language string, imported facts.Import) []string {
	if language != "python" || !wordListed(" google azure mpl_toolkits ", imported.Module) {
		return []string{imported.Module}
	}
	var modules []string
	for _, path := range importedPaths(imported) {
		if !isWithin(path, "google.colab") { // no file could declare it
			modules = append(modules, project.ModuleOf(path))
		}
	}
	return modules
}

// importedPaths returns all that a Python import loads, each as a whole dotted path.
func importedPaths(imported facts.Import) []string {
	paths := make([]string, len(imported.Binds))
	for i, binding := range imported.Binds {
		if paths[i] = binding.Path; len(binding.Path) < len(imported.Path) {
			paths[i] = imported.Path
		}
	}
	return paths
}

func importsPath(imported facts.Import, module string) bool {
	return slices.ContainsFunc(importedPaths(imported), func(path string) bool { return isWithin(path, module) })
}

// isWithin reports whether a dotted path is a module or something in it.
func isWithin(path, module string) bool {
	rest, ok := strings.CutPrefix(path, module)
	return ok && (rest == "" || rest[0] == '.')
}

func undeclaredProblem(environment *project.Environment) string {
	problem := "Imported, but not declared in " + path.Base(environment.Files[0])
	if len(environment.Files) > 1 {
		problem += " or another environment file"
	}
	return problem
}

// madeModules is what a notebook makes loadable other than by installing it.
type madeModules struct {
	names   map[string]bool
	unnamed bool // it fetches code, or changes where modules are looked for
}

func findMadeModules(n *Notebook) *madeModules {
	made := &madeModules{names: map[string]bool{}}
	for _, cell := range n.Code {
		for _, marker := range []string{"sys.path", "PYTHONPATH", "sys.modules[", "LOAD_PATH", "Pkg.activate", "]activate", "] activate", ".libPaths", "lib.loc"} {
			made.unnamed = made.unnamed || strings.Contains(cell.Source, marker)
		}
		for _, call := range cell.Facts.Calls {
			switch call.Name[strings.LastIndexByte(call.Name, '.')+1:] {
			case "chdir", "addsitedir", "extractall", "unpack_archive", "addPyFile":
				made.unnamed = true
			}
		}
		for _, command := range cell.Facts.Commands {
			for _, word := range command.Words {
				made.noteFile(word)
				switch word {
				case "cd", "clone", "unzip", "tar", "f2py", "spacy":
					made.unnamed = true
				}
			}
		}
		for _, magic := range cell.Facts.Magics {
			for word := range strings.FieldsSeq(magic.Arguments) {
				made.noteFile(strings.Trim(word, `"'`))
			}
		}
		for _, literal := range cell.Facts.Strings {
			made.noteFile(literal.Text)
		}
	}
	return made
}

// noteFile takes a source file that the notebook names for one that it writes or downloads, with its folders.
func (m *madeModules) noteFile(name string) {
	name, _, _ = strings.Cut(name, "?")
	stem, ok := strings.CutSuffix(name, ".py")
	if !ok {
		return
	}
	if strings.Contains(stem, "://") {
		stem = path.Base(stem)
	}
	for part := range strings.SplitSeq(stem, "/") {
		m.names[part] = true
	}
}
