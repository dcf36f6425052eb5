package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/richtext"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const (
	mimeWidget = "application/vnd.jupyter.widget-view+json"
	// maxViewWidgets bounds the widgets that are put into words for one display.
	maxViewWidgets = 200
	figureSpace    = "\u2007"
	imageMark      = "[image]"
	unseenNote     = "[its present state is unknown: it was created while kerneltap was not listening, or is no longer kept]"
)

// page puts widgets into words, as a notebook shows them now.
type page struct {
	models map[key]*model
	shown  map[key]bool // the Output widgets so far
	inside []key
	left   int // widgets, for this display
	stale  bool
}

func (s *state) newPage() *page { return &page{models: s.Life.Models, shown: map[key]bool{}} }

// text is an output with its widgets in their present state.
func (g *page) text(o *output) string {
	if !slices.ContainsFunc(o.Parts, func(p part) bool { return p.Model != "" }) {
		return o.String()
	}
	now := output{Parts: slices.Clone(o.Parts), Progress: o.Progress}
	for i, p := range now.Parts {
		if p.Model != "" {
			now.Parts[i].Text = g.view(p, false)
		}
	}
	// What an Output widget took is shown where the widget is, and only there.
	now.Parts = slices.DeleteFunc(now.Parts, func(p part) bool { return g.shown[p.Widget] })
	return now.String()
}

// freeze turns a view into plain text, which no longer follows its widget.
func (s *state) freeze(o *output, index int) {
	if o.Parts[index].Model == "" {
		return
	}
	g := s.newPage()
	o.Parts[index].Text, o.Parts[index].Model = g.view(o.Parts[index], true), ""
	for i := range o.Parts {
		if p := &o.Parts[i]; i != index && g.shown[p.Widget] {
			p.Text, p.Model = newOutputText(), ""
		}
	}
}

func (g *page) view(p part, frozen bool) termtext.Buffer {
	outermost := len(g.inside) == 0
	if outermost {
		g.left, g.stale = maxViewWidgets, frozen
	}
	text := p.Text.String() // as first shown
	switch w := g.models[p.Model]; {
	case w == nil:
		text += unseenNote
	case w.Closed:
		text = ""
	case w.State.Kind() == "":
		label := "[now, in a widget whose creation kerneltap did not see] "
		if w.Stale || frozen {
			label = "[last seen in a widget whose creation kerneltap did not see] "
		}
		text += label + cmp.Or(w.html(), "value="+string(w.State["value"]))
	case w.State.Standard():
		if text = g.words(p.Model); text != "" && outermost {
			label := "[widget]"
			if g.stale {
				label = "[widget, as last seen]"
			}
			if strings.Contains(text, "\n") {
				text = label + "\n" + text
			} else {
				text = label + " " + text
			}
		}
	}
	buffer := outputText(text)
	buffer.EndLine()
	return buffer
}

func (g *page) words(id key) string {
	w := g.models[id]
	switch g.left--; {
	case g.left == -1:
		return "[more widgets]"
	case g.left < 0 || slices.Contains(g.inside, id) || w != nil && w.Closed:
		return ""
	case w == nil || w.State.Kind() == "":
		return "[a widget whose creation kerneltap did not see]"
	case !w.State.Standard():
		return "[" + w.State.Kind() + ", which draws itself]"
	}
	if layout := g.models[reference(rawJSON(w.State["layout"]))]; layout != nil && layout.State.Hides() {
		return ""
	}
	g.inside = append(g.inside, id)
	defer func() { g.inside = g.inside[:len(g.inside)-1] }()
	if w.State["children"] != nil {
		return g.box(w)
	}
	g.stale = g.stale || w.Stale
	switch kind := w.State.Kind(); kind {
	case "Output":
		text := strings.TrimRight(g.text(&w.Output), "\n")
		g.shown[id] = true
		return cmp.Or(text, "Output (empty)")
	case "HTML", "HTMLMath":
		return strings.TrimSpace(w.State.Text("description") + " " + w.html())
	case "Label":
		return w.State.Text("value")
	default:
		return w.control(kind)
	}
}

func (g *page) box(w *model) string {
	children, kind := w.children(), w.State.Kind()
	if bar := g.progressBar(children); bar != "" {
		return bar
	}
	titles := slices.Collect(rawJSON(w.State["titles"]).items())
	var items []string
	for i, child := range children {
		selected := string(w.State["selected_index"]) == strconv.Itoa(i)
		if kind == "Stack" && !selected {
			continue
		}
		if kind == "Tab" || kind == "Accordion" {
			heading := fmt.Sprintf("%s %d", kind, i)
			if i < len(titles) {
				heading += " " + strconv.Quote(titles[i].text(nameBytes))
			}
			if selected {
				heading += " (open)"
			}
			items = append(items, heading+":")
		}
		if text := g.words(child); text != "" {
			items = append(items, text)
		}
	}
	if row := strings.Join(items, "  "); kind == "HBox" && !strings.Contains(row, "\n") {
		return row
	}
	return strings.Join(items, "\n")
}

// progressBar gives tqdm's line, if these are its bar and the two texts that hold the figures.
func (g *page) progressBar(children []key) string {
	if len(children) != 3 {
		return ""
	}
	var parts [3]*model
	for i, kind := range []string{"HTML", "FloatProgress", "HTML"} {
		if parts[i] = g.models[children[i]]; parts[i] == nil || parts[i].State.Kind() != kind {
			return ""
		}
	}
	if !strings.Contains(parts[2].State.Text("value"), figureSpace) {
		return ""
	}
	g.stale = g.stale || parts[2].Stale
	line := strings.TrimSpace(parts[0].html() + " " + parts[2].html())
	if parts[1].State.Text("bar_style") == "danger" {
		line += " (stopped early)"
	}
	return line
}

func (w *model) html() string {
	return strings.TrimSpace(richtext.FromHTML(strings.ReplaceAll(w.State.Text("value"), figureSpace, " ")))
}

// control describes an input, a button or a bar much as its repr would.
func (w *model) control(kind string) string {
	var facts []string
	value, description := w.value(), w.State.Text("description")
	switch {
	case description != "" && w.State["value"].Kind() == '"':
		// Side by side, so that the value is redacted if the name tells of a secret.
		facts, value = append(facts, strconv.Quote(strings.TrimRight(description, ": "))+": "+value), ""
	case description != "":
		facts = append(facts, "description="+strconv.Quote(description))
	}
	if value != "" {
		facts = append(facts, "value="+value)
	}
	for _, bound := range []string{"min", "max"} {
		if number := w.State[bound]; number.Kind() == '0' && kind != "FloatLogSlider" { // whose bounds are exponents
			facts = append(facts, bound+"="+string(number))
		}
	}
	return kind + "(" + strings.Join(facts, ", ") + ")"
}

func (w *model) value() string {
	if index := rawJSON(w.State["index"]); index != nil {
		labels := slices.Collect(rawJSON(w.State["_options_labels"]).items())
		label := func(index rawJSON) string {
			switch i, err := strconv.Atoi(string(index)); {
			case err != nil:
				return string(index)
			case i < 0 || i >= len(labels):
				return "option " + string(index)
			default:
				return strconv.Quote(labels[i].text(nameBytes))
			}
		}
		if !index.is('[') {
			return label(index)
		}
		var chosen []string
		for item := range index.items() {
			chosen = append(chosen, label(item))
		}
		return "[" + strings.Join(chosen, ", ") + "]"
	}
	value := rawJSON(w.State["value"])
	var moment []string
	if value.get("year") != nil { // months count from 0, as in JavaScript
		moment = append(moment, fmt.Sprintf("%d-%02d-%02d", value.get("year").count(), value.get("month").count()+1, value.get("date").count()))
	}
	if value.get("hours") != nil {
		moment = append(moment, fmt.Sprintf("%02d:%02d:%02d", value.get("hours").count(), value.get("minutes").count(), value.get("seconds").count()))
	}
	switch {
	case moment != nil && w.State.Kind() == "Datetime":
		return strings.Join(moment, " ") + " UTC"
	case moment != nil:
		return strings.Join(moment, " ")
	case value.is('"'):
		return strconv.Quote(w.State.Text("value"))
	}
	return string(value)
}
