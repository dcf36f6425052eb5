package discovery

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// RuntimeDirs returns where Jupyter, given this process's environment, puts connection files.
// That directory need not exist. VS Code's own follows it, if there is one.
func RuntimeDirs() []string {
	dir := environment(os.Getenv).runtimeDir(runtime.GOOS)
	if dir == "" {
		return nil
	}
	dirs := []string{canonical(dir)}
	if vscodes := under(os.Getenv("XDG_RUNTIME_DIR"), "jupyter", "runtime"); os.Getenv("JUPYTER_RUNTIME_DIR") == "" && isDir(vscodes) {
		dirs = append(dirs, canonical(vscodes))
	}
	return slices.Compact(dirs)
}

// DataDir returns Jupyter's data directory for this user, or "" if that is unknown.
func DataDir() string { return environment(os.Getenv).dataDir(runtime.GOOS) }

// environment looks up a variable of some process. Its methods follow jupyter_core.paths.
type environment func(name string) string

func (env environment) runtimeDir(goos string) string {
	if dir := env("JUPYTER_RUNTIME_DIR"); dir != "" {
		return dir
	}
	return under(env.dataDir(goos), "runtime")
}

func (env environment) dataDir(goos string) string {
	if dir := env("JUPYTER_DATA_DIR"); dir != "" {
		return dir
	}
	home, xdg := env.home(goos), env("XDG_DATA_HOME")
	platformDirs := !slices.Contains([]string{"", "no", "n", "false", "off", "0", "0.0"}, strings.ToLower(env("JUPYTER_PLATFORM_DIRS")))
	switch {
	case goos == "windows" && platformDirs:
		return under(env("LOCALAPPDATA"), "Jupyter")
	case goos == "windows" && env("APPDATA") != "":
		return under(env("APPDATA"), "jupyter")
	case goos == "windows" && env("JUPYTER_CONFIG_DIR") != "":
		return under(env("JUPYTER_CONFIG_DIR"), "data")
	case goos == "windows":
		return under(home, ".jupyter", "data")
	case goos == "darwin" && !platformDirs:
		return under(home, "Library", "Jupyter")
	case goos == "darwin" && xdg != "":
		return under(xdg, "Jupyter")
	case goos == "darwin":
		return under(home, "Library", "Application Support", "Jupyter")
	case xdg != "":
		return under(xdg, "jupyter")
	}
	return under(home, ".local", "share", "jupyter")
}

func (env environment) home(goos string) string {
	name := "HOME"
	if goos == "windows" {
		name = "USERPROFILE"
	}
	if home := env(name); home != "" {
		return home
	}
	home, _ := os.UserHomeDir()
	return home
}

// under is filepath.Join, except that an unknown base gives an unknown result.
func under(base string, names ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(names...))
}

// from resolves a path as a process in dir would. It is "" if that needs an unknown dir.
func from(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return under(dir, path)
}

// Canonical spells a path as a Kernel's are spelled.
func Canonical(path string) string { return canonical(path) }

// canonical makes a path absolute, and resolves the symlinks in the part of it that exists.
func canonical(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return canonicalFile(path)
}

// canonicalFile is canonical for all but the last element, whose name may carry a kernel's id.
func canonicalFile(path string) string {
	return filepath.Join(canonical(filepath.Dir(path)), filepath.Base(path))
}
