package capture

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// maxTracked bounds each list of requests, widgets and pending clears.
const maxTracked = 64

// state is all that a History knows, as plain data that survives serialising.
// The msgpack names are a stored format: add to them, and never change one.
type state struct {
	storedSummary `msgpack:",inline"`
	Runs          []*run   `msgpack:"runs"`
	Images        []*image `msgpack:"images"`
	TextBytes     int      `msgpack:"text_bytes"` // the sum of the runs' Size
	Life          life     `msgpack:"life"`
}

// life is what a restart makes void.
type life struct {
	Quiet      []request       `msgpack:"quiet"` // requests that began, and have shown no code
	Captures   []widgetCapture `msgpack:"captures"`
	Clears     []key           `msgpack:"clears"` // areas to clear at their next output
	Widgets    []widgetImages  `msgpack:"widgets,omitempty"`
	Models     map[key]*model  `msgpack:"models,omitempty"`
	ModelSeq   uint64          `msgpack:"model_seq,omitempty"`
	ModelBytes int             `msgpack:"-"` // the sum of the models' Size
	// Settled is set once a cell was seen to start or end: no run from before we listened is still going.
	Settled   bool `msgpack:"settled"`
	Forgotten int  `msgpack:"forgotten"` // the highest count among dropped runs
	// InGap is set from a loss of messages until the next cell is seen to start.
	InGap bool `msgpack:"in_gap,omitempty"`
}

type request struct {
	ID   key  `msgpack:"id"`
	Done bool `msgpack:"done"`
}

// widgetCapture says that an Output widget is taking a request's output.
type widgetCapture struct {
	Request key `msgpack:"request"`
	Widget  key `msgpack:"widget"`
}

type run struct {
	storedRun `msgpack:",inline"`
	Request   key       `msgpack:"request"`
	Shell     key       `msgpack:"shell"`
	Requested time.Time `msgpack:"requested"` // by the client's clock
	Idle      bool      `msgpack:"idle"`      // its end was seen, not presumed
	Text      output    `msgpack:"text"`
	Size      int       `msgpack:"size"`
}

type image struct {
	storedImage `msgpack:",inline"`
	Encodings   []encoding `msgpack:"encodings"`
	Display     key        `msgpack:"display"`
	Area        key        `msgpack:"area"`    // the run or widget that shows it
	Cleared     bool       `msgpack:"cleared"` // the next image in its area replaces it
	// Listed is the fingerprint of an image that came in a widget's list of outputs.
	Listed key `msgpack:"listed,omitempty"`
}

type encoding struct {
	MIME string  `msgpack:"mime"`
	Data rawJSON `msgpack:"data"`
}

// key stands for an id of the kernel's, in bounded space. It is empty for an absent one.
type key string

func keyOf(id string) key {
	if len(id) > 2*sha256.Size {
		return key(digest(id))
	}
	return key(id)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// shortID hashes seed, again if need be, to an id that is not taken.
func shortID(prefix, seed string, taken func(string) bool) string {
	for {
		seed = digest(seed)
		if id := prefix + seed[:7]; !taken(id) {
			return id
		}
	}
}

func appendBounded[T any](list []T, item T) []T {
	if len(list) >= maxTracked {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// findRun returns the newest matching run since the last restart.
func (s *state) findRun(match func(*run) bool) *run {
	for _, r := range slices.Backward(s.currentRuns()) {
		if match(r) {
			return r
		}
	}
	return nil
}

func (s *state) currentRuns() []*run {
	first, _ := slices.BinarySearchFunc(s.Runs, 0, func(r *run, _ int) int {
		if r.BeforeRestart {
			return -1
		}
		return 1
	})
	return s.Runs[first:]
}

func (s *state) insertRun(at int, seed string, r *run) *run {
	r.ID = shortID("r", seed, func(id string) bool {
		return slices.ContainsFunc(s.Runs, func(other *run) bool { return other.ID == id })
	})
	s.RunSeq++
	r.Seq = s.RunSeq
	s.Runs = slices.Insert(s.Runs, at, r)
	s.measure(r)
	return r
}

func (s *state) removeRun(r *run) {
	s.TextBytes -= r.Size
	s.Runs = slices.DeleteFunc(s.Runs, func(other *run) bool { return other == r })
}

// measure must follow every change to a run's text.
func (s *state) measure(r *run) {
	size := len(r.Code) + len(r.Result) + s.compact(&r.Text)
	if r.Error != nil {
		size += len(r.Error.Name) + len(r.Error.Value) + len(r.Error.Traceback)
	}
	s.TextBytes += size - r.Size
	r.Size = size
}

func (s *state) evict() {
	s.evictModels()
	for len(s.Runs) > limits.Runs || s.TextBytes > limits.TextBytes {
		// A long cell outlives the short ones that subshells run meanwhile.
		finished := slices.IndexFunc(s.Runs[:len(s.Runs)-1], func(r *run) bool { return r.Status != StatusRunning })
		r := s.Runs[max(finished, 0)]
		if !r.BeforeRestart {
			s.Life.Forgotten = max(s.Life.Forgotten, r.Count)
		}
		s.removeRun(r)
		s.DroppedRuns++
	}
	for len(s.Images) > limits.Images || s.imageBytes() > limits.ImageBytes {
		s.removeImage(slices.MinFunc(s.Images, func(a, b *image) int { return cmp.Compare(a.Seq, b.Seq) }))
		s.DroppedImages++
	}
}

func (s *state) removeImage(img *image) {
	s.Images = slices.DeleteFunc(s.Images, func(other *image) bool { return other == img })
}

func (s *state) imageBytes() int {
	total := 0
	for _, img := range s.Images {
		for _, e := range img.Encodings {
			total += len(e.Data)
		}
	}
	return total
}

func (s *state) disconnect() bool {
	changed := len(s.Life.Models) > 0
	for _, r := range s.Runs {
		if r.Status == StatusRunning {
			r.Status, changed = StatusLost, true
		}
	}
	s.loseTrack()
	return changed
}

func (s *state) restart() bool {
	s.disconnect()
	for _, r := range s.currentRuns() {
		for i := range r.Text.Parts {
			s.freeze(&r.Text, i)
		}
		s.measure(r)
	}
	for _, r := range s.Runs {
		r.BeforeRestart = true
	}
	for _, img := range s.Images {
		img.BeforeRestart, img.Display, img.Area = true, "", ""
	}
	s.Life = life{}
	return true
}

func (r *run) finish() {
	switch {
	case r.Error != nil:
		r.Status = StatusError
	case r.Incomplete: // its error may be what is missing
		r.Status = StatusUnknown
	default:
		r.Status = StatusOK
	}
}

func field(text string) string {
	// The clone lets go of whatever larger string the text is part of.
	return strings.Clone(termtext.Bounded(text, limits.FieldBytes/2, limits.FieldBytes/2))
}

// A carriage return in source code ends a line; it does not overwrite it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func codeField(code string) string { return field(lineEnds.Replace(code)) }

func firstLine(code string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(code), "\n")
	return strings.Clone(termtext.Line(line, 100))
}
