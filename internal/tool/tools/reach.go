package tools

import (
	"context"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
)

const (
	openWait = 10 * time.Second
	// openWaitToListen leaves a tool time to answer from what was heard before.
	openWaitToListen = 2500 * time.Millisecond
)

// whileReached runs work with a remote target's websocket open.
func (c *call) whileReached(ctx context.Context, work func() (Result, error)) (Result, error) {
	wait, listens := openWait, c.tool.listens && c.arguments["variable"] == nil
	if listens {
		wait = openWaitToListen
	}
	opening, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	release, unreached := c.target.Hold(opening)
	defer release()
	if unreached != nil && !listens {
		return Result{}, unreached
	}
	result, err := work()
	if unreached != nil && err == nil {
		if why := kernel.Classify(unreached).Message; !strings.Contains(result.Text, why) {
			result.Text = strings.TrimSuffix(result.Text, "\n") + "\nThis may be out of date. " + why
		}
	}
	return result, err
}

// serverOf names a remote kernel's server briefly.
func serverOf(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	return catalog.Label("", host)
}
