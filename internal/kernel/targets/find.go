package targets

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const answerWait = 2 * time.Second

// Include makes a target of whichever running kernel query names, inside the workspace or
// not, and returns its id. It is for a user's own commands.
func (s *Set) Include(ctx context.Context, query string) (string, error) {
	if slices.ContainsFunc(s.Current(), func(t *Target) bool { return t.ID == query }) {
		return query, nil
	}
	sighting, err := s.Find(ctx, query)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named[sighting.ConnectionFile] = true
	s.admit(sighting)
	return sighting.ID, nil
}

// Find returns the running kernel that a user names, by notebook, id, connection file or, once connected, URL.
func (s *Set) Find(ctx context.Context, query string) (Sighting, error) {
	if remote.IsURL(query) {
		return s.findByURL(query)
	}
	all := s.Survey(ctx)
	matches := s.matching(all, query)
	if len(matches) == 0 && filepath.Ext(query) != ".json" {
		matches = s.matching(AskServers(ctx, slices.Clone(all)), query) // it may have been renamed
	}
	if len(matches) == 0 {
		return s.findByFile(ctx, query, all)
	}
	return s.only(prefer(matches, func(k Sighting) bool { return k.IsRemote() || s.options.Workspace.Holds(k.Kernel) }))
}

func (s *Set) matching(all []Sighting, query string) []Sighting {
	running := filter(all, func(k Sighting) bool { return k.Running })
	matches := filter(running, func(k Sighting) bool {
		return isFileOf(k.Kernel, query) || k.IsRemote() && k.Notebook == query && query != ""
	})
	if len(matches) == 0 && query != "" {
		return bestMatches(running, query, s.options.Workspace, func(k Sighting) discovery.Kernel { return k.Kernel })
	}
	return matches
}

func (s *Set) only(matches []Sighting) (Sighting, error) {
	if len(matches) == 1 {
		return matches[0], nil
	}
	var candidates []discovery.Kernel
	for _, match := range matches {
		candidates = append(candidates, match.Kernel)
	}
	return Sighting{}, s.ambiguous(candidates)
}

// isFileOf reports whether a path typed in the current directory is a kernel's notebook or connection file.
func isFileOf(kernel discovery.Kernel, path string) bool {
	if path == filepath.Base(kernel.ConnectionFile) {
		return true
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return err == nil && (path == kernel.Notebook || path == kernel.ConnectionFile)
}

// findByFile dials a file whose kernel has no process in sight, as nothing else can tell it from a stale one.
func (s *Set) findByFile(ctx context.Context, path string, all []Sighting) (Sighting, error) {
	if filepath.Ext(path) != ".json" {
		return Sighting{}, fault.New(fault.NoKernel, "No running kernel matches %q. `kerneltap kernels` lists them.", path)
	}
	entry := s.options.Store.Of(path)
	if _, err := kernelproto.ReadConnectionFile(entry.ConnectionFile); err != nil {
		return Sighting{}, fault.New(fault.NoKernel, "%v. `kerneltap kernels` lists the running kernels.", err)
	}
	client := kernelproto.Attach(entry.ConnectionFile, kernelproto.Options{AllowRemote: true})
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	if err := client.Heartbeat(ctx); errors.Is(err, kernelproto.ErrUnsupported) {
		return Sighting{}, fault.Of(err, fault.Unsupported)
	} else if client.Status().Connection == 0 {
		return Sighting{}, fault.New(fault.KernelDead, "No kernel answers at the ports in %s. The file may have outlived its kernel.", path)
	}
	sighting := sightingOfFile(entry)
	if i := slices.IndexFunc(all, func(k Sighting) bool { return k.ConnectionFile == entry.ConnectionFile }); i >= 0 {
		sighting = all[i]
	}
	sighting.Running, sighting.Choice = true, entry.Choice()
	return sighting, nil
}
