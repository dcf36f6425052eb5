package evidence

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/notebook"
)

const (
	hashPrefix     = "sha256:"
	idDigits       = 12
	maxRecordBytes = 16 << 20
	// The limits of the REP v1 schema.
	maxDetail = 4000
	maxChecks = 200
	maxPath   = 1024
)

// record is the part of REP v1 that a capture uses.
type record struct {
	SchemaVersion int        `json:"schemaVersion"`
	RecordID      string     `json:"recordId"`
	CreatedAt     string     `json:"createdAt"`
	Generator     generator  `json:"generator"`
	Snapshots     []snapshot `json:"snapshots"`
	Evidence      []item     `json:"evidence"`
	Claims        []struct{} `json:"claims"`
	Artifacts     []artifact `json:"artifacts"`
}

type generator struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type sourceRef struct {
	Kind        string `json:"kind"`
	ID          string `json:"id"`
	RetrievedAt string `json:"retrievedAt"`
}

type snapshot struct {
	SnapshotID string    `json:"snapshotId"`
	MediaType  string    `json:"mediaType"`
	Bytes      int64     `json:"bytes"`
	Path       string    `json:"path"`
	CapturedAt string    `json:"capturedAt"`
	SourceRef  sourceRef `json:"sourceRef"`
	Encoding   string    `json:"encoding"`
}

type item struct {
	EvidenceID  string     `json:"evidenceId"`
	SourceRef   sourceRef  `json:"sourceRef"`
	SnapshotIDs []string   `json:"snapshotIds"`
	Anchors     []anchor   `json:"anchors"`
	Provenance  provenance `json:"provenance"`
	Checks      []check    `json:"checks"`
}

type anchor struct {
	SnapshotID string `json:"snapshotId"`
	Kind       string `json:"kind"`
	Value      string `json:"value"`
}

type provenance struct {
	Plugin      string `json:"plugin"`
	Version     string `json:"version"`
	Method      string `json:"method"`
	RetrievedAt string `json:"retrievedAt"`
	InputHash   string `json:"inputHash"`
}

type check struct {
	CheckID  string `json:"checkId"`
	Check    string `json:"check"`
	Status   string `json:"status"`
	Severity string `json:"severity"`
	Detail   string `json:"detail"`
}

type artifact struct {
	ArtifactID      string   `json:"artifactId"`
	Kind            string   `json:"kind"`
	Hash            string   `json:"hash"`
	Path            string   `json:"path"`
	Bytes           int64    `json:"bytes"`
	RelatedEvidence []string `json:"relatedEvidence"`
}

// deriveID hashes the canonical JSON (RFC 8785) of [[parts...]]. For strings and lists, that is
// what this encoder writes. All parts are valid UTF-8, so it cannot fail.
func deriveID(prefix string, parts ...any) string {
	canonical, _ := json.Marshal([][]any{parts})
	return prefix + "-" + digest(canonical)[:idDigits]
}

// evidenceIDs returns the id of a notebook's evidence, and the one to use when a record with
// other environment files has taken that.
func evidenceIDs(capture Capture) []string {
	path, sum := capture.Notebook.Path, capture.Notebook.SHA256
	hashes := [][]string{}
	for _, file := range capture.Environment {
		hashes = append(hashes, []string{file.Path, hashPrefix + file.SHA256})
	}
	return []string{
		deriveID("ev", "notebook-capture", path, hashPrefix+sum),
		deriveID("ev", "notebook-capture", path, hashPrefix+sum, hashes),
	}
}

func isEvidenceID(text string) bool {
	digits, ok := strings.CutPrefix(text, "ev-")
	return ok && len(digits) == idDigits && isHex(digits)
}

func newRecord(id string, capture Capture, data []byte) *record {
	file, at := capture.Notebook, capture.CapturedAt
	snapshotID := hashPrefix + file.SHA256
	source := sourceRef{"file", file.Path, at}
	encoding := "utf-8"
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		encoding = "binary"
	}
	newArtifact := func(kind string, file File) artifact {
		return artifact{deriveID("art", kind, file.Path), kind, hashPrefix + file.SHA256, file.Path, file.Bytes, []string{id}}
	}
	artifacts := []artifact{newArtifact("notebook", File{file.Path, file.Bytes, file.SHA256})}
	for _, declaration := range capture.Environment {
		artifacts = append(artifacts, newArtifact("env", declaration))
	}
	method := "static analysis of the saved notebook; no cell was run"
	if capture.Replay != nil {
		method = "static analysis of the saved notebook, and " + replayID(id, capture) + " in a new kernel"
	}
	return &record{
		SchemaVersion: formats.Evidence.Version,
		RecordID:      "rec" + strings.TrimPrefix(id, "ev"),
		CreatedAt:     at,
		Generator:     generator{"kerneltap", version.String()},
		Snapshots:     []snapshot{{snapshotID, "application/json", file.Bytes, "objects/" + file.SHA256, at, source, encoding}},
		Evidence: []item{{
			EvidenceID:  id,
			SourceRef:   source,
			SnapshotIDs: []string{snapshotID},
			Anchors:     []anchor{{snapshotID, "record", "field:sha256"}},
			Provenance:  provenance{"kerneltap", version.String(), method, at, file.SHA256},
			Checks:      newChecks(capture.Analysis.Issues, capture.Replay),
		}},
		Artifacts: artifacts,
	}
}

var checkStatus = map[notebook.Severity]string{
	notebook.SeverityInfo: "pass", notebook.SeverityWarning: "warn", notebook.SeverityError: "fail",
}

func newChecks(issues []notebook.Issue, replay *Replay) []check {
	if replay != nil {
		issues = slices.Concat(issues[:min(len(issues), maxChecks-1)], []notebook.Issue{replay.asIssue()})
	}
	var checks []check
	for i, issue := range issues[:min(len(issues), maxChecks)] {
		detail := termtext.Line(secrets.Redact(issue.Code+": "+issue.Detail), maxDetail)
		checks = append(checks, check{fmt.Sprintf("chk-nb-%d", i+1), "other", checkStatus[issue.Severity], string(issue.Severity), detail})
	}
	return checks
}

func (r *record) encode() ([]byte, error) {
	data, err := json.Marshal(r, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

func readRecordFile(files fs.FS, name string) ([]byte, error) {
	var data bytes.Buffer
	_, err := copyFile(&data, files, name, maxRecordBytes)
	return data.Bytes(), err
}

// contents is what a sound record says.
type contents struct {
	id, capturedAt string
	notebook       File
	environment    []File
	replay         *Replay
}

func (c contents) capture() Capture {
	return Capture{
		Notebook:    NotebookFile{Path: c.notebook.Path, Bytes: c.notebook.Bytes, SHA256: c.notebook.SHA256},
		Environment: c.environment,
		CapturedAt:  c.capturedAt,
		Replay:      c.replay,
	}
}

// decodeRecord checks that a record is one that a capture would write: it builds the record again
// from the paths and hashes, and compares. The error says what is wrong with it.
func decodeRecord(data []byte) (contents, error) {
	var r record
	if err := json.Unmarshal(data, &r, json.RejectUnknownMembers(true)); err != nil {
		return contents{}, fmt.Errorf("it is not the JSON of a notebook capture (%w)", err)
	}
	if r.SchemaVersion != 1 || len(r.Snapshots) != 1 || len(r.Evidence) != 1 || len(r.Artifacts) == 0 || len(r.Claims) > 0 {
		return contents{}, fmt.Errorf("it is not a REP v1 record of one notebook")
	}
	var files []File
	for _, a := range r.Artifacts {
		sum := strings.TrimPrefix(a.Hash, hashPrefix)
		if !isDigest(sum) {
			return contents{}, fmt.Errorf("the hash of %q is not a SHA-256", a.Path)
		}
		files = append(files, File{a.Path, a.Bytes, sum})
	}
	c := contents{r.Evidence[0].EvidenceID, r.CreatedAt, files[0], files[1:], replayIn(r.Evidence[0].Checks)}
	if c.replay != nil {
		c.replay.EvidenceID, c.replay.At = c.id, c.capturedAt
	}
	if _, err := time.Parse(time.RFC3339, c.capturedAt); err != nil {
		return contents{}, fmt.Errorf("its time %q is not in RFC 3339 form", c.capturedAt)
	}
	if !slices.Contains(evidenceIDs(c.capture()), c.id) {
		return contents{}, fmt.Errorf("its id does not follow from its paths and hashes")
	}
	if c.replay != nil && !strings.Contains(r.Evidence[0].Provenance.Method, replayID(c.id, c.capture())) {
		return contents{}, fmt.Errorf("its verdict is not the one that its replay gave")
	}
	if !r.agreesWith(c) {
		return contents{}, fmt.Errorf("its ids, references, paths and hashes do not agree with each other")
	}
	return c, nil
}

func (r *record) agreesWith(c contents) bool {
	found := r.Evidence[0]
	want := newRecord(c.id, c.capture(), nil)
	// These depend on the version that wrote the record, or on the notebook's content.
	want.Generator = r.Generator
	want.Snapshots[0].Encoding = r.Snapshots[0].Encoding
	item := &want.Evidence[0]
	item.Provenance.Version, item.Provenance.Method = found.Provenance.Version, found.Provenance.Method
	item.Checks = nil
	for i, c := range found.Checks {
		item.Checks = append(item.Checks, check{fmt.Sprintf("chk-nb-%d", i+1), "other", checkStatus[notebook.Severity(c.Severity)], c.Severity, c.Detail})
	}
	wanted, _ := want.encode()
	got, _ := r.encode()
	return bytes.Equal(wanted, got)
}
