package catalog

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
)

// ServerTimeout is how long a listing waits for the servers of remote kernels.
const ServerTimeout = 1500 * time.Millisecond

// withRemote adds the connected remote kernels, from their files alone: a scan waits for no server.
func withRemote(all []KernelInfo, store *choices.Store) []KernelInfo {
	for _, stored := range remote.List(store.RemoteDir()) {
		info := RemoteInfo(store, stored)
		// Its process may be visible as well, and it is still one kernel.
		all = append(slices.DeleteFunc(all, func(k KernelInfo) bool { return k.ID == info.ID }), info)
	}
	return all
}

// RemoteInfo describes a remote kernel. Its Notebook is a path on the server.
func RemoteInfo(store *choices.Store, stored remote.Stored) KernelInfo {
	entry := store.Of(stored.Path)
	kernel := remoteKernel(stored.File)
	if kernel.ConnectionFile = entry.ConnectionFile; stored.Damage != nil {
		kernel.ID = strings.TrimSuffix(filepath.Base(stored.Path), filepath.Ext(stored.Path))
	}
	return KernelInfo{Kernel: kernel, Entry: entry, Choice: entry.Choice(), Server: stored.URL, Problem: stored.Damage}
}

func remoteKernel(file remote.File) discovery.Kernel {
	return discovery.Kernel{ID: file.KernelID, SpecName: file.SpecName, Notebook: file.Notebook, Kind: file.Kind, Language: file.Language, Running: true}
}

// IsRemote reports whether the kernel is reached through a server's websocket.
func (k KernelInfo) IsRemote() bool {
	return remote.IsFile(k.ConnectionFile)
}

// AskServers brings the remote ones among kernels up to date, and leaves out those that are gone.
func AskServers(ctx context.Context, kernels []KernelInfo) []KernelInfo {
	ctx, cancel := context.WithTimeout(ctx, ServerTimeout)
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
	return slices.DeleteFunc(kernels, func(k KernelInfo) bool { return errors.Is(k.Problem, remote.ErrGone) })
}

// findByURL never repeats the URL, which may hold a token.
func findByURL(store *choices.Store, text string) (KernelInfo, error) {
	location, err := remote.ParseLocation(text)
	if err != nil {
		return KernelInfo{}, err
	}
	var matches []KernelInfo
	for _, stored := range remote.List(store.RemoteDir()) {
		if location.Names(stored.File) {
			matches = append(matches, RemoteInfo(store, stored))
		}
	}
	if len(matches) == 0 {
		return KernelInfo{}, fault.New(fault.NoKernel, "No connected kernel is at that URL. `kerneltap kernels` lists them, and `kerneltap connect URL` adds one.")
	}
	return only(matches, "")
}

// Pick returns the one among a server's kernels that query names, or for an empty query the only one.
func Pick(candidates []remote.Candidate, query string) (remote.Candidate, error) {
	kernelOf := func(c remote.Candidate) discovery.Kernel { return remoteKernel(c.File) }
	describe := func(some []remote.Candidate) string {
		kernels := make([]discovery.Kernel, len(some))
		for i, candidate := range some {
			if kernels[i] = kernelOf(candidate); candidate.Notebook == "" {
				kernels[i].Notebook = "(" + candidate.SpecName + ", no notebook)"
			}
		}
		slices.SortStableFunc(kernels, func(a, b discovery.Kernel) int { return strings.Compare(a.Notebook, b.Notebook) })
		return Describe(kernels, "")
	}
	matches := candidates
	if query != "" {
		matches = Match(candidates, query, "", kernelOf)
	}
	switch len(matches) {
	case 0:
		return remote.Candidate{}, fault.New(fault.NoKernel, "No kernel on the server matches that name. These are running: %s.", describe(candidates))
	case 1:
		return matches[0], nil
	}
	return remote.Candidate{}, fault.New(fault.AmbiguousKernel, "Several kernels fit. Choose one with --kernel, by id or notebook: %s.", describe(matches))
}
