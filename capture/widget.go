package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// widgetImages holds the fingerprints of the last images in an Output widget, kept or not.
// The widget sends its whole list of outputs at every change, and these tell what is new in it.
type widgetImages struct {
	Widget key   `msgpack:"widget"`
	Shown  []key `msgpack:"shown"`
}

// fingerprint is the same however the JSON of a picture is escaped, or its base64 wrapped.
func fingerprint(encodings []encoding) key {
	hash, data := sha256.New(), encodings[0].Data
	if data.is('{') {
		hash.Write(data)
	}
	for chunk := range data.chunks() {
		_, _ = io.WriteString(hash, strings.ReplaceAll(chunk, "\n", "")) // a hash never fails
	}
	return key(hex.EncodeToString(hash.Sum(nil)[:8]))
}

// takeShown removes what is known of a widget, for putShown to put back as the most recent.
func (s *state) takeShown(widget key) []key {
	i := slices.IndexFunc(s.Life.Widgets, func(w widgetImages) bool { return w.Widget == widget })
	if i < 0 {
		return nil
	}
	shown := s.Life.Widgets[i].Shown
	s.Life.Widgets = slices.Delete(s.Life.Widgets, i, i+1)
	return shown
}

func (s *state) putShown(widget key, shown []key) {
	if len(shown) > 0 {
		s.Life.Widgets = appendBounded(s.Life.Widgets, widgetImages{widget, shown})
	}
}

// noteShownInWidget is for an ordinary display, which a browser then adds to the widget's list.
func (s *state) noteShownInWidget(widget key, encodings []encoding) {
	if widget != "" && len(encodings) > 0 {
		s.putShown(widget, appendBounded(s.takeShown(widget), fingerprint(encodings)))
	}
}

// trackOutputs finds the images of append_display_data, which sends no display message.
func (s *state) trackOutputs(m *kernelproto.Message, content rawJSON) bool {
	if !bytes.Contains(content, []byte(`"outputs"`)) || s.hidden(m) {
		return false
	}
	widget, outputs := content.get("comm_id").key(), content.get("data", "state", "outputs")
	if widget == "" || !outputs.is('[') {
		return false
	}
	pictures, listed := picturesIn(outputs, binaryFormats(content.get("data", "buffer_paths"), m.Buffers))
	before := s.takeShown(widget)
	s.putShown(widget, listed)
	// An echo is a browser's account of displays that were already received.
	if content.get("data", "method").text(nameBytes) != "update" {
		return false
	}
	for _, img := range s.Images {
		img.Cleared = img.Cleared || img.Area == widget && img.Listed != "" && !slices.Contains(listed, img.Listed)
	}
	added := false
	for i, data := range pictures {
		if known := slices.Index(before, listed[i]); known >= 0 {
			before = slices.Delete(before, known, known+1) // the same picture may be listed twice
			continue
		}
		out := shown{listed: listed[i]}
		if out.read(data, cap(content)); len(out.encodings) == 0 {
			continue // too large
		}
		s.addImage(string(widget+" "+listed[i]), s.openIn(m, widget), out)
		added = true
	}
	return added
}

// binaryFormats returns, by the output's index, what a widget took out of its state to send as buffers.
func binaryFormats(paths rawJSON, buffers [][]byte) map[int]bundle {
	formats := map[int]bundle{}
	for path := range paths.items() {
		if len(buffers) == 0 {
			break
		}
		steps := slices.Collect(path.items()) // "outputs", index, "data", MIME type
		if len(steps) == 4 && steps[0].text(nameBytes) == "outputs" && steps[2].text(nameBytes) == "data" {
			index := steps[1].count()
			if formats[index] == nil {
				formats[index] = bundle{}
			}
			formats[index][steps[3].text(nameBytes)] = append(base64.StdEncoding.AppendEncode([]byte{'"'}, buffers[0]), '"')
		}
		buffers = buffers[1:]
	}
	return formats
}

// picturesIn returns the last outputs that are images, and their fingerprints.
func picturesIn(outputs rawJSON, binary map[int]bundle) (pictures []bundle, fingerprints []key) {
	index := 0
	for output := range outputs.items() {
		data := readBundle(output.get("data"))
		maps.Copy(data, binary[index])
		index++
		if formats := data.formats(data.chart()); len(formats) > 0 {
			pictures, fingerprints = appendBounded(pictures, data), appendBounded(fingerprints, fingerprint(formats))
		}
	}
	return pictures, fingerprints
}
