package replay

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/richtext"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

const (
	plainType  = "text/plain"
	htmlType   = "text/html"
	svgType    = "image/svg+xml"
	pdfType    = "application/pdf"
	widgetType = "application/vnd.jupyter.widget-view+json"
)

// pictureTypes is in the order of preference.
var pictureTypes = []string{"image/png", "image/jpeg", "image/webp", "image/gif", svgType, pdfType}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// comparison compares two versions of one cell's outputs.
type comparison struct {
	code   string
	labels [2]string
	redact func(string) string
}

// difference is the first that was found in a cell's displays, and in each of its streams.
type difference struct {
	detail   string
	displays [2][]byte // if a picture differs
}

// savedOutputs puts a file's outputs in the form that a Collector gives.
func savedOutputs(saved []ipynb.Output) (list []outputs.Output) {
	var stream strings.Builder
	for i, o := range saved {
		next := outputs.Output{Type: o.Type, Data: outputs.Bundle{}}
		for mime, value := range o.Bundle() {
			next.Data[mime] = jsontext.Value(value)
		}
		switch o.Type {
		case ipynb.Error:
			next.ErrorName, next.ErrorValue = o.Error()
		case ipynb.Stream:
			stream.WriteString(textOf(next.Data[plainType]))
			isStderr := o.IsStderr()
			if i+1 < len(saved) && saved[i+1].Type == ipynb.Stream && saved[i+1].IsStderr() == isStderr {
				continue
			}
			if next.Name, next.Text = "stdout", outputs.Resolve(stream.String()); isStderr {
				next.Name = "stderr"
			}
			stream.Reset()
		}
		list = append(list, next)
	}
	return list
}

// textOf returns a string, or a list of lines, and any other value as JSON.
func textOf(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text, lenient) == nil {
		return text
	}
	var lines []string
	if json.Unmarshal(value, &lines, lenient) == nil {
		return strings.Join(lines, "")
	}
	return string(value)
}

// sorted is a cell's outputs by channel. When a stream's pieces arrive among the others is chance.
type sorted struct {
	stdout, stderr, errors string
	displays               []outputs.Bundle
}

func sortOutputs(list []outputs.Output) (s sorted) {
	var stdout, stderr, raised strings.Builder
	for _, o := range list {
		switch {
		case o.Type == outputs.Stream && o.Name == "stderr":
			stderr.WriteString(o.Text)
		case o.Type == outputs.Stream:
			stdout.WriteString(o.Text)
		case o.Type == outputs.Error:
			fmt.Fprintf(&raised, "%s: %s\n", o.ErrorName, o.ErrorValue)
		case len(o.Data) > 0 && !isProgressWidget(o.Data):
			s.displays = append(s.displays, o.Data)
		}
	}
	s.stdout, s.stderr, s.errors = stdout.String(), stderr.String(), raised.String()
	return s
}

func isProgressWidget(data outputs.Bundle) bool {
	return data[widgetType] != nil && data[plainType] != nil && withoutNoise(textOf(data[plainType]), inText) == ""
}

// showsOutputWidget reports whether some output went into a widget, whose text says nothing of it.
func showsOutputWidget(list []outputs.Output) bool {
	return slices.ContainsFunc(list, func(o outputs.Output) bool {
		return o.Data[widgetType] != nil && strings.Contains(textOf(o.Data[plainType]), "Output(")
	})
}

// outputs returns nil if the two differ in nothing but noise.
func (c comparison) outputs(before, after []outputs.Output) *difference {
	a, b := sortOutputs(before), sortOutputs(after)
	found := c.displays(a.displays, b.displays)
	details := slices.DeleteFunc([]string{
		c.text("stdout", a.stdout, b.stdout, inText),
		found.detail,
		c.text("The error", a.errors, b.errors, inText),
		c.text("stderr", a.stderr, b.stderr, inText|inStderr),
	}, func(detail string) bool { return detail == "" })
	if len(details) == 0 {
		return nil
	}
	found.detail = strings.Join(details, "\n")
	return &found
}

// displays describes the first that differs, and the first picture that does.
func (c comparison) displays(before, after []outputs.Bundle) (found difference) {
	if len(before) != len(after) {
		found.detail = fmt.Sprintf("The number of results and displays differs: %d (%s), %d (%s).", len(before), c.labels[0], len(after), c.labels[1])
		if diff := c.text("Their text", plainTexts(before), plainTexts(after), inText); diff != "" {
			found.detail += "\n" + diff
		}
		return found
	}
	for i := range before {
		name := ""
		if len(before) > 1 {
			name = fmt.Sprintf(" of display %d", i+1)
		}
		detail, isPicture := c.display(name, before[i], after[i])
		if detail != "" && (isPicture || found.detail == "") {
			found.detail = strings.TrimSpace(found.detail + "\n" + detail)
		}
		if detail != "" && isPicture {
			found.displays[0], _ = json.Marshal(before[i], lenient) // both have been parsed
			found.displays[1], _ = json.Marshal(after[i], lenient)
			break
		}
	}
	return found
}

func plainTexts(displays []outputs.Bundle) string {
	var text strings.Builder
	for _, data := range displays {
		text.WriteString(cmp.Or(textOf(data[plainType]), typesOf(data)) + "\n")
	}
	return text.String()
}

func typesOf(data outputs.Bundle) string {
	return strings.Join(slices.Sorted(maps.Keys(data)), ", ")
}

// display compares the formats that both have: front ends add their own when they save.
func (c comparison) display(name string, a, b outputs.Bundle) (detail string, isPicture bool) {
	shared := slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(mime string) bool { return b[mime] == nil })
	// The plain text beside a picture or a chart only names it, so it cannot vouch for one that is gone.
	onlyPlain := slices.Equal(shared, []string{plainType})
	if len(shared) == 0 || onlyPlain && (isGraphic(a) || isGraphic(b) || len(a) != len(b) && richtext.IsPlaceholder(textOf(a[plainType]))) {
		return c.text("The formats"+name, typesOf(a), typesOf(b), inText), isGraphic(a) && isGraphic(b)
	}
	if i := slices.IndexFunc(pictureTypes, func(mime string) bool { return slices.Contains(shared, mime) }); i >= 0 {
		if detail = c.picture("The picture"+name, pictureTypes[i], a[pictureTypes[i]], b[pictureTypes[i]]); detail != "" {
			return detail, true
		}
		shared = slices.DeleteFunc(shared, func(mime string) bool {
			return slices.Contains(pictureTypes, mime) || mime == plainType && strings.HasPrefix(textOf(a[mime]), "<")
		})
	}
	if i := slices.Index(shared, plainType); i > 0 { // its diff reads best
		shared[0], shared[i] = shared[i], shared[0]
	}
	for _, mime := range shared {
		if mime == widgetType || bytes.Equal(a[mime], b[mime]) {
			continue
		}
		if detail = c.format(name, mime, a, b); detail != "" {
			return detail, isChart(mime)
		}
	}
	return "", false
}

func isChart(mime string) bool {
	return strings.HasPrefix(mime, "application/vnd.plotly.") || strings.HasPrefix(mime, "application/vnd.vega")
}

func isGraphic(data outputs.Bundle) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(data)), func(mime string) bool { return slices.Contains(pictureTypes, mime) || isChart(mime) })
}

func (c comparison) format(name, mime string, a, b outputs.Bundle) string {
	subject := "The " + termtext.Line(c.redact(mime), 60) + name
	switch {
	case mime == "application/json": // an id here is the user's data
		return c.text(subject, canonical(a[mime]), canonical(b[mime]), 0)
	case strings.HasSuffix(mime, "json"):
		return c.text(subject, canonical(a[mime]), canonical(b[mime]), inMarkup)
	}
	before, after := textOf(a[mime]), textOf(b[mime])
	switch {
	case mime == plainType:
		return c.text("The text"+name, before, after, inText)
	case mime == htmlType:
		words := richtext.FromHTML(before)
		detail := c.text("The HTML's text"+name, words, richtext.FromHTML(after), inText)
		// The markup around a table depends on the front end. That of a chart or a styled table is its content.
		if plain := textOf(a[plainType]); detail != "" || words != "" && plain != "" && !richtext.IsPlaceholder(plain) && !isMoreThanText(before) {
			return detail
		}
	case strings.HasPrefix(mime, "text/") && !strings.HasSuffix(mime, "javascript"):
		return c.text(subject, before, after, inText)
	}
	return c.text(subject, before, after, inMarkup)
}

// isMoreThanText reports whether a page may show what its words do not. Front ends put scripts and icons beside a table.
func isMoreThanText(page string) bool {
	has := func(tags ...string) bool {
		return slices.ContainsFunc(tags, func(tag string) bool { return strings.Contains(page, tag) })
	}
	return len(page) > richtext.MaxHTML || has("<img", "<iframe", "<canvas") || has("<script", "<svg") && !has("<table")
}

// canonical spells JSON in one way, with a value on each line. A browser saves 1.0 as 1, and nbformat sorts keys.
func canonical(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Format(lenient, jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true), jsontext.WithIndent(" ")) // else it stays as it is
	return string(value)
}

func (c comparison) picture(subject, mime string, a, b jsontext.Value) string {
	if bytes.Equal(a, b) {
		return ""
	}
	before, after := textOf(a), textOf(b)
	if mime == svgType {
		if withoutNoise(before, inMarkup) == withoutNoise(after, inMarkup) {
			return ""
		}
		return subject + " differs in its SVG."
	}
	first, errFirst := base64.StdEncoding.DecodeString(before)
	second, errSecond := base64.StdEncoding.DecodeString(after)
	switch {
	case before == after:
		return ""
	case errFirst != nil || errSecond != nil:
		return subject + " differs, and one version cannot be read."
	case bytes.Equal(first, second), mime == pdfType && withoutNoise(string(first), inMarkup) == withoutNoise(string(second), inMarkup):
		return ""
	}
	if how := comparePixels(first, second, c.labels); how != "" {
		return subject + " differs " + how + "."
	}
	return ""
}

// text returns a short diff, or "".
func (c comparison) text(subject, before, after string, where place) string {
	if before == after {
		return ""
	}
	if where&inText != 0 && readsClock(c.code) {
		where |= inTimed
	}
	before, after = withoutNoise(termtext.Clean(before), where), withoutNoise(termtext.Clean(after), where)
	if before == after {
		return ""
	}
	if before, after = c.redact(before), c.redact(after); before == after {
		return subject + " differs only in what is redacted."
	}
	return fmt.Sprintf("%s (- %s, + %s):\n%s", subject, c.labels[0], c.labels[1], shortDiff(before, after))
}
