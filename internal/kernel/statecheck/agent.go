package statecheck

import (
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
)

// keptRun is a run of an agent's, through any process, as the probe has kept it.
type keptRun struct {
	Code       string `json:"code"`
	After      int    `json:"after"` // the count of the cell before it
	Status     string `json:"status"`
	FailedLine int    `json:"failedLine"`
}

// withoutKept drops the captured runs that the probe has too, and has whole.
func (l ledger) withoutKept(captured []capture.Run) []capture.Run {
	kept := map[string]int{}
	for _, run := range l.AgentRuns {
		kept[startOf(run.Code)]++
	}
	captured = slices.Clone(captured)
	for i, run := range slices.Backward(captured) {
		if start := startOf(run.Code); run.By == capture.ByAgent && kept[start] > 0 {
			kept[start]--
			captured = slices.Delete(captured, i, i+1)
		}
	}
	return captured
}

// placeKept files the kept runs under the count of the cell that came next, or 0.
func (l ledger) placeKept(agentBefore map[int][]Run) {
	for _, run := range l.AgentRuns {
		next := 0
		if len(l.Cells) > 0 && run.After < l.Cells[len(l.Cells)-1].Count {
			next = max(run.After+1, l.Cells[0].Count)
		}
		code, scratch := strings.CutPrefix(run.Code, wire.ScratchMark)
		agentBefore[next] = append(agentBefore[next], Run{Code: code, Scratch: scratch, Status: run.Status, FailedLine: run.FailedLine, ByAgent: true})
	}
}

// unplaced returns the code that the call log has since the kernel started, and the known runs lack.
func unplaced(logged []calllog.Entry, known []Run, started time.Time) (codes []string) {
	spare := map[string]int{}
	for _, run := range known {
		if run.ByAgent {
			spare[subject(run.Code)]++
		}
	}
	for _, call := range slices.Backward(logged) {
		mayHaveRun := (call.Decision == "allowed" || call.Decision == "approved") && (call.Error == "" || call.Error == string(fault.Timeout))
		if call.Tool != "execute_code" || !mayHaveRun || call.Time.Before(started) {
			continue
		}
		if spare[subject(call.Code)]--; spare[subject(call.Code)] < 0 && call.Arguments["scratch"] != "true" {
			codes = append(codes, call.Code)
		}
	}
	slices.Reverse(codes)
	return codes
}

// subject returns the start of code, up to where the log may have redacted it.
func subject(code string) string {
	start := startOf(code)
	return start[:strings.IndexAny(start+"'", `'"=[`)]
}
