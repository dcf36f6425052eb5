package discovery

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// kernelspec is the part of a kernel.json that tells what kind of kernel it starts.
type kernelspec struct {
	Argv     []string `json:"argv"`
	Language string   `json:"language"`
}

var specNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9._-]*$`)

// findKernelspec looks where Jupyter would, given an environment and the paths of the programs
// that started the kernel. It returns the zero value if there is no such kernelspec.
func findKernelspec(name string, env environment, programs []string) kernelspec {
	if !specNamePattern.MatchString(name) {
		return kernelspec{}
	}
	dirs := filepath.SplitList(env("JUPYTER_PATH"))
	for _, program := range programs {
		// PREFIX/bin/python, or PREFIX\python.exe in a conda environment on Windows.
		dirs = append(dirs, filepath.Join(program, "..", "..", "share", "jupyter"), filepath.Join(program, "..", "share", "jupyter"))
	}
	dirs = append(dirs,
		under(env("VIRTUAL_ENV"), "share", "jupyter"), under(env("CONDA_PREFIX"), "share", "jupyter"),
		env.dataDir(runtime.GOOS), "/usr/local/share/jupyter", "/usr/share/jupyter")
	for _, dir := range dirs {
		var spec kernelspec
		if filepath.IsAbs(dir) && readJSON(filepath.Join(dir, "kernels", name, "kernel.json"), &spec) {
			spec.Argv = startedBy(spec.Argv)
			spec.Language = strings.ToLower(spec.Language)
			return spec
		}
	}
	return kernelspec{}
}

// KindOfSpec returns the kind of kernel that a kernelspec's argv starts, or "".
func KindOfSpec(argv []string) string {
	return parseCommand(startedBy(argv)).kind
}

// startedBy returns the command line of the kernel that a kernelspec's argv starts.
func startedBy(argv []string) []string {
	command := make([]string, len(argv))
	for i, arg := range argv {
		command[i] = strings.ReplaceAll(arg, "{connection_file}", "kernel.json")
	}
	return unwrap(command)
}

// unwrap returns the kernel's own command, if install-kernel has put `kerneltap launch` before it.
func unwrap(argv []string) []string {
	if at := slices.Index(argv, "launch"); at > 0 && len(argv) > at+4 && argv[at+1] == "--connection-file" && argv[at+3] == "--" {
		return argv[at+4:]
	}
	return argv
}
