package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
)

const maxTargetsInLine = 8

// Session is one client of a Registry, and what it has been told so far. It is safe for concurrent use.
type Session struct {
	*Registry

	mu      sync.Mutex
	cursors map[*kernel.Kernel]*cursor
}

// cursor is what one client has had from one target. Its fields are guarded by the Session's lock.
type cursor struct {
	runSeq, imageSeq uint64
	imagesHad        map[uint64]bool   // by Seq, which an update renews
	fingerprints     map[string]string // by variable, as last listed; nil before the first listing
	listedRestarts   int
}

// NewSession returns a Session that has seen nothing.
func (r *Registry) NewSession() *Session {
	return &Session{Registry: r, cursors: map[*kernel.Kernel]*cursor{}}
}

func (s *Session) withCursor(target *kernel.Kernel, use func(*cursor)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cursors[target] == nil {
		s.cursors[target] = &cursor{imagesHad: map[uint64]bool{}}
	}
	use(s.cursors[target])
}

// hint spells an argument the way that this audience passes it.
func (s *Session) hint(name string, value any) string {
	if s.audience == Person {
		return fmt.Sprintf("--%s %v", name, value)
	}
	return fmt.Sprintf("%s=%v", name, value)
}

// TargetSummary is a target, and what is new there since this client's last call.
type TargetSummary struct {
	ID        string `json:"id"`
	Notebook  string `json:"notebook"`
	Server    string `json:"server,omitempty"` // of a remote kernel, whose Notebook is a path there
	Language  string `json:"language"`
	State     string `json:"state"`
	NewRuns   int    `json:"newRuns"`
	NewImages int    `json:"newImages"`
}

// PeekTargets summarises the targets without counting as a call.
func (s *Session) PeekTargets(ctx context.Context) []TargetSummary {
	return s.summarize(s.Targets.List(ctx), false)
}

func (s *Session) summarize(all []*kernel.Kernel, markSeen bool) []TargetSummary {
	summaries := make([]TargetSummary, len(all))
	for i, target := range all {
		summary := TargetSummary{ID: target.ID, Notebook: target.Notebook(), Server: target.Server(), Language: target.Info().Language, State: string(target.State())}
		s.withCursor(target, func(c *cursor) {
			latest := target.History.Summary()
			summary.NewRuns = target.History.RunsAfter(c.runSeq)
			for _, image := range target.History.Images() {
				if image.Seq > c.imageSeq {
					summary.NewImages++
				}
			}
			if markSeen {
				c.runSeq, c.imageSeq = latest.RunSeq, latest.ImageSeq
			}
		})
		summaries[i] = summary
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.cursors, func(target *kernel.Kernel, _ *cursor) bool { return !slices.Contains(all, target) })
	return summaries
}

// TargetsLine is the line that starts a live tool's text.
func (r Result) TargetsLine() string {
	var ids, entries []string
	for _, target := range r.Targets {
		ids = append(ids, target.ID)
	}
	for i, target := range r.Targets {
		if answered := target.ID == r.Kernel; answered || i < maxTargetsInLine {
			entries = append(entries, target.describe(catalog.ShortID(target.ID, ids), answered))
		}
	}
	if more := len(r.Targets) - len(entries); more > 0 {
		entries = append(entries, fmt.Sprintf("%d more in kerneltap://targets", more))
	}
	return "targets: [" + strings.Join(entries, "; ") + "]"
}

func (t TargetSummary) describe(shortID string, answered bool) string {
	var facts []string
	if t.Language != "" {
		facts = append(facts, t.Language)
	}
	facts = append(facts, t.State)
	if t.Server != "" {
		facts = append(facts, "on "+serverOf(t.Server))
	}
	if t.NewRuns > 0 {
		facts = append(facts, termtext.Count(t.NewRuns, "new run"))
	}
	if t.NewImages > 0 {
		facts = append(facts, termtext.Count(t.NewImages, "new image"))
	}
	entry := catalog.Label(shortID, t.Notebook) + " (" + strings.Join(facts, ", ") + ")"
	if answered {
		entry += " <- answered"
	}
	return entry
}
