package targets

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	shortIDLength = 8
	maxCandidates = 30
)

// Choose returns the target that query names, or for an empty query the only one.
// With mayGuess, it takes the one last used among several.
// With no targets at all it returns nil and no error.
func (s *Set) Choose(ctx context.Context, query string, mayGuess bool) (*Target, error) {
	target, err := s.choose(s.List(ctx), query, mayGuess)
	if target == nil || target.lost() {
		s.refresh(ctx, 0)     // the kernel may be newer than the last scan
		if ctx.Err() != nil { // a scan cut short does not show that there is none
			return nil, ctx.Err()
		}
		if target, err = s.choose(s.Current(), query, mayGuess); err != nil && fault.Of(err, fault.NoKernel).Code == fault.NoKernel {
			s.lookAgain(ctx)
			return s.choose(s.Current(), query, mayGuess)
		}
	}
	return target, err
}

func (s *Set) choose(all []*Target, query string, mayGuess bool) (*Target, error) {
	if len(all) == 0 {
		return nil, nil
	}
	candidates := all
	if query != "" {
		candidates = bestMatches(all, query, s.options.Workspace, (*Target).Kernel)
		if len(candidates) == 0 {
			return nil, fault.New(fault.NoKernel, "No target matches %q. Name one of: %s.", termtext.Line(query, 200), s.describe(kernelsOf(all)))
		}
	}
	if query == "" {
		// A kernel in mid-restart keeps its place, or another notebook's variables would pass for its own.
		candidates = prefer(candidates, func(t *Target) bool {
			return !slices.Contains([]kernelproto.State{kernelproto.Dead, Unreachable}, t.State())
		})
		candidates = prefer(candidates, func(t *Target) bool { return s.options.Workspace.Holds(t.Kernel()) })
		if mayGuess {
			candidates = lastUsed(candidates)
		}
	}
	candidates = prefer(candidates, func(t *Target) bool { return !t.lost() })
	if len(candidates) > 1 {
		return nil, s.ambiguous(kernelsOf(candidates))
	}
	return candidates[0], nil
}

// bestMatches tries the exact ways of naming a kernel before the loose ones.
func bestMatches[T any](all []T, query string, workspace Workspace, kernelOf func(T) discovery.Kernel) []T {
	path := filepath.Clean(filepath.FromSlash(query))
	// A remote notebook's path is relative, and has forward slashes on any system.
	hasSuffix := func(notebook, name string) bool {
		return strings.HasSuffix("/"+filepath.ToSlash(notebook), "/"+filepath.ToSlash(name))
	}
	for _, matches := range []func(discovery.Kernel) bool{
		func(k discovery.Kernel) bool { return k.ID == query },
		func(k discovery.Kernel) bool {
			return filepath.FromSlash(k.Notebook) == path || k.Notebook == filepath.Join(string(workspace), path)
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

// prefer narrows all to the preferred ones, if there are any.
func prefer[T any](all []T, preferred func(T) bool) []T {
	if found := filter(all, preferred); len(found) > 0 {
		return found
	}
	return all
}

func lastUsed(candidates []*Target) []*Target {
	var latest time.Time
	for _, target := range candidates {
		if used := target.History.Summary().LastPersonRun; used.After(latest) {
			latest, candidates = used, []*Target{target}
		}
	}
	return candidates
}

func kernelsOf(all []*Target) []discovery.Kernel {
	kernels := make([]discovery.Kernel, len(all))
	for i, target := range all {
		kernels[i] = target.Kernel()
	}
	return kernels
}

func (s *Set) ambiguous(candidates []discovery.Kernel) error {
	return fault.New(fault.AmbiguousKernel, "Several kernels fit. Name one as the kernel, by id or notebook: %s.", s.describe(candidates))
}

func (s *Set) describe(kernels []discovery.Kernel) string {
	var ids, names []string
	for _, kernel := range kernels {
		ids = append(ids, kernel.ID)
	}
	for _, kernel := range kernels[:min(len(kernels), maxCandidates)] {
		names = append(names, Label(ShortID(kernel.ID, ids), s.options.Workspace.Display(kernel.Notebook)))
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
