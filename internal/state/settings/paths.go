package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"

	"go.yaml.in/yaml/v3"
)

// StateDir returns the directory for recordings, connections, approvals and the call log.
// It does not create it.
func StateDir() (string, error) {
	if dir := os.Getenv("KERNELTAP_STATE_DIR"); dir != "" {
		return absolute(dir)
	}
	dir, err := platformStateDir(runtime.GOOS)
	if err != nil {
		return "", fmt.Errorf("no directory for kerneltap's state: %w; set KERNELTAP_STATE_DIR", err)
	}
	return dir, nil
}

func platformStateDir(goos string) (string, error) {
	variable, underHome := "XDG_STATE_HOME", ".local/state/kerneltap"
	switch goos {
	case "windows":
		variable, underHome = "LOCALAPPDATA", "AppData/Local/kerneltap"
	case "darwin":
		// No variable: a host started from the Dock must agree with a shell.
		variable, underHome = "", "Library/Application Support/kerneltap/state"
	}
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "kerneltap"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, filepath.FromSlash(underHome)), err
}

var variablePattern = regexp.MustCompile(`\$\{[^}]*\}`)

// expandedPath expands ~ and ${NAME}. It is for values of the user's own file.
func (v value) expandedPath() (string, error) {
	path, err := expandTilde(v.node.Value)
	if err != nil {
		return "", v.errorf("%s: %w", v.name, err)
	}
	return v.expand(path)
}

// expand replaces each ${NAME} in text that comes from the value.
func (v value) expand(text string) (expanded string, err error) {
	expanded = variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		text := os.Getenv(reference[2 : len(reference)-1])
		if text == "" { // dropping it would silently give another value
			err = v.errorf("%s uses %s, which is not set; set it or write the value out", v.name, quote(reference))
		}
		return text
	})
	return expanded, err
}

// variablesIn lists the variables that `mcp` would expand in a file's values.
func variablesIn(node *yaml.Node) (names []string) {
	if node == nil {
		return nil
	}
	for _, reference := range variablePattern.FindAllString(node.Value, -1) {
		if name := reference[2 : len(reference)-1]; variableName.MatchString(name) {
			names = append(names, name)
		}
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 && !slices.Contains(neverExpandedByServer, node.Content[i-1].Value) {
			names = append(names, variablesIn(child)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	variableName          = regexp.MustCompile(`^\w+$`)
	neverExpandedByServer = []string{"servers", "security"}
)

func hasTilde(path string) bool {
	return path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])
}

func expandTilde(path string) (string, error) {
	if !hasTilde(path) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot expand ~: %w", err)
	}
	return home + path[1:], nil
}

// absolute also expands ~, because hosts pass flags and variables without a shell.
func absolute(path string) (string, error) {
	path, err := expandTilde(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func joinRelative(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// resolveExisting resolves the symlinks in the part of an absolute path that exists.
// It fails on a link that leads nowhere, since its target could be created anywhere.
func resolveExisting(path string) (string, bool) {
	rest := ""
	for {
		if _, err := os.Lstat(path); err == nil {
			resolved, err := filepath.EvalSymlinks(path)
			return filepath.Join(resolved, rest), err == nil
		} else if !isAbsent(err) || filepath.Dir(path) == path {
			return "", false
		}
		path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
