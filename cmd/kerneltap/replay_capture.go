package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

// beginCapture hashes the environment files before the cells can change them. Its result stores the verdict.
func (r *replayer) beginCapture(file *nbfile.File) func(*replay.Result) error {
	if !r.capture {
		return func(*replay.Result) error { return nil }
	}
	capture := saved.CaptureOf(file)
	return func(result *replay.Result) error {
		capture.CapturedAt = evidence.Timestamp(time.Now())
		capture.Replay = &evidence.Replay{Verdict: string(result.Verdict), Detail: r.replayDetail(*result)}
		stored, err := saved.Store(r.config, capture, file.Data)
		if err != nil {
			return fault.New(fault.Of(err, fault.StoreError).Code, "The verdict is %q, but it was not stored. %v", result.Verdict, err)
		}
		result.EvidenceID = stored.EvidenceID
		result.Notes = append(result.Notes, fmt.Sprintf("Stored as %s in %s.", stored.EvidenceID, stored.RecordPath))
		result.Notes = append(result.Notes, capture.Warnings...)
		return nil
	}
}

// replayDetail holds no output and no address, since a record may be shared.
func (r *replayer) replayDetail(result replay.Result) string {
	how := "in the installed environment"
	if r.freshEnv {
		how = "in a fresh environment"
	} else if r.server != "" {
		how = "on a server"
	}
	if r.kernelName != "" {
		how += ", with the kernel " + termtext.Line(r.kernelName, 60)
	}
	if r.options.Twice {
		how = "twice, " + how
	}
	detail := fmt.Sprintf("Replayed %s: %s.", how, result.Counts())
	var cells []string
	problems := result.Problems()
	for i, c := range problems {
		if i < 5 || i == len(problems)-1 { // a failure is the last
			cells = append(cells, fmt.Sprintf("%d (%s)", c.Cell, c.Status))
		} else if i == 5 {
			cells = append(cells, "...")
		}
	}
	if len(cells) > 0 {
		detail += " See cell " + strings.Join(cells, ", ") + "."
	}
	return detail
}
