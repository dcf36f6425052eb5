package evidence

import (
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

// replayID names a replay's file, and stands in its method, so that an altered verdict shows.
// The evidence id cannot do that: release 0.1.0 derives it from the files alone.
func replayID(evidenceID string, capture Capture) string {
	return deriveID(replayCode, evidenceID, capture.CapturedAt, newChecks(nil, capture.Replay)[0].Detail)
}

// LastReplay returns the latest stored replay of the same notebook with the same environment files, or nil.
func (s *Store) LastReplay(capture Capture) *Replay {
	last, _ := s.replays(capture)
	return last
}

// replays also returns the records that cannot be believed.
func (s *Store) replays(capture Capture) (last *Replay, damaged []string) {
	root, err := s.open()
	if err != nil {
		return nil, nil
	}
	defer root.Close()
	for _, id := range evidenceIDs(capture) {
		names, _ := fs.Glob(root.FS(), recordName(id+"."+replayCode+"-*"))
		for _, name := range names {
			data, _ := readRecordFile(root.FS(), name) // what cannot be read does not decode
			switch found, err := decodeRecord(data); {
			case err != nil || found.replay == nil || found.id != id:
				damaged = append(damaged, s.shown(name))
			case slices.Equal(found.environment, capture.Environment) && (last == nil || found.capturedAt > last.At):
				last = found.replay
			}
		}
	}
	return last, damaged
}
