package capture

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/kernelproto"
)

func (s *state) recoverCells(given []Run) bool {
	var cells []Run
	for _, cell := range given {
		if cell.Count > s.Life.Forgotten && strings.TrimSpace(cell.Code) != "" {
			cell.Code = codeField(cell.Code)
			cells = append(cells, cell)
		}
	}
	slices.SortStableFunc(cells, func(a, b Run) int { return cmp.Compare(a.Count, b.Count) })
	cells = slices.CompactFunc(cells, func(a, b Run) bool { return a.Count == b.Count })

	changed := s.matchPartial(cells)
	for _, cell := range cells {
		switch r := s.runOfCell(cell); {
		case r == nil:
			r = &run{storedRun: storedRun{Count: cell.Count, Code: cell.Code, By: ByPerson, Recovered: true}}
			s.insertRun(s.positionOf(cell.Count), strconv.Itoa(cell.Count)+" "+cell.Code, r)
			s.refresh(r, cell)
			changed = true
		case r.Recovered && r.Request == "":
			changed = s.refresh(r, cell) || changed
		case r.Partial && r.Code == "":
			s.complete(r, cell)
			s.settle(r, cell)
			changed = true
		default:
			changed = s.settle(r, cell) || changed
		}
	}
	return changed
}

// runOfCell matches by count. The agent's runs borrow the next cell's count without using it up.
func (s *state) runOfCell(cell Run) *run {
	return s.findRun(func(r *run) bool {
		return r.Count == cell.Count && (r.By == ByPerson || sameCode(r.Code, cell.Code))
	})
}

func sameCode(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// positionOf returns the index just after the last cell with a lower count, or else after the last restart.
func (s *state) positionOf(count int) int {
	at := len(s.Runs)
	for ; at > 0; at-- {
		if r := s.Runs[at-1]; r.BeforeRestart || 0 < r.Count && r.Count < count {
			break
		}
	}
	return at
}

// refresh gives a recovered run what the kernel now says of it, and reports whether that changed it.
func (s *state) refresh(r *run, cell Run) bool {
	before, output := r.storedRun, r.Text.String()
	r.Text.Parts = []part{{Text: outputText(cell.Output)}}
	r.Result = field(cell.Result)
	r.Error, r.Incomplete = cmp.Or(errorOf(cell), r.Error), false
	r.finish()
	// The kernel's answer may be older than the end that we have seen since.
	if cell.Status == StatusError || cell.Status == StatusUnknown && r.Error == nil || cell.Status == StatusRunning && !s.Life.Settled {
		r.Status = cell.Status
	}
	s.measure(r)
	return r.Status != before.Status || r.Result != before.Result || r.Text.String() != output ||
		(r.Error == nil) != (before.Error == nil)
}

func errorOf(cell Run) *storedError {
	if e := cell.Error; e != nil {
		return &storedError{Name: field(e.Name), Value: field(e.Value), Traceback: field(e.Traceback)}
	}
	return nil
}

// settle gives a run whose outcome was lost the one that the kernel remembers.
func (s *state) settle(r *run, cell Run) bool {
	if r.Status != StatusUnknown || cell.Status == "" || cell.Status == StatusUnknown || cell.Status == StatusRunning && r.Idle {
		return false
	}
	r.Status, r.Error, r.Result = cell.Status, errorOf(cell), cmp.Or(r.Result, field(cell.Result))
	s.measure(r)
	return true
}

// matchPartial finds the cell that was under way when we began to listen. Other output
// without a start comes from threads that earlier cells left behind.
func (s *state) matchPartial(cells []Run) bool {
	var candidate *run
	var unknown []*run
	for _, r := range s.currentRuns() {
		if !r.Partial || r.Count != 0 {
			continue
		}
		unknown = append(unknown, r)
		if candidate == nil || r.Requested.After(candidate.Requested) {
			candidate = r
		}
	}
	if candidate == nil || len(cells) == 0 {
		return false
	}
	changed := false
	if cell, ok := s.cellUnderWay(candidate, cells); ok {
		if twin := s.runOfCell(cell); twin != nil {
			s.removeRun(twin)
		}
		s.complete(candidate, cell)
		changed = true
	}
	for _, r := range unknown {
		if r.Count == 0 && r.Status == StatusRunning {
			r.finish()
			changed = true
		}
	}
	return changed
}

// cellUnderWay returns the last unobserved cell before those that were seen to start after r, if r can be it.
func (s *state) cellUnderWay(r *run, cells []Run) (Run, bool) {
	later := s.Runs[slices.Index(s.Runs, r)+1:]
	next := slices.IndexFunc(later, func(o *run) bool { return o.Count > 0 && !o.Recovered })
	for _, cell := range slices.Backward(cells) {
		if next >= 0 && cell.Count >= later[next].Count {
			continue
		}
		known := s.runOfCell(cell)
		unobserved := known == nil || known.Recovered && known.Request == ""
		return cell, unobserved && (r.Idle || cell.Status == StatusRunning)
	}
	return Run{}, false
}

// complete fills in what a partial run missed.
func (s *state) complete(r *run, cell Run) {
	s.identify(r, cell.Count, cell.Code)
	whole := outputText(cell.Output)
	if missed, ok := strings.CutSuffix(whole.String(), r.Text.String()); ok && missed != "" {
		r.Text.Parts = slices.Insert(r.Text.Parts, 0, part{Text: outputText(missed)})
	}
	s.measure(r)
}

func (s *state) identify(r *run, count int, code string) {
	r.Count, r.Code = count, code
	for _, img := range s.Images {
		if img.RunID == r.ID {
			img.Count, img.Code = count, firstLine(code)
		}
	}
}

// adoptRecovered ties a request whose start we missed to the cell that the kernel said was running.
func (s *state) adoptRecovered(m *kernelproto.Message) *run {
	r := s.findRun(func(r *run) bool { return r.Recovered && r.Status == StatusRunning })
	// A later request than the one adopted shows that the first was only a leftover thread's parent.
	if r == nil || r.Request != "" && !m.Parent.Date.After(r.Requested) {
		return nil
	}
	r.Request, r.Requested, r.Shell = keyOf(m.Parent.ID), m.Parent.Date, keyOf(m.Parent.Subshell)
	return r
}
