package lab

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	// findTimeout bounds the wait for a page that is known to be there.
	findTimeout = 3 * time.Second
	// On a new websocket the pages are not known yet. They get this long to answer,
	// or browserWait if the server shows a browser.
	strangerWait = 300 * time.Millisecond
	browserWait  = 2 * time.Second
	helloRepeat  = 500 * time.Millisecond
)

const (
	install         = "Run `kerneltap setup jupyterlab` where the server runs, and reload the page."
	problemNoAnswer = "A browser seems to have the notebook open, but kerneltap's extension does not answer there. " + install
	problemOld      = "The notebook's tab has another version of kerneltap's extension. " + install
	problemSilent   = "The notebook's tab has stopped answering: it is loading, asleep or cut off. Bring it to the front, or reload it."
	problemPassword = "The notebook's server takes only a password, so kerneltap cannot reach its tabs. Start it with a token too (--IdentityProvider.token)."
	problemTooOld   = "The notebook's server passes no events to its tabs. Upgrade it to Jupyter Server 2.6 or later, with JupyterLab 4 or Notebook 7."
)

// found is what one server's pages say of a notebook.
type found struct {
	Presence
	view view // of Tab, or of a silent page
}

// better returns the one to go by. A silent tab can outrank one that answers, whose copy would be the wrong one to edit.
func (f found) better(other found) found {
	switch {
	case (f.view.Path == "") != (other.view.Path == ""):
		if f.view.Path == "" {
			return other
		}
	case f.view.Path != "":
		if other.view.outranks(f.view) {
			return other
		}
	case other.Browser && !f.Browser, other.Browser == f.Browser && f.Problem == "":
		return other
	}
	return f
}

// search is one round of asking a server's pages about a notebook, by each of its paths.
type search struct {
	*bus
	paths    []string
	session  bool // the notebook has a kernel
	browsers int  // the websockets on that

	replied map[string]bool
	tabs    int
	best    found
}

func (b *bus) find(ctx context.Context, paths []string, sessions server.Sessions) found {
	s := search{bus: b, paths: paths, replied: map[string]bool{}}
	for _, session := range sessions {
		if slices.Contains(paths, server.APIPath(session.Path)) {
			s.session, s.browsers = true, max(s.browsers, session.Kernel.Connections)
		}
	}
	err := s.collect(ctx)
	s.addSilent(ctx.Err() == nil)
	switch {
	case s.best.Browser:
		return s.best
	case err != nil:
		s.best.Problem = b.explain(err)
	case s.browsers > 0:
		s.best.Problem = problemNoAnswer
	}
	s.best.Browser = s.browsers > 0
	return s.best
}

func (b *bus) explain(err error) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(err, errNoEcho) && !b.delivers || errors.Is(err, server.ErrNoSuchSchema) || errors.Is(err, server.ErrNoSuchPath) {
		return problemTooOld
	}
	return "The notebook's tabs cannot be asked: " + err.Error()
}

func (s *search) collect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	hello := message{Op: "hello", ID: rand.Text(), Body: bodyOf(map[string]any{"paths": s.paths})}
	replies, stop := s.listen(hello.ID)
	defer stop()
	for ask := true; ; {
		news := s.nextNews()
		if ask {
			if err := s.callPages(ctx, hello); err != nil {
				return err
			}
		}
		for len(replies) > 0 {
			s.add(<-replies)
		}
		wait := s.stillToWait()
		if wait <= 0 {
			return nil
		}
		select {
		case reply := <-replies:
			s.add(reply)
			ask = false
		case <-news:
			ask = true
		case <-time.After(min(wait, helloRepeat)):
			ask = wait > helloRepeat
		case <-ctx.Done():
			return nil
		}
	}
}

// callPages sends something that every page answers.
func (b *bus) callPages(ctx context.Context, m message) error {
	_, err := b.send(ctx, m)
	if errors.Is(err, server.ErrUnreachable) { // the websocket may have died unnoticed
		_, err = b.send(ctx, m)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil && b.conn != nil && b.called.IsZero() {
		b.called = time.Now()
	}
	return err
}

func (s *search) stillToWait() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, p := range s.pages {
		if !s.replied[id] && !p.gone && !p.doubted && p.silent.IsZero() {
			return findTimeout
		}
	}
	switch {
	case s.called.IsZero():
		return findTimeout
	case s.session && s.tabs >= s.browsers:
		return 0
	case s.browsers > 0 && s.tabs == 0:
		return browserWait - time.Since(s.called)
	}
	return strangerWait - time.Since(s.called)
}

func (s *search) add(reply message) {
	var v view
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pages[reply.Page]
	if p == nil || p.gone || s.replied[reply.Page] || json.Unmarshal(reply.Body, &v) != nil {
		return
	}
	s.replied[reply.Page], p.answered, p.used = true, true, v.Used
	for _, path := range s.paths {
		delete(p.open, path)
	}
	if !slices.Contains(s.paths, v.Path) {
		return
	}
	p.open[v.Path] = v
	s.tabs++
	presence := Presence{Tab: &tab{s.bus, reply.Page, v.Path}, Browser: true}
	if reply.Protocol != protocol {
		presence = Presence{Browser: true, Problem: problemOld}
	}
	s.best = s.best.better(found{presence, v})
}

// addSilent counts the pages that did not answer. If they had their time, the next search does not wait for them.
func (s *search) addSilent(hadTime bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetPages()
	for id, p := range s.pages {
		if s.replied[id] || p.gone || p.doubted {
			continue
		}
		if hadTime && p.silent.IsZero() {
			p.silent = time.Now()
		}
		for _, path := range s.paths {
			if v, had := p.open[path]; had || !p.answered {
				s.best = s.best.better(found{Presence{Browser: true, Problem: problemSilent}, v})
			}
		}
	}
}
