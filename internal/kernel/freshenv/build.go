package freshenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
	"github.com/kerneltap/kerneltap/internal/nb/project"
)

const linkFile = "_kerneltap_local.pth"

// Without a pip of its own, a notebook's `!pip install` would change the user's environment.
var kernelPackages = []string{"ipykernel", "pip"}

// These would point uv at other files than the declarations, or at another environment.
var droppedVariables = []string{
	"UV_PROJECT", "UV_WORKING_DIR", "UV_WORKING_DIRECTORY", "UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_FROZEN", "UV_LOCKED",
	"UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE", "UV_BUILD_CONSTRAINT", "VIRTUAL_ENV", "PYTHONPATH", "PYTHONHOME",
}

// copied returns where a path of the notebook's files stands in the environment's folder.
func (e *Environment) copied(name string) string {
	return filepath.Join(e.dir, "declared", filepath.FromSlash(name))
}

func (p *Plan) build(ctx context.Context, e *Environment) error {
	if err := p.copyDeclarations(e); err != nil {
		return err
	}
	install := append([]string{"pip", "install", "--python", e.Python()}, kernelPackages...)
	if !p.recipe.Project {
		if err := p.run(ctx, e, "venv", "--no-project", e.venv()); err != nil {
			return err
		}
		return p.run(ctx, e, append(install, "--requirements", project.RecipeRequirements, "--constraints", project.RecipeConstraints)...)
	}
	if !p.recipe.Locked {
		if err := p.run(ctx, e, "lock"); err != nil {
			return err
		}
	}
	sync := []string{"sync", "--frozen"}
	if !p.recipe.Partial {
		sync = append(sync, "--all-extras", "--all-groups")
	}
	for name := range p.lockedFolders(e) {
		sync = append(sync, "--no-install-package="+name)
	}
	if err := p.run(ctx, e, sync...); err != nil {
		return err
	}
	return p.run(ctx, e, install...)
}

func (p *Plan) copyDeclarations(e *Environment) error {
	err := errors.Join(os.RemoveAll(e.dir), os.MkdirAll(e.copied(p.recipe.Dir), 0o700))
	write := func(name string, fill func(*os.File) error) {
		if err != nil {
			return
		}
		var file *os.File
		if err = os.MkdirAll(filepath.Dir(name), 0o700); err == nil {
			file, err = os.Create(name)
		}
		if err == nil {
			err = errors.Join(fill(file), file.Close())
		}
	}
	// It ends uv's search for settings, which would go on into the folders above the cache.
	write(filepath.Join(e.dir, "uv.toml"), func(*os.File) error { return nil })
	for name, text := range p.recipe.Files {
		write(e.copied(name), func(file *os.File) error { _, err := file.WriteString(text); return err })
	}
	for name, planned := range p.archives {
		write(e.copied(name), func(file *os.File) error {
			sum, err := copyArchive(file, os.DirFS(p.top), name)
			if err == nil && sum != planned {
				return fault.New(fault.InvalidInput, "%s has changed since it was read. Replay again.", name)
			}
			return err
		})
	}
	return err
}

func (p *Plan) run(ctx context.Context, e *Environment, arguments ...string) error {
	command := exec.Command(p.uv, append([]string{"--quiet"}, arguments...)...)
	command.Dir = e.copied(p.recipe.Dir)
	command.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(droppedVariables, name)
	}), "UV_PROJECT_ENVIRONMENT="+e.venv(), "GIT_TERMINAL_PROMPT=0")
	output, err := launch.RunProgram(ctx, command)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	said := strings.ReplaceAll(output, e.copied("."), p.top)
	return fault.New(fault.InvalidInput, "uv could not build the declared environment (%v):\n%s", err, secrets.RedactCut(said))
}

func (p *Plan) lockedFolders(e *Environment) map[string]string {
	lock, _ := os.ReadFile(e.copied(path.Join(p.recipe.Root, "uv.lock")))
	return project.LockedFolders(string(lock))
}

// linkLocalPackages puts the project's own packages on the path. Building them would write into their folders.
func (p *Plan) linkLocalPackages(e *Environment) error {
	folders := slices.Clone(p.recipe.Packages)
	if p.recipe.Project {
		for _, folder := range slices.Sorted(maps.Values(p.lockedFolders(e))) {
			folders = append(folders, path.Join(p.recipe.Root, folder))
		}
	}
	var lines strings.Builder
	for _, folder := range folders {
		dir := filepath.Join(p.top, filepath.FromSlash(folder))
		if info, err := os.Stat(filepath.Join(dir, "src")); err == nil && info.IsDir() {
			dir = filepath.Join(dir, "src")
		}
		if strings.ContainsAny(dir, "\r\n") { // Python would run a second line that starts with "import"
			return fault.New(fault.InvalidInput, "The folder %q has a line break in its path. Rename it.", dir)
		}
		fmt.Fprintln(&lines, dir)
	}
	return os.WriteFile(filepath.Join(e.sitePackages(), linkFile), []byte(lines.String()), 0o600)
}
