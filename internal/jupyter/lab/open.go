package lab

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const openPoll = 100 * time.Millisecond

// Host is one of the user's own servers that serves a file, whether that exists or not.
type Host struct {
	API  *server.Client
	Path string // the file's, in the API

	page *tab  // the JupyterLab that was last used, or nil
	used int64 // when
}

// Hosts returns them, first those where Local has just found a JupyterLab, then the nearest.
func (t *Tabs) Hosts(file string) (hosts []Host) {
	for _, s := range t.localServers() {
		paths := s.PathsOf(file)
		if len(paths) == 0 || s.bus == nil {
			continue
		}
		host := Host{API: s.Client, Path: paths[0]}
		s.bus.mu.Lock()
		for id, p := range s.bus.pages {
			if p.used > host.used && !p.gone && !p.doubted && p.silent.IsZero() {
				host.page, host.used = &tab{s.bus, id, host.Path}, p.used
			}
		}
		s.bus.mu.Unlock()
		hosts = append(hosts, host)
	}
	slices.SortStableFunc(hosts, func(a, b Host) int { return cmp.Or(cmp.Compare(b.used, a.used), cmp.Compare(len(a.Path), len(b.Path))) })
	return hosts
}

// HasPage reports whether a JupyterLab is there to open the file in.
func (h Host) HasPage() bool { return h.page != nil }

// Has reports whether a tab is on this server.
func (h Host) Has(other Tab) bool {
	t, isTab := other.(*tab)
	return isTab && t.bus.api == h.API
}

// Serves reports whether the file is there, and has this kernel. A server may hide a file, as by a leading dot.
func (h Host) Serves(ctx context.Context, kernelID string) bool {
	sessions, _ := h.API.Sessions(ctx)
	_, err := h.API.LastModified(ctx, h.Path)
	return err == nil && sessions.Joins(h.Path, kernelID)
}

// Open has the page open the file behind what the user is doing, and waits until it is connected to a kernel.
// Start a session first, or the page chooses the kernel.
func (h Host) Open(ctx context.Context) error { return h.page.open(ctx, map[string]any{"open": true}) }

func (t *tab) StartKernel(ctx context.Context, kernelspec string) error {
	return t.open(ctx, map[string]any{"kernel": kernelspec})
}

// open repeats its request without the arguments, which then only asks.
func (t *tab) open(ctx context.Context, arguments map[string]any) error {
	for ; ; clear(arguments) {
		var connected bool
		if err := t.call(ctx, "open", arguments, &connected); err != nil || connected {
			return err
		}
		if !pause.For(ctx, openPoll) {
			return ctx.Err()
		}
	}
}

func (t *tab) Restart(ctx context.Context, kernelID string) error {
	return t.call(ctx, "restart", map[string]string{"kernel": kernelID}, new(struct{}))
}

// HostOf returns the server that has a kernel, or nil.
func (t *Tabs) HostOf(ctx context.Context, kernelID string) *server.Client {
	for _, s := range t.localServers() {
		if s.Client == nil {
			continue
		}
		if kernels, _ := s.Client.Kernels(ctx); slices.ContainsFunc(kernels, func(k server.Kernel) bool { return k.ID == kernelID }) {
			return s.Client
		}
	}
	return nil
}
