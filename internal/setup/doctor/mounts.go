package doctor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/mount"
)

const (
	areaMount    = "mount"
	mountTimeout = 15 * time.Second
)

// Mount is a server that the user's settings mount.
type Mount struct {
	Name    string   `json:"name"`
	Answers bool     `json:"answers"`
	Tools   []string `json:"tools"`
}

// checkMounts starts each server, since only the user's own settings can name one, and calls no tool.
func (r *Report) checkMounts(ctx context.Context, mounts []settings.Mount) {
	r.Mounts = make([]Mount, len(mounts))
	notes, failures := make([][]string, len(mounts)), make([]error, len(mounts))
	var checking sync.WaitGroup
	for i, named := range mounts {
		checking.Go(func() { r.Mounts[i].Tools, notes[i], failures[i] = mount.Check(ctx, named, mountTimeout) })
	}
	checking.Wait()
	for i, named := range mounts {
		if r.Mounts[i].Name, r.Mounts[i].Answers = named.Name, failures[i] == nil; failures[i] != nil {
			r.problem(areaMount, "correct or remove it under mounts in your settings; kerneltap's own tools work meanwhile", "the mount %s is not available: %v", named.Name, failures[i])
		}
		for _, note := range notes[i] {
			r.problem(areaMount, "its other tools work; see docs/mounts.md for the limits", "the mount %s %s", named.Name, note)
		}
	}
}

func (m Mount) text() string {
	return fmt.Sprintf("%s: %s", m.Name, either(m.Answers, "answers, with "+termtext.Count(len(m.Tools), "tool"), "not available"))
}
