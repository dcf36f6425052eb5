package statecheck

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/traceback"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
)

const (
	// A file's time comes from a coarse clock, and can be a little before the moment it was written.
	fileClockLag = 20 * time.Millisecond
	// The time at which a process started is known only roughly.
	processClockError = 2 * time.Second
)

// ledger is the answer of the probe's operation of that name.
type ledger struct {
	inspect.Answer
	Cells []struct {
		Count      int    `json:"count"`
		Code       string `json:"code"`
		Status     string `json:"status"`
		FailedLine int    `json:"failedLine"`
		Traceback  string `json:"traceback"`
	} `json:"cells"`
	AgentRuns []keptRun         `json:"agentRuns"`
	Complete  bool              `json:"complete"`
	Variables map[string]string `json:"variables"`
	Supplied  []string          `json:"supplied"`
	TooMany   bool              `json:"tooMany"`
}

// Read returns the runs since the kernel started and its variables, none of it redacted. The cells are
// from the kernel's own history, which is whole. The runs captured since the time attached add times and
// the agent's code that the probe has not kept, and are read after the kernel has answered. So are the logged calls.
// processStarted may be zero.
func Read(ctx context.Context, inspector *inspect.Inspector, runs func() []capture.Run, logged func() []calllog.Entry, attached, processStarted time.Time) (Kernel, inspect.Answer, error) {
	var answer ledger
	if err := inspector.Call(ctx, inspect.OpLedger, struct{}{}, &answer); err != nil {
		return Kernel{}, inspect.Answer{}, err
	}
	if answer.TooMany {
		return Kernel{}, answer.Answer, fault.New(fault.TooLarge, "The kernel has too many variables to compare. Keep generated values in a dict instead.")
	}
	kernel := Kernel{Runs: answer.merge(runs(), attached), Complete: answer.Complete, Variables: answer.Variables, Supplied: answer.Supplied}
	kernel.Unplaced = unplaced(logged(), kernel.Runs, processStarted)
	if !processStarted.IsZero() {
		kernel.Started = processStarted.Add(-processClockError)
	}
	return kernel, answer.Answer, nil
}

func (l ledger) merge(captured []capture.Run, attached time.Time) []Run {
	observed, agentBefore := l.sort(l.withoutKept(captured))
	l.placeKept(agentBefore)
	var runs []Run
	var earliest time.Time
	for _, cell := range l.Cells {
		runs = append(runs, agentBefore[cell.Count]...)
		run := Run{Code: cell.Code, Count: cell.Count, Status: cell.Status, FailedLine: max(cell.FailedLine, traceback.FailedLine(cell.Traceback))}
		if seen, found := observed[cell.Count]; found {
			if !seen.Partial {
				earliest, run.Latest = seen.Started.Add(-fileClockLag), seen.Started
			}
			if seen.Error != nil && run.Status != capture.StatusRunning {
				run.Status, run.FailedLine = capture.StatusError, max(run.FailedLine, traceback.FailedLine(seen.Error.Traceback))
			} else if run.Status == "" && seen.Status == capture.StatusOK {
				run.Status = capture.StatusOK
			}
		} else if earliest.IsZero() && run.Status != capture.StatusRunning {
			run.Latest = attached
		}
		run.Earliest = earliest
		runs = append(runs, run)
	}
	var next time.Time
	for i := range slices.Backward(runs) {
		if run := &runs[i]; run.Latest.IsZero() || !next.IsZero() && next.Before(run.Latest) {
			run.Latest = next
		}
		next = runs[i].Latest
	}
	return append(runs, agentBefore[0]...)
}

// sort returns the user's observed runs by count, and the agent's by the count of the cell that came next, or 0.
func (l ledger) sort(captured []capture.Run) (observed map[int]capture.Run, agentBefore map[int][]Run) {
	observed, agentBefore = map[int]capture.Run{}, map[int][]Run{}
	starts := map[int]string{}
	for _, cell := range l.Cells {
		starts[cell.Count] = startOf(cell.Code)
	}
	for _, run := range captured {
		start, known := starts[run.Count]
		switch {
		case run.BeforeRestart || run.Recovered:
		case run.By == capture.ByAgent && run.Count == 0:
			agentBefore[0] = append(agentBefore[0], agentRun(run))
		case known && start == startOf(run.Code): // a request that keeps no history borrows a cell's count
			observed[run.Count] = run
			agentBefore[run.Count], agentBefore[0] = append(agentBefore[run.Count], agentBefore[0]...), nil
		}
	}
	return observed, agentBefore
}

// startOf returns as much of a cell as capture is sure to keep, without white space.
func startOf(code string) string {
	const kept = 100
	line, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(code, "\r", "\n")), "\n")
	return termtext.Line(line[:min(len(line), 8*kept)], kept)
}

func agentRun(run capture.Run) Run {
	converted := Run{Code: run.Code, Status: run.Status, ByAgent: true, Earliest: run.Started, Latest: run.Started}
	converted.Code, converted.Scratch = strings.CutPrefix(run.Code, wire.ScratchMark)
	if run.Error != nil {
		converted.FailedLine = traceback.FailedLine(run.Error.Traceback)
	}
	return converted
}
