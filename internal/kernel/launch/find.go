package launch

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

const (
	defaultName  = "python3"
	maxSpecBytes = 1 << 20
)

// Query says which kernelspec is wanted.
type Query struct {
	Name string // "" for the default, python3
	// Language, if set, lets another kernelspec of that language stand in when Name is not installed,
	// as is usual for a notebook from another machine. The Spec's Name tells.
	Language string
	// Folders are searched, in order, for a .venv, which then counts as the active environment.
	Folders []string
}

// Find looks for a kernelspec where Jupyter would, and runs nothing. With none installed, Python's
// is the ipykernel of the first .venv or of python3.
func Find(query Query) (Spec, error) {
	places := searchPath(query.Folders)
	installed := map[string]place{}
	for _, p := range slices.Backward(places) {
		entries, _ := os.ReadDir(filepath.Join(p.dir, "kernels"))
		for _, entry := range entries {
			dir := filepath.Join(p.dir, "kernels", entry.Name())
			if info, err := os.Stat(filepath.Join(dir, "kernel.json")); err == nil && info.Mode().IsRegular() && info.Size() <= maxSpecBytes {
				installed[strings.ToLower(entry.Name())] = place{dir, p.prefix}
			}
		}
	}
	name, language := strings.ToLower(query.Name), strings.ToLower(query.Language)
	if _, found := installed[name]; !found && (language == "python" || language == "" && (name == "" || name == "python")) {
		name = defaultName
	}
	if p, found := installed[name]; found {
		return p.read(places)
	}
	if name == defaultName {
		return ForPython(jupyterPython(places)), nil
	}
	names := slices.Sorted(maps.Keys(installed))
	for _, other := range names {
		if spec, err := installed[other].read(places); err == nil && language != "" && strings.EqualFold(spec.Language, language) {
			return spec, nil
		}
	}
	return Spec{}, fault.New(fault.NotFound, "No kernelspec for %q is installed (found: %s). Install that kernel, or activate the environment that has it.",
		cmp.Or(query.Name, query.Language), cmp.Or(strings.Join(names, ", "), "none"))
}

// place is a directory, and the environment that it belongs to, if any.
type place struct{ dir, prefix string }

// searchPath follows jupyter_core.paths. No Python is asked for its prefix, so each likely one is tried.
func searchPath(folders []string) (places []place) {
	system := []string{"/usr/local", "/usr"}
	var prefixes []string
	for _, folder := range folders {
		prefixes = append(prefixes, filepath.Join(folder, ".venv"))
	}
	prefixes = append(prefixes, os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	self, _ := os.Executable()
	jupyter, _ := exec.LookPath("jupyter")
	linked, _ := filepath.EvalSymlinks(jupyter) // as pipx and uv install it
	python, _ := exec.LookPath(systemPython())
	for _, program := range []string{jupyter, linked, python, self} {
		if dir := filepath.Dir(program); slices.Contains([]string{"bin", "Scripts"}, filepath.Base(dir)) {
			prefixes = append(prefixes, filepath.Dir(dir))
		} else {
			prefixes = append(prefixes, dir)
		}
	}
	inPrefixes := func(prefixes []string) (found []place) {
		for _, prefix := range prefixes {
			if filepath.IsAbs(prefix) {
				found = append(found, place{filepath.Join(prefix, "share", "jupyter"), prefix})
			}
		}
		return found
	}
	environments := inPrefixes(slices.DeleteFunc(prefixes, func(prefix string) bool { return slices.Contains(system, prefix) }))
	user := []place{{dir: discovery.DataDir()}}
	if slices.Contains([]string{"no", "n", "false", "off", "0", "0.0"}, strings.ToLower(os.Getenv("JUPYTER_PREFER_ENV_PATH"))) {
		environments, user = user, environments
	}
	for _, dir := range filepath.SplitList(os.Getenv("JUPYTER_PATH")) {
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" {
			places = append(places, place{dir: absolute})
		}
	}
	places = slices.Concat(places, environments, user, inPrefixes(system))
	return slices.DeleteFunc(places, func(p place) bool { return p.dir == "" })
}

func systemPython() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// program returns the path of one of the environment's programs, or "".
func (p place) program(name string) string {
	if p.prefix == "" || filepath.Base(name) != name {
		return ""
	}
	for _, dir := range []string{"bin", "Scripts", "."} {
		if path, err := exec.LookPath(filepath.Join(p.prefix, dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// jupyterPython stands for Jupyter's own: that of the first environment with ipykernel, else of the first.
func jupyterPython(places []place) (first string) {
	for _, p := range places {
		python := p.program(systemPython())
		if _, err := os.Stat(filepath.Join(p.dir, "kernels", defaultName)); err == nil && python != "" {
			return python
		}
		if p.prefix != "/usr" && p.prefix != "/usr/local" { // PATH decides among those and any shims
			first = cmp.Or(first, python)
		}
	}
	return cmp.Or(first, systemPython())
}

var pythonAlias = regexp.MustCompile(`^python3?$`)

func (p place) read(places []place) (Spec, error) {
	path := filepath.Join(p.dir, "kernel.json")
	var spec Spec
	data, err := os.ReadFile(path)
	if err == nil {
		spec, err = parseSpec(data)
	}
	if err != nil {
		return Spec{}, fault.New(fault.InvalidInput, "%s is not a usable kernelspec (%v). Install that kernel again, or choose another.", path, err)
	}
	spec.Name, spec.Dir = strings.ToLower(filepath.Base(p.dir)), p.dir
	python := cmp.Or(p.program(systemPython()), jupyterPython(places))
	prefix := cmp.Or(p.prefix, filepath.Dir(filepath.Dir(python)))
	for i, arg := range spec.Argv {
		spec.Argv[i] = strings.NewReplacer("{resource_dir}", p.dir, "{prefix}", prefix).Replace(arg)
	}
	// Nothing has activated the kernelspec's environment, so PATH may not have its programs.
	if own := p.program(spec.Argv[0]); own != "" {
		spec.Argv[0] = own
	} else if pythonAlias.MatchString(spec.Argv[0]) {
		spec.Argv[0] = python
	}
	return spec, nil
}
