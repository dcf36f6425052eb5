package mcp

import (
	"context"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/internal/tool"
)

const maxClients = 64

// clients keeps, for each client, what it has been told. The least recently used is forgotten first.
type clients struct {
	registry *tool.Registry
	identify func(context.Context) string

	mu     sync.Mutex
	recent []client
}

type client struct {
	id      string
	session *tool.Session
}

func (c *clients) sessionOf(ctx context.Context) *tool.Session {
	found := client{id: c.identify(ctx)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.recent, func(known client) bool { return known.id == found.id }); i >= 0 {
		found = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	} else {
		found.session = c.registry.NewSession()
		c.recent = slices.Delete(c.recent, 0, max(len(c.recent)+1-maxClients, 0))
	}
	c.recent = append(c.recent, found)
	return found.session
}
