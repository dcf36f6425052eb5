package capture

import (
	"strings"
)

const tooLargeNote = "[a message of over 64 MiB from the kernel was dropped here: show less at a time]"

// NoteTooLarge marks the place in the output where a message was skipped for its size.
// Pass it as [kernelproto.Options.OnTooLarge].
func (h *History) NoteTooLarge() { h.update((*state).noteTooLarge) }

// noteTooLarge goes by what is running, since an unread message names no run.
func (s *state) noteTooLarge() bool {
	r := s.findRun(func(r *run) bool { return r.Status == StatusRunning })
	if r == nil {
		r = s.findRun(func(r *run) bool { return !r.Recovered })
	}
	// A reader may learn of one drop both from a recording and live.
	if r == nil || strings.HasSuffix(r.Text.String(), tooLargeNote+"\n") {
		return false
	}
	r.Text.show("", "", outputText(tooLargeNote))
	s.measure(r)
	return true
}
