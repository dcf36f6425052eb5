package remote

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// Host is a server on which kernels can be started. Close it when done.
type Host struct {
	*server.Client

	Folder string // that its URL names, as the API spells it

	specs kernelspecs
}

// Host finds the server that a URL leads to.
func (l Location) Host(ctx context.Context, credentials Credentials) (*Host, error) {
	api, at, specs, err := l.reach(ctx, credentials)
	if err != nil {
		return nil, err
	}
	if isNotebook(at.path) {
		at.path = path.Dir(at.path)
	}
	return &Host{api, at.path, specs}, nil
}

// Kernelspec returns the server's kernelspec of that name. Failing that, one of the language stands in.
func (h *Host) Kernelspec(name, language string) (string, error) {
	if name == "" && language == "" {
		language = "python"
	}
	names := slices.Sorted(maps.Keys(h.specs))
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return names[i], nil
	}
	for _, other := range append([]string{"python3"}, names...) {
		if language != "" && strings.EqualFold(h.specs[other].Spec.Language, language) {
			return other, nil
		}
	}
	if name == "" {
		name = language
	}
	return "", fault.New(fault.NotFound, "%s has no kernelspec for %q (it has: %s). Choose one with --kernel-name.",
		h.Access().URL, name, termtext.Line(strings.Join(names, ", "), 400))
}
