package targets

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Unreachable is the state of a remote kernel whose server is stopped, out of reach or refuses the token.
const Unreachable kernelproto.State = "unreachable"

// serverWait is how long a user's question about all kernels waits for their servers.
const serverWait = 1500 * time.Millisecond

// withRemote adds the connected remote kernels, from their files alone: a scan waits for no server.
func withRemote(all []Sighting, store *choices.Store) []Sighting {
	for _, stored := range remote.List(store.RemoteDir()) {
		sighting := RemoteSighting(store, stored)
		// Its process may be in sight as well, and it is still one kernel.
		all = append(slices.DeleteFunc(all, func(s Sighting) bool { return s.ID == sighting.ID }), sighting)
	}
	return all
}

// RemoteSighting describes a remote kernel. Its Notebook is a path on the server.
func RemoteSighting(store *choices.Store, stored remote.Stored) Sighting {
	entry := store.Of(stored.Path)
	kernel := remoteKernel(stored.File)
	if kernel.ConnectionFile = entry.ConnectionFile; stored.Damage != nil {
		kernel.ID = strings.TrimSuffix(filepath.Base(stored.Path), filepath.Ext(stored.Path))
	}
	return Sighting{Kernel: kernel, Entry: entry, Choice: entry.Choice(), Server: stored.URL, Problem: stored.Damage}
}

func remoteKernel(file remote.File) discovery.Kernel {
	return discovery.Kernel{ID: file.KernelID, SpecName: file.SpecName, Notebook: file.Notebook, Kind: file.Kind, Language: file.Language, Running: true}
}

// IsRemote reports whether the kernel is reached through a server's websocket.
func (s Sighting) IsRemote() bool {
	return remote.IsFile(s.ConnectionFile)
}

// AskServers brings the remote ones among kernels up to date, and leaves out those that are gone.
func AskServers(ctx context.Context, kernels []Sighting) []Sighting {
	ctx, cancel := context.WithTimeout(ctx, serverWait)
	defer cancel()
	var asking sync.WaitGroup
	for i := range kernels {
		if kernel := &kernels[i]; kernel.IsRemote() {
			asking.Go(func() {
				source := remote.NewSource(kernel.ConnectionFile)
				defer source.Close()
				report := source.Look(ctx)
				kernel.Notebook, kernel.ServerState, kernel.Problem = report.Notebook, report.State, report.Problem
			})
		}
	}
	asking.Wait()
	return slices.DeleteFunc(kernels, func(k Sighting) bool { return errors.Is(k.Problem, remote.ErrGone) })
}

// findByURL never repeats the URL, which may hold a token.
func (s *Set) findByURL(text string) (Sighting, error) {
	location, err := remote.ParseLocation(text)
	if err != nil {
		return Sighting{}, err
	}
	var matches []Sighting
	for _, stored := range remote.List(s.options.Store.RemoteDir()) {
		if location.Names(stored.File) {
			matches = append(matches, RemoteSighting(s.options.Store, stored))
		}
	}
	if len(matches) == 0 {
		return Sighting{}, fault.New(fault.NoKernel, "No connected kernel is at that URL. `kerneltap kernels` lists them, and `kerneltap connect URL` adds one.")
	}
	return s.only(matches)
}

// Pick returns the one among a server's kernels that query names, or for an empty query the only one.
func (s *Set) Pick(candidates []remote.Candidate, query string) (remote.Candidate, error) {
	kernelOf := func(c remote.Candidate) discovery.Kernel { return remoteKernel(c.File) }
	describe := func(some []remote.Candidate) string {
		kernels := make([]discovery.Kernel, len(some))
		for i, candidate := range some {
			if kernels[i] = kernelOf(candidate); candidate.Notebook == "" {
				kernels[i].Notebook = "(" + candidate.SpecName + ", no notebook)"
			}
		}
		slices.SortStableFunc(kernels, func(a, b discovery.Kernel) int { return strings.Compare(a.Notebook, b.Notebook) })
		return s.describe(kernels)
	}
	matches := candidates
	if query != "" {
		matches = bestMatches(candidates, query, "", kernelOf)
	}
	switch len(matches) {
	case 0:
		return remote.Candidate{}, fault.New(fault.NoKernel, "No kernel on the server matches that name. These are running: %s.", describe(candidates))
	case 1:
		return matches[0], nil
	}
	return remote.Candidate{}, fault.New(fault.AmbiguousKernel, "Several kernels fit. Choose one with --kernel, by id or notebook: %s.", describe(matches))
}
