package tool

import (
	"context"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

const maxTargetsInLine = 8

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

// seen is how far a client has been told of one target's activity.
type seen struct{ runSeq, imageSeq uint64 }

// PeekTargets summarises the targets without counting as a call.
func (s *Session) PeekTargets(ctx context.Context) []TargetSummary {
	return s.summarize(s.Targets.List(ctx), s.redactorOf(s.Settings()), false)
}

func (s *Session) summarize(all []*kernel.Kernel, redactor redact.Redactor, markSeen bool) []TargetSummary {
	summaries := make([]TargetSummary, len(all))
	for i, target := range all {
		summary := TargetSummary{ID: target.ID, Notebook: redactor.Whole(target.Notebook()), Server: target.Server(), Language: target.Info().Language, State: string(target.State())}
		remember(s, target, func(c *seen) {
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
	s.forgetAllBut(all)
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
		facts = append(facts, "on "+hostOf(t.Server))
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
