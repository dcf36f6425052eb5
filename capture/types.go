package capture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/base/limits"
)

// The values of Run.By.
const (
	ByPerson = "person"
	ByAgent  = "agent" // its own code, or a cell that it had run
)

// The values of Run.Status.
const (
	StatusRunning = "running"
	StatusOK      = "ok"
	StatusError   = "error"
	StatusLost    = "lost"    // the kernel restarted or went out of reach before the run ended
	StatusUnknown = "unknown" // the messages that would tell were lost, or the kernel does not remember
)

// Run is one execution of code. Its text is valid UTF-8 without terminal escapes.
type Run struct {
	ID string // opaque, and unique within a History
	// Seq numbers runs from 1 as the History learns of them, so a recovered run
	// has a higher one than the observed runs that come after it.
	Seq    uint64
	Count  int    // the n of In[n]; 0 when unknown, and for an agent's code that is no cell
	Code   string // empty when unknown
	By     string // ByPerson or ByAgent
	Status string // one of the Status constants
	// Started is zero for a recovered run, and the time of the first output seen for a partial one.
	Started  time.Time
	Duration time.Duration // 0 while running, and when the start or the end was not seen
	Output   string        // stdout, stderr and displayed text, in order
	Result   string        // the value of the last expression
	Error    *Error
	ImageIDs []string // those still kept

	BeforeRestart bool
	Recovered     bool // it comes from the kernel's own history, which has no images
	Partial       bool // its start was not seen, so early output may be missing
	Background    bool // not a cell, but output of widget callbacks or threads that belongs to none
	Incomplete    bool // messages were lost while it ran; a line in Output says where
	Subshell      bool // it ran beside the main shell, where no interrupt reaches it
}

// Error is the exception that ended a run.
type Error struct {
	Name      string // such as ValueError
	Value     string // its message
	Traceback string
}

// Image is one display, in every image format that it came in.
type Image struct {
	ID string // opaque, and unique within a History
	// Seq numbers images from 1, and is renewed when an update replaces the picture.
	Seq           uint64
	RunID         string
	Count         int    // of the run; 0 when unknown
	Code          string // the first line of the run's code
	Chart         string // one line on a Plotly, Vega-Lite or Vega chart; else empty
	Formats       []Format
	BeforeRestart bool
}

// Format is one encoding of an Image.
type Format struct {
	// MIME is the type that the kernel claimed; the bytes may be anything.
	// A chart that came inside HTML has the type of its specification.
	MIME    string
	encoded rawJSON
}

// Bytes decodes the image file, or gives a chart's JSON. Each call decodes it anew.
func (f Format) Bytes() ([]byte, error) {
	if isChart(f.MIME) {
		return bytes.Clone(f.encoded), nil
	}
	text := f.encoded.text(limits.OneImageBytes)
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the data is empty")
	}
	if f.MIME == mimeSVG && strings.Contains(text, "<") {
		return []byte(text), nil
	}
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ",")
	}
	if strings.ContainsAny(text, " \t") {
		text = strings.Join(strings.Fields(text), "")
	}
	text = strings.TrimRightFunc(text, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("the data is not base64: %w", err)
	}
	return data, nil
}

// Summary is the state of a History in a few numbers.
type Summary struct {
	RunSeq        uint64    // the highest given so far
	ImageSeq      uint64    // the highest given so far
	DroppedRuns   int       // to stay within the limits; replaced images do not count
	DroppedImages int       // to stay within the limits; replaced images do not count
	LastPersonRun time.Time // zero if the user has run no cell
}
