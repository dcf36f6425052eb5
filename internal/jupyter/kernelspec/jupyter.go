// Package kernelspec writes kernelspecs that start another spec's kernel with a recorder.
package kernelspec

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

//go:embed describe_jupyter.py
var describeJupyter string

const askTimeout = 20 * time.Second

// Jupyter is an installation of Jupyter. Without one, only the directories are known.
type Jupyter struct {
	Python  string   `json:"python"`
	Aliases []string `json:"aliases"` // the programs that it replaces with Python
	Prefix  string   `json:"prefix"`
	UserDir string   `json:"userDir"`
	Path    []string `json:"path"` // data directories, the first taking precedence
}

// FindJupyter asks the Python in binDir, else the `jupyter` command's, else the one on PATH.
func FindJupyter(ctx context.Context, binDir string) Jupyter {
	for _, python := range pythons(binDir) {
		if jupyter, ok := ask(ctx, python); ok {
			return jupyter
		}
	}
	jupyter := Jupyter{Aliases: []string{"python", "python3"}, UserDir: discovery.DataDir()}
	jupyter.Path = append(filepath.SplitList(os.Getenv("JUPYTER_PATH")), jupyter.UserDir)
	if runtime.GOOS != "windows" {
		jupyter.Path = append(jupyter.Path, "/usr/local/share/jupyter", "/usr/share/jupyter")
	}
	jupyter.Path = slices.DeleteFunc(jupyter.Path, func(dir string) bool { return dir == "" })
	return jupyter
}

func pythons(binDir string) []string {
	candidates := pythonsIn(binDir)
	if jupyter, err := exec.LookPath("jupyter"); err == nil {
		candidates = append(candidates, interpreterOf(jupyter))
		candidates = append(candidates, pythonsIn(filepath.Dir(jupyter))...)
	}
	return append(candidates, "python3", "python")
}

func pythonsIn(binDir string) []string {
	if runtime.GOOS == "windows" { // conda keeps python.exe above Scripts
		return []string{filepath.Join(binDir, "python.exe"), filepath.Join(binDir, "..", "python.exe")}
	}
	return []string{filepath.Join(binDir, "python"), filepath.Join(binDir, "python3")}
}

// interpreterOf returns the Python that a script's first line names, or "".
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n')
	rest, isScript := strings.CutPrefix(string(line), "#!")
	if words := strings.Fields(rest); isScript && len(words) > 0 && strings.HasPrefix(filepath.Base(words[0]), "python") {
		return words[0]
	}
	return ""
}

func ask(ctx context.Context, python string) (jupyter Jupyter, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, python, "-c", describeJupyter).Output()
	// A sitecustomize may have printed first.
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	ok = err == nil && json.Unmarshal([]byte(lines[len(lines)-1]), &jupyter) == nil
	return jupyter, ok
}
