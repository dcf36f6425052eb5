package capture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// What a History keeps. Past a limit on the whole, the oldest runs or images are dropped and counted.
const (
	MaxRuns      = 500     // runs kept
	MaxTextBytes = 4 << 20 // text of all runs together
	// MaxOutputBytes bounds a run's Output: half from the start, half from the end, and a line on the cut.
	MaxOutputBytes = 64 << 10
	// MaxFieldBytes bounds Code, Result and each part of an Error in the same way.
	MaxFieldBytes = 32 << 10

	MaxImages        = 20       // images kept
	MaxImageBytes    = 64 << 20 // all images together, as the kernel encoded them
	MaxOneImageBytes = 32 << 20 // a larger image leaves only a note in its run's Output
)

// The values of Run.By.
const (
	ByPerson = "person"
	ByAgent  = "agent" // the request carried kernelproto.Username
)

// The values of Run.Status.
const (
	StatusRunning = "running"
	StatusOK      = "ok"
	StatusError   = "error"
	StatusLost    = "lost" // the kernel restarted or went out of reach before the run ended
)

// Run is one execution of code. Its text is valid UTF-8 without terminal escapes.
type Run struct {
	ID string `msgpack:"id"`
	// Seq numbers runs from 1 as the History learns of them, so a recovered run
	// has a higher one than the observed runs that come after it.
	Seq    uint64 `msgpack:"seq"`
	Count  int    `msgpack:"count"` // the n of In[n]; 0 when unknown, and for an agent's run
	Code   string `msgpack:"code"`  // empty when unknown
	By     string `msgpack:"by"`
	Status string `msgpack:"status"`
	// Started is zero for a recovered run, and the time of the first output seen for a partial one.
	Started  time.Time     `msgpack:"started"`
	Duration time.Duration `msgpack:"duration"` // 0 while running, and when the start or the end was not seen
	Output   string        `msgpack:"-"`        // stdout, stderr and displayed text, in order
	Result   string        `msgpack:"result"`   // the value of the last expression
	Error    *Error        `msgpack:"error"`
	ImageIDs []string      `msgpack:"-"` // those still kept

	BeforeRestart bool `msgpack:"before_restart"`
	Recovered     bool `msgpack:"recovered"`  // it comes from the kernel's own history, which has no images
	Partial       bool `msgpack:"partial"`    // its start was not seen, so early output may be missing
	Background    bool `msgpack:"background"` // not a cell, but output of widget callbacks or threads that belongs to none
}

// Error is the exception that ended a run.
type Error struct {
	Name      string `msgpack:"name"`
	Value     string `msgpack:"value"`
	Traceback string `msgpack:"traceback"`
}

// Image is one display, in every image format that it came in.
type Image struct {
	ID string `msgpack:"id"`
	// Seq numbers images from 1, and is renewed when an update replaces the picture.
	Seq           uint64   `msgpack:"seq"`
	RunID         string   `msgpack:"run_id"`
	Count         int      `msgpack:"count"`           // of the run; 0 when unknown
	Code          string   `msgpack:"code"`            // the first line of the run's code
	Chart         string   `msgpack:"chart,omitempty"` // one line on a Plotly, Vega-Lite or Vega chart; else empty
	Formats       []Format `msgpack:"-"`
	BeforeRestart bool     `msgpack:"before_restart"`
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
	text := f.encoded.text(MaxOneImageBytes)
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
	RunSeq        uint64    `msgpack:"run_seq"`        // the highest given so far
	ImageSeq      uint64    `msgpack:"image_seq"`      // the highest given so far
	DroppedRuns   int       `msgpack:"dropped_runs"`   // to stay within the limits; replaced images do not count
	DroppedImages int       `msgpack:"dropped_images"` // to stay within the limits; replaced images do not count
	LastPersonRun time.Time `msgpack:"last_person_run"`
}
