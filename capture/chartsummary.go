package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const (
	maxSeries     = 6
	maxLayerDepth = 4
	maxSummary    = 600
)

// summary returns one line on a chart, or "" for anything else.
func (e encoding) summary() string {
	switch {
	case strings.HasPrefix(e.MIME, mimePlotly):
		return plotlySummary(e.Data.get("data"), e.Data.get("layout"))
	case strings.HasPrefix(e.MIME, mimeVegaLite):
		return vegaLiteSummary(e.Data)
	case strings.HasPrefix(e.MIME, mimeVega):
		return vegaSummary(e.Data)
	}
	return ""
}

func summary(kind, title string, series []string, total int) string {
	line := strings.TrimSpace(kind + " chart " + title)
	if total > len(series) {
		series = append(series, fmt.Sprintf("and %d more", total-len(series)))
	}
	if len(series) > 0 {
		line += ": " + strings.Join(series, "; ")
	}
	return termtext.Line(line, maxSummary)
}

func (v rawJSON) label() string { return termtext.Line(v.text(nameBytes), 60) }

// title quotes a title, which both libraries give either as text or as an object that has some.
func (v rawJSON) title() string {
	if text := cmp.Or(v.get("text").label(), v.label()); text != "" {
		return `"` + text + `"`
	}
	return ""
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), separator)
}

func plotlySummary(traces, layout rawJSON) string {
	var series []string
	total := 0
	for trace := range traces.items() {
		if total++; total > maxSeries {
			continue
		}
		facts := []string{joinPresent(" ", cmp.Or(trace.get("type").label(), "scatter"), trace.get("name").title())}
		for _, axis := range []string{"x", "y", "z", "r", "theta", "lat", "lon", "locations", "labels", "values"} {
			title := layout.get(axis+"axis", "title").title()
			if extent := describeArray(strings.Trim(title, `"`), trace.get(axis)); extent != "" {
				facts = append(facts, joinPresent(" ", axis, title, extent))
			}
		}
		series = append(series, strings.Join(facts, ", "))
	}
	return summary("Plotly", layout.get("title").title(), series, total)
}

func vegaLiteSummary(spec rawJSON) string {
	var series []string
	total := 0
	datasets := spec.get("datasets")
	// A view inherits the data and the encoding of those around it.
	var visit func(view, rows rawJSON, encodings []rawJSON)
	visit = func(view, rows rawJSON, encodings []rawJSON) {
		if data := view.get("data"); data != nil {
			if rows = data.get("values"); rows == nil {
				rows = datasets.get(data.get("name").text(nameBytes))
			}
		}
		encodings = append([]rawJSON{view.get("encoding")}, encodings...)
		if mark := view.get("mark"); mark != nil {
			if total++; total <= maxSeries {
				series = append(series, describeMark(mark, rows, encodings))
			}
		}
		if len(encodings) > maxLayerDepth {
			return
		}
		for name, value := range view.members() {
			switch name {
			case "spec":
				visit(value, rows, encodings)
			case "layer", "concat", "hconcat", "vconcat":
				for child := range value.items() {
					visit(child, rows, encodings)
				}
			}
		}
	}
	visit(spec, nil, nil)
	return summary("Vega-Lite", spec.get("title").title(), series, total)
}

func describeMark(mark, rows rawJSON, encodings []rawJSON) string {
	facts := []string{cmp.Or(mark.get("type").label(), mark.label())}
	for _, channel := range []string{"x", "y", "theta", "color", "size", "shape", "row", "column"} {
		var definition rawJSON
		for _, channels := range encodings {
			if definition == nil {
				definition = channels.get(channel)
			}
		}
		source := definition.get("field").label()
		extent := describeColumn(definition.get("field").text(nameBytes), rows)
		if aggregate := definition.get("aggregate").label(); aggregate != "" {
			source = aggregate + "(" + source + ")"
			if extent != "" {
				extent = "of " + extent // the range is not that of the marks
			}
		}
		if source != "" {
			title := cmp.Or(definition.get("title").title(), definition.get("axis", "title").title())
			facts = append(facts, joinPresent(" ", channel+"="+source, title, extent))
		}
	}
	return strings.Join(facts, ", ")
}

func vegaSummary(spec rawJSON) string {
	var parts []string
	total := 0
	add := func(part string) {
		if total++; total <= maxSeries {
			parts = append(parts, part)
		}
	}
	for axis := range spec.get("axes").items() {
		if title := axis.get("title").title(); title != "" {
			add(joinPresent(" ", axis.get("scale").label(), "axis", title))
		}
	}
	for mark := range spec.get("marks").items() {
		add(joinPresent(" of ", mark.get("type").label(), mark.get("from", "data").title()))
	}
	return summary("Vega", spec.get("title").title(), parts, total)
}
