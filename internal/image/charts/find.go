package charts

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

//go:embed render_chart.py
var script string

// programs is what was found. Whether a Python has a renderer shows only when it is run.
type programs struct {
	svg     []command
	pythons []string
}

// findPrograms prefers the kernel's environment, whose libraries are those that made the chart.
func findPrograms(ctx context.Context, kernelPID int) programs {
	folders := kernelFolders(ctx, kernelPID)
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			folders = append(folders, filepath.Dir(self))
		}
	}
	path := filepath.SplitList(os.Getenv("PATH"))
	everywhere := slices.Concat(folders, path)

	var found programs
	for _, renderer := range []command{{"rsvg-convert", "--format", "png"}, resvg()} {
		if renderer[0] = firstIn(everywhere, renderer[0]); renderer[0] != "" {
			found.svg = append(found.svg, renderer)
		}
	}
	for _, among := range append(slices.Collect(slices.Chunk(folders, 1)), path) {
		if python := firstIn(among, "python3", "python"); python != "" && !slices.Contains(found.pythons, python) {
			found.pythons = append(found.pythons, python)
		}
	}
	return found
}

func resvg() command {
	c := command{"resvg", "--resources-dir", "."}
	if runtime.GOOS == "linux" { // where its defaults, Arial and Times New Roman, are rare
		c = append(c, "--serif-family", "DejaVu Serif", "--sans-serif-family", "DejaVu Sans", "--monospace-family", "DejaVu Sans Mono")
	}
	return append(c, "-", "-c")
}

// firstIn passes over relative folders, which would be the workspace's.
func firstIn(folders []string, names ...string) string {
	for _, folder := range folders {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
				return path
			}
		}
	}
	return ""
}

// kernelFolders goes by the command line, since the executable of a virtual environment is a link out of it.
func kernelFolders(ctx context.Context, pid int) (folders []string) {
	if pid == 0 {
		return nil
	}
	kernel := process.Process{Pid: int32(pid)}
	if owners, err := kernel.UidsWithContext(ctx); err == nil && len(owners) > 0 && int(owners[0]) != os.Getuid() {
		return nil // another user's process has the id now
	}
	if args, _ := kernel.CmdlineSliceWithContext(ctx); len(args) > 0 && filepath.IsAbs(args[0]) {
		folders = append(folders, filepath.Dir(args[0]))
	}
	environment, _ := kernel.EnvironWithContext(ctx) // not every system tells
	for _, entry := range environment {
		if name, prefix, _ := strings.Cut(entry, "="); name == "VIRTUAL_ENV" || name == "CONDA_PREFIX" {
			folders = append(folders, filepath.Join(prefix, "bin"), filepath.Join(prefix, "Scripts"), prefix)
		}
	}
	return folders
}

func scripts(pythons []string, format, workspace string) []command {
	commands := make([]command, len(pythons))
	for i, python := range pythons {
		commands[i] = command{python, "-c", script, format, workspace}
	}
	return commands
}
