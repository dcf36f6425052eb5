package mount

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/tool"
)

const (
	// startTimeout allows for a launcher that first downloads the server.
	startTimeout = time.Minute
	// relistEvery keeps a server that announces changes without end from busying us and the host.
	relistEvery = time.Second
	// These keep calls to stuck servers from taking all of the transport's 64 workers.
	maxCallsToOne, maxCallsToAll = 16, 48
)

// mount is one server, for as long as its settings stay the same.
type mount struct {
	definition
	set   *Set
	life  context.Context
	stop  context.CancelFunc
	calls atomic.Int64

	// Guarded by set.mu.
	latest   *link
	declared []Declaration
	tools    []*tool.Tool
	listBy   time.Time
	warned   map[string]bool
}

// link is one attempt to reach the server, and the connection that came of it.
type link struct {
	ready chan struct{} // closed once one of the next two is set
	*connection
	err error

	retired chan struct{} // closed, under set.mu, when it takes no more calls
	users   sync.WaitGroup
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// link returns the link that is open or opening, or else begins one. It needs set.mu.
func (m *mount) link() *link {
	if l := m.latest; l != nil && !isClosed(l.retired) && (!isClosed(l.ready) || l.err == nil && !isClosed(l.ended())) {
		return l
	}
	l := &link{ready: make(chan struct{}), retired: make(chan struct{})}
	if m.latest = l; m.life.Err() != nil {
		l.err = errors.New("it has been stopped")
		close(l.ready)
	} else {
		m.set.running.Go(func() { m.keep(l) })
	}
	return l
}

// keep opens a link, follows the server's tools, and closes it.
func (m *mount) keep(l *link) {
	var found listing
	if l.connection, found, l.err = m.open(m.life, startTimeout); l.err != nil {
		m.warn("is not available: " + l.err.Error())
		close(l.ready)
		return
	}
	defer l.close()
	m.adopt(l, found)
	close(l.ready)
	changed := l.toolsChanged
	var rested <-chan time.Time
	for {
		select {
		case <-rested:
			changed = l.toolsChanged
		case <-changed:
			ctx, cancel := context.WithTimeout(m.life, startTimeout)
			if found, err := m.list(ctx, l.connection); err == nil {
				m.adopt(l, found)
			}
			cancel()
			changed, rested = nil, time.After(relistEvery)
		case <-l.retired:
			l.users.Wait()
			return
		case <-l.ended():
			m.warn("has stopped, and will be started again when it is called: " + l.explain(errEnded))
			if m.calls.Load() > 0 {
				time.Sleep(stopGrace) // its last answer may still be in the pipe
			}
			return
		case <-m.life.Done():
			return
		}
	}
}

func (m *mount) adopt(l *link, found listing) {
	for _, note := range found.leftOut {
		m.warn(note)
	}
	m.set.mu.Lock()
	current := m.latest == l && m.life.Err() == nil
	if current {
		m.publish(found.tools)
	}
	m.set.mu.Unlock()
	if current {
		if err := m.remember(found.tools); err != nil {
			m.warn(notKept + err.Error())
		}
	}
}

// publish needs set.mu.
func (m *mount) publish(declared []Declaration) {
	if reflect.DeepEqual(declared, m.declared) {
		return
	}
	before := m.tools
	m.declared, m.tools = declared, nil
	for _, d := range declared {
		m.tools = append(m.tools, m.toolOf(d))
	}
	m.set.options.Publish(before, m.tools)
}

// warn says each thing once.
func (m *mount) warn(what string) {
	m.set.mu.Lock()
	news := !m.warned[what] && len(m.warned) < maxTools && m.life.Err() == nil
	if news {
		m.warned[what] = true
	}
	m.set.mu.Unlock()
	if news {
		m.set.options.Warn(fmt.Sprintf("The mount %s %s", m.name, what))
	}
}

// use calls do with an open link, and starts the server if need be.
func (m *mount) use(ctx context.Context, do func(*link) error) error {
	defer m.calls.Add(-1)
	defer m.set.calls.Add(-1)
	if one, all := m.calls.Add(1), m.set.calls.Add(1); one > maxCallsToOne || all > maxCallsToAll {
		return fault.New(fault.Timeout, "Too many calls to mounts are still unanswered, so nothing was sent to %s. Try again when they end.", m.name)
	}
	m.set.mu.Lock()
	l := m.link()
	l.users.Add(1)
	m.set.mu.Unlock()
	defer l.users.Done()
	select {
	case <-l.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.err != nil {
		return fault.New(fault.Timeout, "The mount %s is not available, so nothing was done: %v. The user can run `kerneltap doctor`.", m.name, l.err)
	}
	return do(l)
}

// retire has the next call make a new link. The calls under way on this one go on.
func (m *mount) retire(l *link) {
	m.set.mu.Lock()
	defer m.set.mu.Unlock()
	if !isClosed(l.retired) {
		close(l.retired)
	}
}
