package capture

import (
	"math"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Past either bound a run's oldest parts are merged, and can no longer be replaced one by one.
const (
	maxParts     = 64
	maxPartBytes = 4 * limits.OutputBytes
)

// partOverhead makes empty parts count towards the byte limits.
const partOverhead = 256

// output is a run's text, split wherever a later message may replace or clear a piece of it.
type output struct {
	Parts  []part `msgpack:"parts"`
	Stderr bool   `msgpack:"stderr"` // which stream wrote last
	// Progress is the other stream's unfinished progress bar. It is held aside while this
	// stream writes, or each printed line would leave a stale bar above it.
	Progress string `msgpack:"progress"`
}

type part struct {
	Display key             `msgpack:"display"`
	Widget  key             `msgpack:"widget"`
	Text    termtext.Buffer `msgpack:"text"`
	Model   key             `msgpack:"model,omitempty"` // of the widget shown here, whose Text is as first shown
}

func newOutputText() termtext.Buffer { return termtext.New(limits.OutputBytes/2, limits.OutputBytes/2) }

// end returns the text that new output in this widget, or in none, is added to.
func (o *output) end(widget key) *termtext.Buffer {
	if n := len(o.Parts); n == 0 || o.Parts[n-1].Display != "" || o.Parts[n-1].Model != "" || o.Parts[n-1].Widget != widget {
		o.Parts = append(o.Parts, part{Widget: widget, Text: newOutputText()})
	}
	return &o.Parts[len(o.Parts)-1].Text
}

func (o *output) stream(widget key, stderr bool, text rawJSON) {
	b := o.end(widget)
	if stderr != o.Stderr {
		resumed := o.Progress
		o.Stderr, o.Progress = stderr, b.TakeProgress()
		b.EndLine()
		b.WriteString(resumed)
	}
	text.resolve(b)
}

func (o *output) show(widget, display key, text termtext.Buffer) {
	o.showView(widget, display, "", text)
}

// showView adds displayed text on lines of its own. A display with an id or a widget keeps its place even when it has no text.
func (o *output) showView(widget, display, model key, text termtext.Buffer) {
	own := newOutputText()
	own.Append(&text)
	own.EndLine()
	if display != "" || model != "" {
		o.Parts = append(o.Parts, part{Display: display, Widget: widget, Model: model, Text: own})
	} else if own.Size() > 0 {
		o.end(widget).Append(&own)
	}
}

// replace returns the last part that shows the display, or nil.
func (o *output) replace(display, model key, text termtext.Buffer) *part {
	var found *part
	for i := range o.Parts {
		if p := &o.Parts[i]; p.Display == display {
			p.Text, p.Model, found = newOutputText(), model, p
			p.Text.Append(&text)
			p.Text.EndLine()
		}
	}
	return found
}

func (o *output) clearWidget(widget key) {
	o.Parts = slices.DeleteFunc(o.Parts, func(p part) bool { return p.Widget == widget })
}

// compact enforces the bounds on parts, and returns the bytes held.
func (s *state) compact(o *output) int {
	for {
		size := 0
		for i := range o.Parts {
			size += partOverhead + o.Parts[i].Text.Size()
		}
		if len(o.Parts) <= maxParts && size <= maxPartBytes {
			return size + len(o.Progress)
		}
		i := s.stillestPair(o)
		s.freeze(o, i)
		s.freeze(o, i+1)
		first := &o.Parts[i]
		first.Display, first.Widget = "", ""
		first.Text.Append(&o.Parts[i+1].Text)
		o.Parts = slices.Delete(o.Parts, i+1, i+2)
	}
}

// stillestPair returns where the oldest two parts start, passing over widgets that changed later than others.
func (s *state) stillestPair(o *output) (index int) {
	least, previous := uint64(math.MaxUint64), s.lastChange(o.Parts[0].Model)
	for i := 1; i < len(o.Parts) && least > 0; i++ {
		next := s.lastChange(o.Parts[i].Model)
		if changed := max(previous, next); changed < least {
			index, least = i-1, changed
		}
		previous = next
	}
	return index
}

func (o *output) String() string {
	all := newOutputText()
	for i := range o.Parts {
		all.Append(&o.Parts[i].Text)
	}
	if o.Progress != "" {
		all.EndLine()
		all.WriteString(o.Progress)
	}
	return all.String()
}
