package charts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

var (
	// mapTrace matches the Plotly traces that are drawn on downloaded tiles or outlines.
	mapTrace = regexp.MustCompile(`^(scattergeo|choropleth|(scatter|choropleth|density)map(box)?)$`)
	formula  = regexp.MustCompile(`^\s*\$[^$]+\$\s*$`)
	// embedded matches a picture that is all there, and cannot name another as an SVG can.
	embedded = regexp.MustCompile(`^\s*data:image/(png|jpeg|jpg|gif|webp)[;,]`)
)

// omissions collects what is left out of a picture.
type omissions struct {
	redact   func(string) string
	first    string
	pictures int
	formulas bool
}

func (o *omissions) address(url string) string { return termtext.Line(o.redact(url), 100) }

func (o *omissions) leaveOut(url string) {
	if o.pictures++; o.pictures == 1 {
		o.first = o.address(url)
	}
}

func (o *omissions) String() string {
	var notes []string
	if o.pictures == 1 {
		notes = append(notes, fmt.Sprintf("without %s, which is not fetched", o.first))
	} else if o.pictures > 1 {
		notes = append(notes, fmt.Sprintf("without %s and %d more, which are not fetched", o.first, o.pictures-1))
	}
	if o.formulas {
		notes = append(notes, "with LaTeX as its source, since MathJax is not fetched")
	}
	return strings.Join(notes, ", and ")
}

// prepareSpec redacts a chart's text and takes out the pictures that it links to.
// It refuses a chart that would be empty without what it links to.
func prepareSpec(format string, data []byte, redact func(string) string) (prepared []byte, missing string, err error) {
	var spec map[string]any
	// Version 2 cannot keep a number's digits in an untyped value.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&spec); err != nil {
		return nil, "", fmt.Errorf("the chart is malformed (%w)", err)
	}
	left := &omissions{redact: redact}
	if format == imaging.FormatPlotly {
		spec = map[string]any{"data": spec["data"], "layout": spec["layout"]} // frames and config change no still picture
		for _, trace := range objectsIn(spec["data"]) {
			if kind, _ := trace["type"].(string); mapTrace.MatchString(kind) {
				return nil, "", fmt.Errorf("a %s needs a map from the network, which is not fetched; display it as PNG to see it", kind)
			}
		}
		dropPlotlyLinks(spec, left)
	} else if url := dataURL(spec); url != "" {
		return nil, "", fmt.Errorf("its data is at %s, which is not fetched; put the data in the chart, or display it as PNG", left.address(url))
	}
	prepared, err = json.Marshal(redactStrings(spec, func(text string) string {
		left.formulas = left.formulas || format == imaging.FormatPlotly && formula.MatchString(text)
		return redact(text)
	}))
	return prepared, left.String(), err
}

// objectsIn returns an object, or the objects of a list.
func objectsIn(value any) (objects []map[string]any) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// dropPlotlyLinks finds the images of the layout and of its template, and image traces.
func dropPlotlyLinks(value any, left *omissions) {
	for _, object := range objectsIn(value) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if url, isText := object[name].(string); isText && name == "source" && !embedded.MatchString(url) {
				left.leaveOut(url)
				delete(object, name)
			}
			dropPlotlyLinks(object[name], left)
		}
	}
}

// dataURL returns the first address that a Vega or Vega-Lite chart loads data from.
func dataURL(value any) string {
	for _, object := range objectsIn(value) {
		for _, source := range objectsIn(object["data"]) {
			if url := source["url"]; url != nil && url != "" {
				return fmt.Sprint(url)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if name == "values" || name == "datasets" || name == "usermeta" {
				continue // the user's own rows, whose columns may have any name
			}
			if url := dataURL(object[name]); url != "" {
				return url
			}
		}
	}
	return ""
}

func redactStrings(value any, redact func(string) string) any {
	switch value := value.(type) {
	case string:
		if !embedded.MatchString(value) {
			return redact(value)
		}
	case []any:
		for i := range value {
			value[i] = redactStrings(value[i], redact)
		}
	case map[string]any:
		for name := range value {
			if name != "bdata" { // packed numbers
				value[name] = redactStrings(value[name], redact)
			}
		}
	}
	return value
}
