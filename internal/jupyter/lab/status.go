package lab

import (
	"context"
	"encoding/json"
	"time"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	servePoll      = 2 * time.Second
	joinBackoff    = 15 * time.Second
	queuedRequests = 64
)

// Notebook is one that a page asks about.
type Notebook struct {
	File     string // absolute; "" on a server that is connected by URL
	KernelID string // "" if it has no kernel
}

// Service is what the pages' status items show and do.
type Service interface {
	// Visible reports whether this process's agent can see the notebook.
	Visible(ctx context.Context, notebook Notebook) bool
	// Choose connects or disconnects a kernel.
	Choose(ctx context.Context, kernelID string, connect bool) error
	// Version changes whenever Visible may.
	Version() string
}

type request struct {
	bus *bus
	message
}

func (t *Tabs) enqueue(b *bus, m message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.requests <- request{b, m}:
	default:
	}
}

// Serve answers the status items until ctx ends: on every local server, and on a remote one while it is in use.
// It first looks for servers after a pause, so that it slows no start.
func (t *Tabs) Serve(ctx context.Context, service Service) {
	requests := make(chan request, queuedRequests)
	t.mu.Lock()
	t.requests = requests
	t.mu.Unlock()
	defer t.notifyAll(ctx, "leaving")

	poll := time.NewTicker(servePoll)
	defer poll.Stop()
	// A server that refuses is not asked again, since each refusal is a warning in its log.
	refused, failed, version := map[*bus]bool{}, map[*bus]time.Time{}, ""
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-requests:
			t.answer(ctx, service, r)
			continue
		case <-poll.C:
		}
		if now := service.Version(); now != version {
			version = now
			t.notifyAll(ctx, "changed")
		}
		for _, s := range t.localServers() {
			if s.bus == nil || refused[s.bus] || time.Since(failed[s.bus]) < joinBackoff {
				continue
			}
			if err := s.bus.join(ctx); err != nil {
				refused[s.bus], failed[s.bus] = server.IsRefusal(err), time.Now()
			}
		}
	}
}

// join keeps the websocket open, and tells the pages of a new one that there is someone to ask.
func (b *bus) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	b.mu.Lock()
	isNew := b.called.IsZero()
	b.mu.Unlock()
	if isNew {
		return b.callPages(ctx, message{Op: "hello", ID: b.agent, Body: bodyOf(map[string]any{"paths": []string{}})})
	}
	_, err := b.connect(ctx)
	return err
}

func (t *Tabs) notifyAll(ctx context.Context, op string) {
	for _, b := range t.buses() {
		b.mu.Lock()
		heard := b.conn != nil && len(b.pages) > 0
		b.mu.Unlock()
		if heard {
			b.notify(ctx, message{Op: op})
		}
	}
}

func (t *Tabs) answer(ctx context.Context, service Service, r request) {
	var asked struct {
		Kernel  string
		Connect bool
	}
	if json.Unmarshal(r.Body, &asked) != nil {
		return
	}
	reply := message{Op: "state", Re: r.ID, To: r.Page}
	switch {
	case r.Op == "choose" && r.To == t.agent && asked.Kernel != "":
		if err := service.Choose(ctx, asked.Kernel, asked.Connect); err != nil {
			reply.Error, reply.Cause = "refused", err.Error()
		}
		defer r.bus.notify(ctx, message{Op: "changed"})
	case r.Op != "status":
		return
	}
	notebook := Notebook{KernelID: asked.Kernel}
	for _, s := range t.localServers() {
		if s.bus == r.bus {
			notebook.File = s.FileAt(r.Path)
		}
	}
	reply.Body = bodyOf(map[string]bool{"visible": service.Visible(ctx, notebook)})
	r.bus.notify(ctx, reply)
}
