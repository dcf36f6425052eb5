package kernelspec

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// Request says which kernelspec to wrap, and how.
type Request struct {
	Source      string // an installed spec's name
	Binary      string // the absolute path of kerneltap
	Name        string // SOURCE-kerneltap by default
	DisplayName string
	Prefix      string // install under PREFIX/share/jupyter, and not for the user
}

// Installed is a kernelspec that Install wrote.
type Installed struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	Dir         string `json:"directory"`
	Wraps       string `json:"wraps"`
}

var namePattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9._-]*$`)

// Install writes the wrapping spec. It replaces only a spec that it wrote before.
func (j Jupyter) Install(request Request) (Installed, error) {
	// Jupyter knows every spec by its name in lower case.
	request.Source = strings.ToLower(request.Source)
	request.Name = strings.ToLower(cmp.Or(request.Name, request.Source+"-kerneltap"))
	dir, err := j.destination(request)
	if err != nil {
		return Installed{}, err
	}
	if err := refuseNewer(dir); err != nil {
		return Installed{}, err
	}
	source, err := j.find(request.Source, dir)
	if err != nil {
		return Installed{}, err
	}
	if !namePattern.MatchString(request.Name) {
		return Installed{}, fault.New(fault.InvalidInput, "%q cannot name a kernelspec; give --name letters, digits, '.', '_' and '-', starting with a letter or digit", request.Name)
	}
	if mark := source.Metadata.Mark; mark != nil {
		return Installed{}, fault.New(fault.InvalidInput, "%s is recorded already; use it as it is, or wrap %s", request.Source, mark.Wraps)
	}
	for _, taken := range specDirs(filepath.Dir(dir)) {
		if nameOf(taken) == request.Name && !writtenByInstall(taken) {
			return Installed{}, fault.New(fault.InvalidInput, "%s holds a kernelspec that install-kernel did not write; choose another --name", taken)
		}
	}
	request.DisplayName = cmp.Or(request.DisplayName, cmp.Or(source.DisplayName, request.Source)+" (kerneltap)")
	data, err := j.wrap(source, request)
	if err != nil {
		return Installed{}, err
	}
	if err := write(dir, data, source.dir); err != nil {
		return Installed{}, fault.New(fault.StoreError, "cannot write the kernelspec: %v; choose another place with --user or --prefix", err)
	}
	return Installed{Name: request.Name, DisplayName: request.DisplayName, Dir: dir, Wraps: request.Source}, nil
}

func (j Jupyter) destination(request Request) (string, error) {
	dataDir := j.UserDir
	if request.Prefix != "" {
		dataDir = filepath.Join(request.Prefix, "share", "jupyter")
	}
	if dataDir == "" {
		return "", fault.New(fault.NotFound, "Jupyter's data directory is unknown; set JUPYTER_DATA_DIR, or use --prefix")
	}
	return filepath.Abs(filepath.Join(dataDir, "kernels", request.Name))
}

// find returns the spec that Jupyter knows by a name. It looks past an earlier result at
// destination, which may have been given its source's name in order to stand in for it.
func (j Jupyter) find(name, destination string) (*spec, error) {
	var names []string
	for _, dataDir := range j.Path {
		kernels, err := filepath.Abs(filepath.Join(dataDir, "kernels"))
		if err != nil {
			return nil, fmt.Errorf("cannot look in %s: %w", dataDir, err)
		}
		for _, dir := range specDirs(kernels) {
			switch {
			case dir == destination && writtenByInstall(dir):
			case nameOf(dir) == name:
				return readSpec(dir)
			default:
				names = append(names, nameOf(dir))
			}
		}
	}
	if len(names) == 0 {
		return nil, fault.New(fault.NotFound, "no kernelspec is installed in %s; activate Jupyter's environment", strings.Join(j.Path, ", "))
	}
	slices.Sort(names)
	return nil, fault.New(fault.NotFound, "no kernelspec is named %q; choose one of %s", name, strings.Join(slices.Compact(names), ", "))
}

func specDirs(kernels string) (dirs []string) {
	entries, _ := os.ReadDir(kernels)
	for _, entry := range entries {
		dir := filepath.Join(kernels, entry.Name())
		if _, err := os.Lstat(filepath.Join(dir, specFile)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func nameOf(dir string) string { return strings.ToLower(filepath.Base(dir)) }

// write puts kernel.json last, since that is what makes Jupyter list the directory.
// Other users must be able to read a spec under a shared prefix.
func write(dir string, data []byte, sourceDir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if writtenByInstall(dir) {
		for _, name := range resources(dir) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	for _, name := range resources(sourceDir) {
		resource, err := os.ReadFile(filepath.Join(sourceDir, name))
		if err != nil {
			continue // Jupyter could not serve it either
		}
		if err := replaceFile(filepath.Join(dir, name), resource); err != nil {
			return err
		}
	}
	return replaceFile(filepath.Join(dir, specFile), data)
}

// resources names the files in dir that Jupyter serves to the browser.
func resources(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "logo-") || name == "kernel.js" || name == "kernel.css" {
			names = append(names, name)
		}
	}
	return names
}

func replaceFile(path string, data []byte) error {
	staged := filepath.Join(filepath.Dir(path), ".staging-"+rand.Text())
	err := os.WriteFile(staged, data, 0o644)
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err != nil {
		_ = os.Remove(staged)
	}
	return err
}
