package evidence

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/notebook"
)

// replayCode stands in a check's detail where an issue has its rule's code.
const replayCode = "replay"

// Replay is what came of running the captured notebook in a new kernel.
type Replay struct {
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"` // how it was run, and which cells decided; no output

	// Of one that was read from a record.
	EvidenceID string `json:"-"`
	At         string `json:"-"`
}

// asIssue lets the verdict be stored as REP v1's other checks are.
func (r *Replay) asIssue() notebook.Issue {
	severity := notebook.SeverityInfo
	switch r.Verdict {
	case "differs":
		severity = notebook.SeverityWarning
	case "fails":
		severity = notebook.SeverityError
	}
	return notebook.Issue{Code: replayCode, Severity: severity, Detail: r.Verdict + ": " + r.Detail}
}

// replayIn returns the verdict that ends a record's checks, or nil.
func replayIn(checks []check) *Replay {
	if len(checks) == 0 {
		return nil
	}
	text, found := strings.CutPrefix(checks[len(checks)-1].Detail, replayCode+": ")
	if !found {
		return nil
	}
	verdict, detail, _ := strings.Cut(text, ": ")
	return &Replay{Verdict: verdict, Detail: detail}
}

// LastReplay returns the latest stored replay of the same notebook with the same environment files, or nil.
func (s *Store) LastReplay(capture Capture) (last *Replay) {
	root, err := s.open()
	if err != nil {
		return nil
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), recordName("ev-*"))
	for _, name := range names {
		data, err := readRecordFile(root.FS(), name)
		if err != nil || !bytes.Contains(data, []byte(capture.Notebook.SHA256)) {
			continue
		}
		found, err := decodeRecord(data)
		if err == nil && found.replay != nil && found.notebook.Path == capture.Notebook.Path && found.notebook.SHA256 == capture.Notebook.SHA256 &&
			slices.Equal(found.environment, capture.Environment) && (last == nil || found.capturedAt > last.At) {
			last = found.replay
		}
	}
	return last
}
