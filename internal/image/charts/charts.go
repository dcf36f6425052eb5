// Package charts draws SVG, Plotly, Vega-Lite and Vega as PNG, with renderers found on the machine.
//
// A chart is not trusted. What it names, on the network or on disk, is taken out before a renderer
// sees it, and the renderers are told to load nothing besides.
package charts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

const (
	// Deadline is how long one chart may take, once it has its turn.
	Deadline = 30 * time.Second
	// Two at a time, so that one slow chart does not hold up the rest.
	maxAtOnce = 2

	maxCached      = 40
	maxCachedBytes = 32 << 20
)

// Drawing is a chart as a picture.
type Drawing struct {
	PNG []byte
	// Missing says what the chart has and the picture lacks. It is empty if nothing is.
	Missing string
}

// Renderer draws charts, and remembers the last ones. It is safe for concurrent use.
type Renderer struct {
	workspace string
	redact    func(string) string
	deadline  time.Duration
	turns     chan struct{}

	mu     sync.Mutex
	cached []cached // the most recently used is last
}

type cached struct {
	key [sha256.Size]byte
	Drawing
}

// New returns a Renderer that passes a chart's text through redact, and imports no code from workspace.
func New(workspace string, redact func(string) string) *Renderer {
	return &Renderer{workspace: workspace, redact: redact, deadline: Deadline, turns: make(chan struct{}, maxAtOnce)}
}

// Draw also looks for a renderer in the environment of the process kernelPID, unless that is 0.
// An error's text gives the cause and the next step. If ctx ended first, it is ctx's error.
func (r *Renderer) Draw(ctx context.Context, chart *imaging.Undrawn, kernelPID int) (Drawing, error) {
	key := sha256.Sum256(slices.Concat([]byte(chart.Format+" "), chart.Data))
	if drawing, ok := r.recall(key); ok {
		return drawing, nil
	}
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-ctx.Done():
		return Drawing{}, ctx.Err()
	}
	if drawing, ok := r.recall(key); ok { // drawn while this call waited
		return drawing, nil
	}

	limited, cancel := context.WithTimeout(ctx, r.deadline)
	defer cancel()
	drawing, err := r.draw(limited, chart, findPrograms(limited, kernelPID))
	if err == nil {
		drawing.PNG, err = imaging.OnWhite(limited, drawing.PNG)
	}
	switch {
	case err == nil:
		r.remember(key, drawing)
		return drawing, nil
	case ctx.Err() != nil:
		return Drawing{}, ctx.Err()
	case limited.Err() != nil:
		return Drawing{}, fmt.Errorf("drawing was stopped after %s; plot fewer points", r.deadline)
	}
	return Drawing{}, err
}

func (r *Renderer) draw(ctx context.Context, chart *imaging.Undrawn, found programs) (Drawing, error) {
	if chart.Format == imaging.FormatSVG {
		return r.drawSVG(ctx, chart.Data, append(found.svg, scripts(found.pythons, chart.Format, r.workspace)...))
	}
	spec, missing, err := prepareSpec(chart.Format, chart.Data, r.redact)
	if err != nil {
		return Drawing{}, err
	}
	output, used, err := firstToSucceed(ctx, scripts(found.pythons, chart.Format, r.workspace), spec)
	switch {
	case errors.Is(err, errNoRenderer) && chart.Format == imaging.FormatPlotly:
		return Drawing{}, fmt.Errorf("%w; `pip install kaleido plotly` installs one, which needs Chrome", err)
	case errors.Is(err, errNoRenderer):
		return Drawing{}, fmt.Errorf("%w; `pip install vl-convert-python` installs one", err)
	case err != nil || chart.Format == imaging.FormatPlotly:
		return Drawing{PNG: output, Missing: missing}, err
	}
	// Vega goes through SVG, since only then is it known which pictures its marks name.
	// The same library finishes the job, having the fonts that the layout was measured with.
	return r.drawSVG(ctx, output, scripts([]string{used[0]}, imaging.FormatSVG, r.workspace))
}

func (r *Renderer) drawSVG(ctx context.Context, svg []byte, renderers []command) (Drawing, error) {
	svg, missing, err := prepareSVG(ctx, svg, r.redact)
	if err != nil {
		return Drawing{}, fmt.Errorf("the SVG is malformed (%w)", err)
	}
	png, _, err := firstToSucceed(ctx, renderers, svg)
	if errors.Is(err, errNoRenderer) {
		err = fmt.Errorf("%w; `pip install vl-convert-python` installs one, and resvg or rsvg-convert will do", err)
	}
	return Drawing{PNG: png, Missing: missing}, err
}

func (r *Renderer) recall(key [sha256.Size]byte) (Drawing, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.cached, func(c cached) bool { return c.key == key })
	if i < 0 {
		return Drawing{}, false
	}
	found := r.cached[i]
	r.cached = append(slices.Delete(r.cached, i, i+1), found)
	return found.Drawing, true
}

// remember is not for failures, which installing a renderer may end.
func (r *Renderer) remember(key [sha256.Size]byte, drawing Drawing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cached = append(r.cached, cached{key, drawing})
	total := 0
	for i, c := range slices.Backward(r.cached) {
		if total += len(c.PNG); total > maxCachedBytes || len(r.cached)-i > maxCached {
			r.cached = slices.Delete(r.cached, 0, i+1)
			return
		}
	}
}
