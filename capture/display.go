package capture

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	mimeSVG = "image/svg+xml"
	// maxFormats bounds the entries read from one bundle.
	maxFormats = 64
)

var imageTypes = []string{"image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", mimeSVG}

// bundle is one output in each of its MIME types.
type bundle map[string]rawJSON

func readBundle(value rawJSON) bundle {
	data := bundle{}
	for mime, encoded := range value.members() {
		if len(data) < maxFormats {
			data[strings.ToLower(mime)] = encoded
		}
	}
	return data
}

// shown is what a display message says.
type shown struct {
	display   key
	model     key // of the widget that it shows
	count     int
	encodings []encoding
	chart     string // a chart's summary
	text      termtext.Buffer
	listed    key    // see image.Listed
	note      string // on an image that was not kept
}

func readDisplay(content rawJSON) shown {
	var out shown
	var data bundle
	for name, value := range content.members() {
		switch name {
		case "data":
			data = readBundle(value)
		case "transient":
			out.display = value.get("display_id").key()
		case "execution_count":
			out.count = value.count()
		}
	}
	for mime := range data {
		if vscode.IsOwnOutput(mime) {
			return shown{}
		}
	}
	out.read(data, cap(content))
	return out
}

func (out *shown) read(data bundle, messageBytes int) {
	chart := data.chart()
	out.model = data.model()
	out.encodings, out.note = data.images(chart, messageBytes)
	if out.chart = chart.summary(); out.chart != "" {
		out.text = outputText("[" + out.chart + "]")
	} else {
		out.text = data.text(len(out.encodings) > 0 || out.note != "")
	}
}

func (b bundle) formats(chart encoding) (all []encoding) {
	for _, mime := range imageTypes {
		if data, ok := b[mime]; ok {
			all = append(all, encoding{MIME: mime, Data: data})
		}
	}
	if chart.Data != nil {
		all = append(all, chart)
	}
	return all
}

// images returns the formats that fit, or else a note if there were any.
func (b bundle) images(chart encoding, messageBytes int) (kept []encoding, note string) {
	total := 0
	for _, format := range b.formats(chart) {
		mime, data := format.MIME, format.Data
		if total+len(data) > limits.OneImageBytes {
			note = fmt.Sprintf("[%s of %d MiB not kept: the limit is %d MiB; display a smaller image]", mime, len(data)>>20, limits.OneImageBytes>>20)
			continue
		}
		total += len(data)
		kept = append(kept, encoding{MIME: strings.Replace(mime, "/jpg", "/jpeg", 1), Data: data})
	}
	if len(kept) == 0 {
		return nil, note
	}
	// Sharing the message's memory keeps all of it alive, so share only when it is nearly all image.
	if messageBytes-total > total/8 {
		for i := range kept {
			kept[i].Data = bytes.Clone(kept[i].Data)
		}
	}
	return kept, ""
}

func (s *state) display(m *kernelproto.Message, content rawJSON) bool {
	if s.hidden(m) {
		return false
	}
	out := readDisplay(content)
	// A widget goes on changing, so it belongs with the displays.
	isResult := m.Header.Type == "execute_result" && out.model == ""
	result := ""
	if isResult {
		result = out.text.String()
	}
	if out.note != "" {
		out.text.EndLine()
		out.text.WriteString(out.note)
	}
	// An update to a display that we never saw, or have dropped, is shown as a new one.
	if m.Header.Type == "update_display_data" && (out.display == "" || s.updateDisplay(m, out)) {
		return true
	}
	if out.display == "" && len(out.encodings) == 0 && out.text.Size() == 0 {
		return false
	}
	at := s.open(m)
	r := at.run
	if isResult && at.widget == "" && !r.Background {
		if r.Count == 0 && r.By == ByPerson {
			s.identify(r, out.count, r.Code)
		}
		// A cell has several results when IPython is set to show every expression.
		if r.Result != "" && result != "" {
			r.Text.show("", "", outputText(r.Result))
		}
		if result != "" {
			r.Result = field(result)
		}
		out.text = outputText(out.note)
	}
	s.write(at, func(o *output) { o.showView(at.widget, out.display, out.model, out.text) })
	if len(out.encodings) > 0 {
		s.changeOutputWidget(at.widget, func(o *output) { o.show(at.widget, "", outputText(imageMark)) })
	}
	s.removeImage(s.imageOfDisplay(out.display))
	s.addImage(imageSeed(m, out), at, out)
	s.noteShownInWidget(at.widget, out.encodings)
	return true
}

func (s *state) imageOfDisplay(display key) *image {
	if i := slices.IndexFunc(s.Images, func(img *image) bool { return display != "" && img.Display == display }); i >= 0 {
		return s.Images[i]
	}
	return nil
}

// updateDisplay reports whether the display was known.
func (s *state) updateDisplay(m *kernelproto.Message, out shown) bool {
	var at place
	for _, r := range s.currentRuns() {
		if p := r.Text.replace(out.display, out.model, out.text); p != nil {
			at = place{run: r, widget: p.Widget}
			s.measure(r)
		}
	}
	s.changeOutputWidget(at.widget, func(o *output) { o.replace(out.display, out.model, out.text) })
	img := s.imageOfDisplay(out.display)
	switch {
	case img != nil && len(out.encodings) > 0:
		s.ImageSeq++
		img.Seq, img.Encodings, img.Chart = s.ImageSeq, out.encodings, out.chart
		return true
	case img != nil:
		s.removeImage(img)
	case at.run != nil:
		s.addImage(imageSeed(m, out), at, out)
	}
	return at.run != nil
}

func imageSeed(m *kernelproto.Message, out shown) string {
	if out.display != "" {
		// A listener that first meets this display in an update must reach the same id.
		return m.Header.Session + " " + string(out.display)
	}
	return m.Header.ID
}

func (s *state) addImage(seed string, at place, out shown) {
	if len(out.encodings) == 0 {
		return
	}
	area := at.area()
	s.Images = slices.DeleteFunc(s.Images, func(img *image) bool { return img.Cleared && img.Area == area })
	id := shortID("i", seed, func(id string) bool {
		return slices.ContainsFunc(s.Images, func(img *image) bool { return img.ID == id })
	})
	s.ImageSeq++
	s.Images = append(s.Images, &image{
		storedImage: storedImage{ID: id, Seq: s.ImageSeq, RunID: at.run.ID, Count: at.run.Count, Code: firstLine(at.run.Code), Chart: out.chart},
		Encodings:   out.encodings, Display: out.display, Area: area, Listed: out.listed,
	})
}

func outputText(text string) termtext.Buffer {
	b := newOutputText()
	b.WriteString(text)
	return b
}
