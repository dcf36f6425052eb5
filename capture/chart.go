package capture

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/limits"
)

// A chart's MIME type starts with one of these, and goes on with a version.
const (
	mimePlotly   = "application/vnd.plotly."
	mimeVegaLite = "application/vnd.vegalite."
	mimeVega     = "application/vnd.vega."
)

func isChart(mime string) bool {
	return strings.HasPrefix(mime, mimePlotly) || strings.HasPrefix(mime, mimeVegaLite) || strings.HasPrefix(mime, mimeVega)
}

// chart returns the specification of a chart that a browser would draw. Its Data is nil if there is none.
func (b bundle) chart() encoding {
	for _, mime := range slices.Sorted(maps.Keys(b)) {
		if isChart(mime) && b[mime].is('{') {
			return encoding{MIME: mime, Data: b[mime]}
		}
	}
	page := b["text/html"]
	if bytes.Contains(page, []byte("vegaEmbed")) {
		if chart := vegaInPage([]byte(page.text(limits.OneImageBytes))); chart.Data != nil {
			return chart
		}
	}
	if bytes.Contains(page, []byte("Plotly.newPlot(")) {
		return plotlyInPage([]byte(page.text(limits.OneImageBytes)))
	}
	return encoding{}
}

// vegaInPage reads Altair's pages, which pass the specification to a function or assign it.
func vegaInPage(page []byte) encoding {
	for _, opening := range [][]byte{[]byte("})({"), []byte(" spec = {")} {
		// The last is for a page that starts with the library's own source.
		for _, at := range []int{bytes.Index(page, opening), bytes.LastIndex(page, opening)} {
			if at < 0 {
				continue
			}
			spec, _ := cutValue(page[at+len(opening)-1:])
			switch schema := spec.get("$schema").text(nameBytes); {
			case strings.Contains(schema, "/vega/"):
				return encoding{MIME: mimeVega + "v6+json", Data: bytes.Clone(spec)}
			case schema != "":
				return encoding{MIME: mimeVegaLite + "v6+json", Data: bytes.Clone(spec)}
			}
		}
	}
	return encoding{}
}

func plotlyInPage(page []byte) encoding {
	call := page[max(bytes.LastIndex(page, []byte("Plotly.newPlot(")), 0):]
	_, arguments, _ := bytes.Cut(call, []byte(","))
	traces, rest := cutValue(arguments)
	if !traces.is('[') {
		return encoding{}
	}
	layout, _ := cutValue(rest)
	if !layout.is('{') {
		layout = rawJSON("{}")
	}
	return encoding{MIME: mimePlotly + "v1+json", Data: slices.Concat(rawJSON(`{"data":`), traces, rawJSON(`,"layout":`), layout, rawJSON("}"))}
}
