package capture

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// These keep the output on either side of a gap from reading as one piece.
const (
	disconnectNote = "[listening was interrupted: output may be missing here]"
	gapNote        = "[messages from the kernel were lost: output may be missing here]"
	tooLargeNote   = "[a message of over 64 MiB from the kernel was dropped here: show less at a time]"
)

// NoteTooLarge marks the place in the output where a message was skipped for its size.
// Pass it as [kernelproto.Options.OnTooLarge].
func (h *History) NoteTooLarge() { h.update((*state).noteTooLarge) }

// NoteGap marks the place where messages were lost. An unfinished run may have ended in the gap,
// so its status is unknown until it is heard from again. Pass it as [kernelproto.Options.OnGap].
func (h *History) NoteGap() { h.update((*state).noteGap) }

// noteTooLarge goes by what is running, since an unread message names no run.
func (s *state) noteTooLarge() bool {
	r := s.findRun(func(r *run) bool { return r.Status == StatusRunning })
	if r == nil {
		r = s.findRun(func(r *run) bool { return !r.Recovered })
	}
	if r != nil {
		s.markGap(r, tooLargeNote)
	}
	return r != nil
}

func (s *state) noteGap() bool {
	for _, r := range s.currentRuns() {
		if r.Status == StatusRunning {
			s.markGap(r, gapNote)
			r.finish()
		}
	}
	// One that has shown no code yet may have shown it in the gap.
	s.Life.Quiet = slices.DeleteFunc(s.Life.Quiet, func(q request) bool { return !q.Done })
	s.loseTrack()
	s.Life.InGap = true
	return true
}

// loseTrack forgets what only an unbroken stream of messages can tell.
func (s *state) loseTrack() {
	s.Life.Settled, s.Life.Captures = false, nil
	for _, w := range s.Life.Models {
		w.Stale = true
	}
}

func (s *state) markGap(r *run, note string) {
	r.Incomplete = true
	// A reader may learn of one gap both from a recording and live.
	if !strings.HasSuffix(r.Text.String(), note+"\n") {
		r.Text.show("", "", outputText(note))
		s.measure(r)
	}
}

// resume takes a message from a run as a sign that it has outlived a gap.
func (s *state) resume(r *run) {
	if s.Life.Settled || r.Idle {
		return
	}
	switch r.Status {
	case StatusLost:
		s.markGap(r, disconnectNote)
		r.Status = StatusRunning
	case StatusUnknown:
		r.Status = StatusRunning
	}
}

// endOvertaken ends runs whose idle went missing: a shell runs one request at a time.
func (s *state) endOvertaken(next *kernelproto.Message) {
	shell := keyOf(next.Parent.Subshell)
	s.Life.Settled = s.Life.Settled || shell == ""
	s.Life.InGap = s.Life.InGap && shell != ""
	for _, r := range s.currentRuns() {
		if r.Status != StatusRunning && r.Status != StatusUnknown || r.Idle || r.Shell != shell {
			continue
		}
		// Output with no start may be a thread's, whose cell ended before we listened.
		if !r.Partial || r.Count != 0 || r.Incomplete {
			s.markGap(r, gapNote)
			r.Idle = true
		}
		r.finish()
	}
}
