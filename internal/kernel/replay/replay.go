package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
	"github.com/kerneltap/kerneltap/notebook"
)

// DefaultCellTimeout ends a cell that hangs.
const DefaultCellTimeout = 10 * time.Minute

const (
	maxPictures = 3 // pairs
	// keptBytes bounds all output together, where it is needed after its cell has been compared.
	keptBytes = 256 << 20
)

// Options configures Run.
type Options struct {
	CellTimeout time.Duration // 0 is none
	Twice       bool
	Keep        bool // fill Result.Executed
	// Redact, if set, hides more credentials than those that the notebook itself gives away.
	Redact func(string) string
	// OnCell, if set, is called before each cell is run, with its position.
	OnCell func(number int)
}

// replayer holds one notebook's replay. Its slices go with the notebook's code cells.
type replayer struct {
	*Notebook
	Options
	launcher Launcher
	redactor func() *redact.Redactor
	known    secrets.Known // from the failing frame

	result Result
	first  []outputs.Cell // of the first run, if they are kept
}

// Run replays a notebook. A cell's failure is a verdict. An error means that there is none:
// the kernel did not start, or ctx ended.
func Run(ctx context.Context, n *Notebook, launcher Launcher, options Options) (_ Result, err error) {
	began := time.Now()
	r := &replayer{Notebook: n, Options: options, launcher: launcher, first: make([]outputs.Cell, len(n.cells))}
	r.redactor = sync.OnceValue(func() *redact.Redactor { return redact.New(rules.FindCredentials(n.document)) })
	for _, c := range n.cells {
		r.result.Cells = append(r.result.Cells, Cell{Cell: c.Number, Status: Skipped, Detail: c.skip})
	}
	if launcher.Note != "" {
		r.result.Notes = []string{r.line(launcher.Note)}
	}
	if len(n.Runnable()) > 0 {
		err = r.pass(ctx, false)
		if err == nil && r.Twice && verdictOf(r.result.Cells) != Fails {
			err = r.pass(ctx, true)
		}
	}
	if err == nil && r.Keep {
		r.result.Executed, err = n.executed(r.first)
	}
	if err != nil {
		return Result{}, err
	}
	r.nameUpstream()
	r.noteUncompared()
	r.result.Verdict, r.result.Seconds = verdictOf(r.result.Cells), secondsSince(began)
	return r.result, nil
}

func secondsSince(then time.Time) float64 { return float64(time.Since(then).Milliseconds()) / 1000 }

// limits has room for whatever could equal the saved outputs.
func (r *replayer) limits() outputs.Limits {
	saved := 2 * len(r.data)
	limits := outputs.Limits{Stream: max(1<<20, saved), Cell: max(4<<20, saved), Total: max(12<<20, saved)}
	if r.Keep || r.Twice {
		limits.Total = max(limits.Total, keptBytes)
	}
	if r.Keep {
		limits.Stream, limits.Cell = max(limits.Stream, keptBytes/16), max(limits.Cell, keptBytes/8)
	}
	return limits
}

// pass runs the cells in a new kernel, as far as the first that fails.
func (r *replayer) pass(ctx context.Context, second bool) error {
	s, err := startSession(ctx, r.launcher, r.limits())
	if err != nil {
		return err
	}
	defer s.close()
	alive, stop := s.watch(ctx)
	defer stop()
	if r.document.Language == "r" {
		s.refuseInputInR(alive)
	}
	var updatable []func() // the comparisons that must wait for the end
	held := map[string]bool{}
	for i, c := range r.cells {
		if c.skip != "" {
			continue
		}
		if r.OnCell != nil {
			r.OnCell(c.Number)
		}
		began := time.Now()
		e, err := s.run(alive, c.Source, r.CellTimeout)
		r.result.Cells[i].Seconds += secondsSince(began)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if lost := lostConnection(s.kernel); errors.Is(err, errDied) && lost != nil {
			return lost
		}
		given := s.outputs.Cell(e.request)
		if !second && (r.Keep || r.Twice) {
			r.first[i] = given
		}
		if err != nil || e.Status != "ok" && (!c.mayRaise || e.Status != "error") {
			r.fail(ctx, s, i, e, err, second)
			return ctx.Err()
		}
		if given.Updatable {
			if !second {
				r.result.Cells[i].Status, r.result.Cells[i].Detail = Ran, "It was not compared, since a cell that did not finish may update its display."
			}
			updatable = append(updatable, func() { r.judge(i, s.outputs.Cell(e.request), e.gap, second) })
		} else {
			r.judge(i, given, e.gap, second)
		}
		// What is kept stays in the Collector, so that its limit counts it. A thread may also write to a cell long over.
		held[e.request] = given.Updatable || !second && (r.Keep || r.Twice)
		for _, request := range s.outputs.Changed() {
			if !held[request] {
				s.outputs.Forget(request)
			}
		}
	}
	for _, judge := range updatable {
		judge()
	}
	return ctx.Err()
}

func (r *replayer) fail(ctx context.Context, s *session, i int, e execution, err error, second bool) {
	result := &r.result.Cells[i]
	result.Status, result.Detail = Failed, r.explain(ctx, s, r.cells[i], e, err)
	if errors.Is(err, errTimeout) {
		result.Status = Timeout
	}
	if second {
		result.Detail = "The first run passed, and the second did not.\n" + result.Detail
	}
}

// judge compares the first run with the saved outputs, and the second with the first.
func (r *replayer) judge(i int, given outputs.Cell, gap, second bool) {
	c, result := r.cells[i], &r.result.Cells[i]
	if !second {
		if result.Status, result.Detail = Ran, ""; r.Keep || r.Twice {
			r.first[i] = given
		}
	}
	compared := comparison{code: c.Source, redact: func(text string) string { return r.redactOutput(c, text) }}
	var found *difference
	switch {
	case c.ignored != "":
		result.Detail = c.ignored
	case second:
		compared.labels = [2]string{"first run", "second run"}
		if found = compared.outputs(r.first[i].Outputs, given.Outputs); found != nil {
			result.Status = Varies
		} else if result.Status == Different {
			result.Detail += "\nBoth runs agree, so the saved output is stale."
		}
	case c.saved:
		compared.labels, result.Status = [2]string{"saved", "replayed"}, Same
		if found = compared.outputs(savedOutputs(c.Outputs), given.Outputs); found != nil {
			result.Status = Different
		}
	}
	if found == nil {
		switch {
		case result.Status != Same:
		case given.Incomplete:
			result.Status, result.Detail = Ran, "Its output was too much to keep, so not all of it was compared."
		case showsOutputWidget(given.Outputs):
			result.Status, result.Detail = Ran, "What its Output widget shows was not compared."
		}
		return
	}
	if result.Detail = found.detail; given.Incomplete || gap {
		result.Detail += "\nSome output was too much to keep, or may have been lost, which can be the cause."
	}
	r.result.Pictures = slices.DeleteFunc(r.result.Pictures, func(p Pictures) bool { return p.Cell == c.Number })
	if found.displays[0] != nil && len(r.result.Pictures) < maxPictures {
		r.result.Pictures = append(r.result.Pictures, Pictures{c.Number, compared.labels, found.displays})
	}
}

// noteUncompared keeps a verdict from seeming to cover saved outputs that it does not.
func (r *replayer) noteUncompared() {
	var left []Cell
	for i, c := range r.result.Cells {
		if c.Status == Ran && len(r.cells[i].Outputs) > 0 {
			left = append(left, c)
		}
	}
	if len(left) > 0 && verdictOf(r.result.Cells) == Reproduces {
		r.result.Notes = append(r.result.Notes, fmt.Sprintf("The verdict leaves out the saved output of %s. The first is cell %d: %s",
			termtext.Count(len(left), "cell"), left[0].Cell, left[0].Detail))
	}
}

// nameUpstream tells each cell that differs or fails which is the first of those that feed it to differ.
func (r *replayer) nameUpstream() {
	cells := r.result.Cells
	first := slices.IndexFunc(cells, func(c Cell) bool { return c.Status.Differs() })
	if first < 0 {
		return
	}
	book, err := notebook.Parse(r.data)
	var graph notebook.Graph
	if err == nil {
		graph, err = book.Graph()
	}
	differs := map[int]bool{}
	for _, c := range cells {
		differs[c.Cell] = c.Status.Differs()
	}
	origin := map[int]int{}
	for _, edge := range graph.Edges { // in the order of To
		from := origin[edge.From]
		if from == 0 && differs[edge.From] {
			from = edge.From
		}
		if from > 0 && (origin[edge.To] == 0 || from < origin[edge.To]) {
			origin[edge.To] = from
		}
	}
	for i := first + 1; i < len(cells); i++ {
		c, line := &cells[i], ""
		switch {
		case !c.Status.Differs() && !c.Status.Fails():
		case err != nil: // what feeds what is known only in Python
			line = fmt.Sprintf("The first cell above that differs is cell %d.", cells[first].Cell)
		case origin[c.Cell] > 0:
			line = fmt.Sprintf("The first cell upstream that differs is cell %d.", origin[c.Cell])
		}
		c.Detail = strings.TrimSpace(c.Detail + "\n" + line)
	}
}
