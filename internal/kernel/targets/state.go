package targets

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/hiddenstate"
	"github.com/kerneltap/kerneltap/internal/base/probecall"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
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
	Complete  bool              `json:"complete"`
	Variables map[string]string `json:"variables"`
	Supplied  []string          `json:"supplied"`
	TooMany   bool              `json:"tooMany"`
}

// KernelState returns the runs of the kernel's present life and its names, none of it redacted. The
// cells are from the kernel's own history, which is whole. The timeline adds times and the agent's runs.
func (t *Target) KernelState(ctx context.Context) (hiddenstate.Kernel, error) {
	var told ledger
	if err := probecall.Ask(ctx, t.Inspector, "ledger", struct{}{}, &told); err != nil {
		return hiddenstate.Kernel{}, err
	}
	t.NoteAnswer(told.Answer)
	if told.TooMany {
		return hiddenstate.Kernel{}, fault.New(fault.TooLarge, "The kernel has too many variables to compare. Keep generated values in a dict instead.")
	}
	state := hiddenstate.Kernel{Runs: told.merge(t.History.Runs(), t.Attached), Complete: told.Complete, Variables: told.Variables, Supplied: told.Supplied}
	if started := t.Kernel().Started; !started.IsZero() {
		state.Started = started.Add(-processClockError)
	}
	return state, nil
}

func (l ledger) merge(timeline []capture.Run, attached time.Time) []hiddenstate.Run {
	observed, agentBefore := l.sort(timeline)
	var runs []hiddenstate.Run
	var earliest time.Time
	for _, cell := range l.Cells {
		runs = append(runs, agentBefore[cell.Count]...)
		run := hiddenstate.Run{Code: cell.Code, Count: cell.Count, Status: cell.Status, FailedLine: max(cell.FailedLine, failedLine(cell.Traceback))}
		if seen, found := observed[cell.Count]; found {
			if !seen.Partial {
				earliest, run.Latest = seen.Started.Add(-fileClockLag), seen.Started
			}
			if seen.Error != nil && run.Status != capture.StatusRunning {
				run.Status, run.FailedLine = capture.StatusError, max(run.FailedLine, failedLine(seen.Error.Traceback))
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
func (l ledger) sort(timeline []capture.Run) (observed map[int]capture.Run, agentBefore map[int][]hiddenstate.Run) {
	observed, agentBefore = map[int]capture.Run{}, map[int][]hiddenstate.Run{}
	starts := map[int]string{}
	for _, cell := range l.Cells {
		starts[cell.Count] = startOf(cell.Code)
	}
	for _, run := range timeline {
		start, known := starts[run.Count]
		switch {
		case run.BeforeRestart || run.Recovered:
		case run.By == capture.ByAgent:
			agentBefore[0] = append(agentBefore[0], agentRun(run))
		case known && start == startOf(run.Code): // a request that keeps no history borrows a cell's count
			observed[run.Count] = run
			agentBefore[run.Count], agentBefore[0] = append(agentBefore[run.Count], agentBefore[0]...), nil
		}
	}
	return observed, agentBefore
}

// startOf returns as much of a cell as the timeline is sure to keep, without white space.
func startOf(code string) string {
	const kept = 100
	line, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(code, "\r", "\n")), "\n")
	return termtext.Line(line[:min(len(line), 8*kept)], kept)
}

func agentRun(run capture.Run) hiddenstate.Run {
	converted := hiddenstate.Run{Code: run.Code, Status: run.Status, ByAgent: true, Earliest: run.Started, Latest: run.Started}
	if run.Error != nil {
		converted.FailedLine = failedLine(run.Error.Traceback)
	}
	return converted
}

// A frame inside a function goes on with ", in NAME".
var cellFrame = regexp.MustCompile(`(?m)^ *Cell (?:In ?\[\d+\]|<agent>), line (\d+)$`)

// failedLine returns the line of the cell's own frame in the last of a chain of tracebacks, or 0.
func failedLine(traceback string) int {
	frames := cellFrame.FindAllStringSubmatch(termtext.Clean(traceback), -1)
	if len(frames) == 0 {
		return 0
	}
	if strings.HasPrefix(frames[len(frames)-1][0], " ") && len(frames) == 1 {
		return 1 // the indented form is that of a cell that does not parse, so none of it ran
	}
	for _, frame := range slices.Backward(frames) {
		if !strings.HasPrefix(frame[0], " ") {
			line, _ := strconv.Atoi(frame[1])
			return line
		}
	}
	return 0
}
