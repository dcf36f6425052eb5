package capture

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	executeRequest = "execute_request"
	// maxCodeRead bounds the work on a cell's source, most of which is cut anyway.
	maxCodeRead = 16 << 20
)

// add reports whether the message may have changed what readers see.
// Whatever it reads must also pass journal.RecordOf, or recordings will lack it.
func (s *state) add(m *kernelproto.Message) bool {
	content := rawJSON(bytes.TrimSpace(m.Content))
	switch m.Header.Type {
	case "status":
		return s.status(m, content.get("execution_state").text(nameBytes))
	case "execute_input":
		return s.start(m, content)
	case "comm_msg":
		changed := s.trackModels(m, content)
		return s.trackWidget(m, content) || changed
	case "comm_open", "comm_close":
		return s.trackModels(m, content)
	case "stream":
		return s.stream(m, content)
	case "error":
		return s.fail(m, content)
	case "display_data", "execute_result", "update_display_data":
		return s.display(m, content)
	case "clear_output":
		return s.clearOutput(m, string(content.get("wait")) == "true")
	}
	return false
}

func timeOf(m *kernelproto.Message) time.Time {
	if m.Header.Date.IsZero() {
		return m.Received
	}
	return m.Header.Date
}

func ours(m *kernelproto.Message) bool { return m.Parent.Username == kernelproto.Username }

func (s *state) runOfRequest(m *kernelproto.Message) *run {
	id := keyOf(m.Parent.ID)
	if id == "" {
		return nil
	}
	return s.findRun(func(r *run) bool { return r.Request == id })
}

func (s *state) quietRequest(m *kernelproto.Message) *request {
	id := keyOf(m.Parent.ID)
	if i := slices.IndexFunc(s.Life.Quiet, func(q request) bool { return q.ID == id }); i >= 0 {
		return &s.Life.Quiet[i]
	}
	return nil
}

func (s *state) status(m *kernelproto.Message, status string) bool {
	if status == "idle" {
		s.releaseWidgets(keyOf(m.Parent.ID))
	}
	if m.Parent.Type != executeRequest {
		return false
	}
	r, quiet := s.runOfRequest(m), s.quietRequest(m)
	if status == "busy" && r == nil && quiet == nil {
		s.Life.Quiet = appendBounded(s.Life.Quiet, request{ID: keyOf(m.Parent.ID)})
	}
	if status != "idle" {
		return false
	}
	if r == nil && quiet != nil {
		quiet.Done = true
		return false
	}
	if r == nil && !ours(m) {
		r, s.Life.Settled = s.adoptRecovered(m), true
	}
	if r == nil || r.Idle {
		return false
	}
	if r.Status == StatusLost {
		s.markGap(r, disconnectNote)
	}
	r.Idle, s.Life.Settled = true, true
	r.finish()
	if !r.Partial && !r.Recovered {
		r.Duration = max(timeOf(m).Sub(r.Started), 0)
	}
	return true
}

func (s *state) start(m *kernelproto.Message, content rawJSON) bool {
	whole := content.get("code").text(maxCodeRead)
	code := codeField(whole)
	if strings.TrimSpace(code) == "" || s.runOfRequest(m) != nil {
		return false
	}
	r := newRun(m)
	if r.By == ByPerson && vscode.IsOwnCode(whole) {
		if s.quietRequest(m) == nil {
			s.Life.Quiet = appendBounded(s.Life.Quiet, request{ID: r.Request})
		}
		return false
	}
	r.Code = code
	s.Life.Quiet = slices.DeleteFunc(s.Life.Quiet, func(q request) bool { return q.ID == r.Request })
	s.endOvertaken(m)
	if !ours(m) {
		// The agent's own code takes no number: the one that a kernel announces for it is the next cell's.
		r.Count, s.LastPersonRun = content.get("execution_count").count(), r.Started
		// The kernel's history can reach us ahead of this message.
		if twin := s.findRun(func(o *run) bool { return o.Recovered && o.Count == r.Count }); twin != nil && sameCode(twin.Code, code) {
			s.removeRun(twin)
		}
	}
	s.insertRun(len(s.Runs), cmp.Or(m.Parent.ID, m.Header.ID), r)
	return true
}

func newRun(m *kernelproto.Message) *run {
	r := &run{
		storedRun: storedRun{By: ByPerson, Status: StatusRunning, Started: timeOf(m)},
		Request:   keyOf(m.Parent.ID), Shell: keyOf(m.Parent.Subshell), Requested: m.Parent.Date,
	}
	if ours(m) || m.Parent.Username == wire.CellUsername {
		r.By = ByAgent
	}
	return r
}

// hidden reports whether a message is the output of a probe, or of a silent or empty request.
func (s *state) hidden(m *kernelproto.Message) bool {
	if m.Parent.Type != executeRequest {
		return ours(m) && m.Parent.Type == "debug_request"
	}
	if s.runOfRequest(m) != nil {
		return false
	}
	// What comes once such a request is over is from the user's threads, whose output it took over.
	if quiet := s.quietRequest(m); quiet != nil {
		return !quiet.Done
	}
	return ours(m)
}

// runFor returns the run that a message's output belongs to, and makes one if need be.
func (s *state) runFor(m *kernelproto.Message) *run {
	if r := s.runOfRequest(m); r != nil {
		s.resume(r)
		return r
	}
	if m.Parent.Type != executeRequest || m.Parent.ID == "" || s.quietRequest(m) != nil {
		return s.backgroundRun(m)
	}
	if r := s.adoptRecovered(m); r != nil {
		return r
	}
	r := newRun(m)
	r.Partial, r.Incomplete = true, s.Life.InGap
	if s.Life.Settled {
		r.finish()
	}
	return s.insertRun(len(s.Runs), m.Parent.ID, r)
}

// backgroundRun gathers all stray output between two cells, so that a slider cannot push cells out.
func (s *state) backgroundRun(m *kernelproto.Message) *run {
	if runs := s.currentRuns(); len(runs) > 0 && runs[len(runs)-1].Background {
		return runs[len(runs)-1]
	}
	r := &run{storedRun: storedRun{By: ByPerson, Status: StatusOK, Started: timeOf(m), Background: true}}
	return s.insertRun(len(s.Runs), m.Header.ID, r)
}

func (s *state) stream(m *kernelproto.Message, content rawJSON) bool {
	text := content.get("text")
	if len(text) <= len(`""`) || s.hidden(m) || isCommWarning(m, text) {
		return false
	}
	at, stderr := s.open(m), content.get("name").text(nameBytes) == "stderr"
	s.write(at, func(o *output) { o.stream(at.widget, stderr, text) })
	return true
}

// commWarning matches what a kernel logs when a page addresses widgets that a restart took away. No notebook shows it.
var commWarning = regexp.MustCompile(`^(\s*(\[\w+\] \w+ \| |WARNING:\w+:)?No such comm( target registered)?: \S+)+\s*$`)

func isCommWarning(m *kernelproto.Message, text rawJSON) bool {
	return m.Parent.Type != executeRequest && bytes.Contains(text, []byte("No such comm")) && commWarning.MatchString(text.text(len(text)))
}

func (s *state) fail(m *kernelproto.Message, content rawJSON) bool {
	if s.hidden(m) {
		return false
	}
	traceback := newField()
	if lines := content.get("traceback"); lines.is('[') {
		for line := range lines.items() {
			traceback.EndLine()
			line.resolve(&traceback)
		}
	} else {
		lines.resolve(&traceback)
	}
	failure := &storedError{Name: errorName(content.get("ename").field()), Value: content.get("evalue").field(), Traceback: traceback.String()}

	at := s.open(m)
	r := at.run
	if at.widget != "" || r.Background || r.Idle {
		// A callback or a thread failed, not the cell.
		s.write(at, func(o *output) {
			o.show(at.widget, "", outputText(cmp.Or(failure.Traceback, failure.Name+": "+failure.Value)))
		})
	} else {
		r.Error = failure
		if r.Status == StatusOK || r.Status == StatusUnknown {
			r.finish()
		}
	}
	s.measure(r)
	return true
}

// errorName takes the name out of xeus-python's <class 'KeyError'>.
func errorName(sent string) string {
	if class, wrapped := strings.CutPrefix(sent, "<class '"); wrapped {
		return strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "'>")
	}
	return sent
}
