package capture

import (
	"slices"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// maxCaptureMessage is far above the size of the message that turns an Output widget on or off.
const maxCaptureMessage = 1024

// place is where output lands: in a run, and perhaps in an Output widget.
type place struct {
	run    *run
	widget key
}

// area names what one clear_output clears. A widget stays the same area under every
// request that draws in it, which is how the frames of an interact replace each other.
func (p place) area() key {
	if p.widget != "" {
		return p.widget
	}
	return key(p.run.ID)
}

// trackWidget follows ipywidgets' Output, which sets its msg_id to a request's id to take that request's output.
// It reports whether the widget showed a new image.
func (s *state) trackWidget(m *kernelproto.Message, content rawJSON) bool {
	if len(content) <= maxCaptureMessage {
		s.trackCapture(m, content)
	}
	return s.trackOutputs(m, content)
}

func (s *state) trackCapture(m *kernelproto.Message, content rawJSON) {
	target := content.get("data", "state", "msg_id")
	if !target.is('"') {
		return
	}
	widget := content.get("comm_id").key()
	s.Life.Captures = slices.DeleteFunc(s.Life.Captures, func(c widgetCapture) bool { return c.Widget == widget })
	if request := target.key(); request != "" && !s.hidden(m) {
		s.Life.Captures = appendBounded(s.Life.Captures, widgetCapture{Request: request, Widget: widget})
	}
}

func (s *state) releaseWidgets(request key) {
	s.Life.Captures = slices.DeleteFunc(s.Life.Captures, func(c widgetCapture) bool { return c.Request == request })
}

func (s *state) widgetFor(m *kernelproto.Message) key {
	for _, c := range slices.Backward(s.Life.Captures) {
		if c.Request == keyOf(m.Parent.ID) {
			return c.Widget
		}
	}
	return ""
}

// open returns the place for a message's output, after any clear that was waiting for it.
func (s *state) open(m *kernelproto.Message) place { return s.openIn(m, s.widgetFor(m)) }

func (s *state) openIn(m *kernelproto.Message, widget key) place {
	at := place{run: s.runFor(m), widget: widget}
	if slices.Contains(s.Life.Clears, at.area()) {
		s.clearArea(at)
	}
	return at
}

// write adds to a run's output, and to that of the Output widget that is taking it.
func (s *state) write(at place, add func(*output)) {
	add(&at.run.Text)
	s.measure(at.run)
	s.changeOutputWidget(at.widget, add)
}

func (s *state) changeOutputWidget(widget key, change func(*output)) {
	if w := s.Life.Models[widget]; w != nil && !w.Closed {
		change(&w.Output)
		s.touch(w)
	}
}

func (s *state) clearOutput(m *kernelproto.Message, wait bool) bool {
	if s.hidden(m) {
		return false
	}
	at := place{widget: s.widgetFor(m)}
	if at.widget == "" {
		at.run = s.runFor(m)
	}
	if !wait {
		s.clearArea(at)
	} else if !slices.Contains(s.Life.Clears, at.area()) {
		s.Life.Clears = appendBounded(s.Life.Clears, at.area())
	}
	return true
}

// clearArea removes text at once. Images stay until the next frame, so that there is always one to look at.
func (s *state) clearArea(at place) {
	area := at.area()
	s.Life.Clears = slices.DeleteFunc(s.Life.Clears, func(k key) bool { return k == area })
	for _, img := range s.Images {
		img.Cleared = img.Cleared || img.Area == area
	}
	if at.widget == "" {
		at.run.Text = output{}
		s.measure(at.run)
		return
	}
	s.changeOutputWidget(at.widget, func(o *output) { *o = output{} })
	for _, r := range s.currentRuns() {
		r.Text.clearWidget(at.widget)
		s.measure(r)
	}
}
