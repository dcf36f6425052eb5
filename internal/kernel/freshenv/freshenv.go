// Package freshenv has uv build a clean Python environment from a notebook's own declarations.
// uv works on copies of them, so it writes nothing beside the notebook.
package freshenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/project"
)

// Notebook is where the declarations are looked for.
type Notebook struct {
	Files   fs.FS    // all that may be read, until NewPlan returns
	Top     string   // the folder that Files stands for
	Dir     string   // the notebook's folder in Files
	Sources []string // of its cells; "" for one that is not code
}

// Plan is an environment that has been neither resolved nor installed.
type Plan struct {
	top      string
	uv       string
	recipe   project.Recipe
	archives map[string]string // each one's SHA-256
	indexes  project.Indexes
	hash     string
}

// NewPlan only reads files.
func NewPlan(notebook Notebook) (*Plan, error) {
	p := &Plan{top: notebook.Top, archives: map[string]string{}}
	script, err := project.FindScript(notebook.Sources)
	if err == nil {
		p.recipe, err = project.New(notebook.Files).Folder(notebook.Dir).Recipe(script)
	}
	for _, name := range p.recipe.Archives {
		if err == nil {
			p.archives[name], err = copyArchive(io.Discard, notebook.Files, name)
		}
	}
	if errors.Is(err, project.ErrUndeclared) {
		return nil, fault.New(fault.NotFound, "Nothing declares this notebook's packages for uv. Add requirements.txt, pyproject.toml or uv.lock beside or above it, or a `# /// script` block to a cell.")
	} else if err != nil {
		return nil, fault.New(fault.InvalidInput, "No fresh environment can be built: %v.", err)
	}
	if p.uv, err = exec.LookPath("uv"); err != nil {
		return nil, fault.New(fault.Unsupported, "A fresh environment needs uv, which is not on the PATH. Install it, as with `pipx install uv`.")
	}
	p.indexes = usersIndexes()
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q", p.recipe.Dir, p.recipe.Files, p.archives, p.indexes.Locations, kernelPackages)
	p.hash = fmt.Sprintf("%x", hash.Sum(nil)[:16])
	return p, nil
}

func copyArchive(to io.Writer, files fs.FS, name string) (sum string, err error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a readable file", name)
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, hash), file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Description shows each declaration and index. It holds their hash, so it changes whenever one of them does.
func (p *Plan) Description() string {
	lines := []string{fmt.Sprintf("ipykernel in a fresh environment (%s). %s installs %s and what is declared below. It may download a Python, and run packages' build code.",
		p.hash, p.uv, strings.Join(kernelPackages, ", "))}
	for _, declared := range p.recipe.Declarations {
		lines = append(lines, declared.Name+":", "  "+strings.ReplaceAll(declared.Text, "\n", "\n  "))
	}
	if len(p.archives) > 0 {
		lines = append(lines, "Local archives: "+strings.Join(slices.Sorted(maps.Keys(p.archives)), ", "))
	}
	indexes := slices.Concat(p.recipe.Indexes.Locations, p.indexes.Locations)
	if !p.recipe.Indexes.ReplacesDefault && !p.indexes.ReplacesDefault {
		indexes = append(indexes, "PyPI")
	} else if len(indexes) == 0 {
		indexes = []string{"none"}
	}
	return strings.Join(slices.Concat(lines, []string{"Indexes: " + strings.Join(indexes, ", ")}, p.recipe.Notes), "\n")
}

// Summary names the declarations, and what was left out.
func (p *Plan) Summary() string {
	var names []string
	for _, declared := range p.recipe.Declarations {
		names = append(names, declared.Name)
	}
	return strings.Join(append([]string{"In a fresh environment, from " + strings.Join(names, ", ") + "."}, p.recipe.Notes...), " ")
}

// usersIndexes returns those that uv takes from the user's variables and settings, and the system's.
func usersIndexes() (all project.Indexes) {
	for _, name := range []string{"UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_DEFAULT_INDEX", "UV_INDEX_URL"} {
		if value := os.Getenv(name); value != "" {
			all.Locations = append(all.Locations, value)
			all.ReplacesDefault = all.ReplacesDefault || name == "UV_DEFAULT_INDEX" || name == "UV_INDEX_URL"
		}
	}
	for _, file := range settingsFiles() {
		text, _ := os.ReadFile(file)
		found := project.IndexesOf(string(text))
		all.Locations, all.ReplacesDefault = append(all.Locations, found.Locations...), all.ReplacesDefault || found.ReplacesDefault
	}
	return all
}

func settingsFiles() (files []string) {
	if file := os.Getenv("UV_CONFIG_FILE"); file != "" {
		return []string{file}
	}
	dirs := []string{os.Getenv("APPDATA"), os.Getenv("PROGRAMDATA")}
	if runtime.GOOS != "windows" {
		user := os.Getenv("XDG_CONFIG_HOME")
		if home, _ := os.UserHomeDir(); user == "" {
			user = filepath.Join(home, ".config")
		}
		dirs = slices.Concat([]string{user, "/etc/xdg", "/etc"}, filepath.SplitList(os.Getenv("XDG_CONFIG_DIRS")))
	}
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "uv", "uv.toml"))
	}
	return files
}
