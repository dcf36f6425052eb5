package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

const (
	shortIDLength = 8
	maxCandidates = 30
)

// Match returns the kernels that query names. It tries the exact ways of naming one before the loose ones.
func Match[T any](all []T, query string, workspace Workspace, kernelOf func(T) discovery.Kernel) []T {
	path := filepath.Clean(filepath.FromSlash(query))
	// A remote notebook's path is relative, and has forward slashes on any system.
	hasSuffix := func(notebook, name string) bool {
		notebook, _ = vscode.SessionName(notebook)
		return strings.HasSuffix("/"+filepath.ToSlash(notebook), "/"+filepath.ToSlash(name))
	}
	for _, matches := range []func(discovery.Kernel) bool{
		func(k discovery.Kernel) bool { return k.ID == query },
		func(k discovery.Kernel) bool {
			return paths.Same(filepath.FromSlash(k.Notebook), path) || paths.Same(k.Notebook, filepath.Join(string(workspace), path))
		},
		func(k discovery.Kernel) bool {
			return hasSuffix(k.Notebook, path) || hasSuffix(k.Notebook, path+".ipynb")
		},
		func(k discovery.Kernel) bool { return strings.HasPrefix(k.ID, query) },
	} {
		if found := filter(all, func(item T) bool { return matches(kernelOf(item)) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// Prefer narrows all to the preferred ones, if there are any.
func Prefer[T any](all []T, preferred func(T) bool) []T {
	if found := filter(all, preferred); len(found) > 0 {
		return found
	}
	return all
}

// Ambiguous is the error for a name that fits several kernels.
func Ambiguous(candidates []discovery.Kernel, workspace Workspace) error {
	return fault.New(fault.AmbiguousKernel, "Several kernels fit. Name one as the kernel, by id or notebook: %s.", Describe(candidates, workspace))
}

// Describe lists kernels in one line, for an error message.
func Describe(kernels []discovery.Kernel, workspace Workspace) string {
	var ids, names []string
	for _, kernel := range kernels {
		ids = append(ids, kernel.ID)
	}
	for _, kernel := range kernels[:min(len(kernels), maxCandidates)] {
		names = append(names, Label(ShortID(kernel.ID, ids), workspace.Display(kernel.Notebook)))
	}
	if more := len(kernels) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// Label names a kernel in one short line.
func Label(shortID, notebook string) string {
	return strings.TrimSpace(termtext.Line(shortID, 64) + " " + termtext.Line(notebook, 120))
}

// ShortID returns a prefix of id that none of the other ids starts with.
func ShortID(id string, ids []string) string {
	for end := range id {
		if end >= shortIDLength && !slices.ContainsFunc(ids, func(other string) bool { return other != id && strings.HasPrefix(other, id[:end]) }) {
			return id[:end]
		}
	}
	return id
}
