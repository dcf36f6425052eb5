// Package widgets reads the messages of the Jupyter widgets protocol, and keeps of them only what
// is needed to say in words what a page shows.
package widgets

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxAttributeBytes bounds one attribute of a widget.
const maxAttributeBytes = 64 << 10

var (
	kept = []string{
		"_model_name", "_model_module", "children", "layout", "display", "visibility", "description", "value",
		"index", "_options_labels", "min", "max", "bar_style", "titles", "selected_index", "outputs",
	}
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
)

// State is some of a widget's attributes.
type State map[string]jsontext.Value

// Message is the content of a comm message. Marshalled, it reads back the same.
type Message struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name,omitempty"`
	Data   struct {
		Method string `json:"method,omitempty"`
		State  State  `json:"state,omitempty"`
		// States answers a page that has just opened, and asks for all widgets at once.
		States map[string]struct {
			State State `json:"state"`
		} `json:"states,omitempty"`
	} `json:"data"`
}

// Read reports whether a message of this type opens, changes or closes a widget.
func Read(messageType string, content []byte) (m Message, ok bool) {
	if !strings.HasPrefix(messageType, "comm_") || json.Unmarshal(content, &m, lenient) != nil || m.ID == "" {
		return Message{}, false
	}
	m.Data.State.trim()
	for id, widget := range m.Data.States {
		if widget.State.trim(); len(widget.State) == 0 {
			delete(m.Data.States, id)
		}
	}
	switch messageType {
	case "comm_close":
		return Message{ID: m.ID}, true
	case "comm_open":
		return m, m.Target == "jupyter.widget" && len(m.Data.State) > 0
	}
	return m, slices.Contains([]string{"update", "echo_update", "update_states"}, m.Data.Method) && len(m.Data.State)+len(m.Data.States) > 0
}

// Trim returns the content with only what Read keeps, or nil if that is nothing.
func Trim(messageType string, content []byte) []byte {
	m, ok := Read(messageType, content)
	if !ok {
		return nil
	}
	trimmed, _ := json.Marshal(m, lenient) // it has just been read
	return trimmed
}

// Text returns an attribute that is a string, or else "".
func (s State) Text(name string) (text string) {
	_ = json.Unmarshal(s[name], &text, lenient)
	return text
}

// Kind is the model's name, such as IntSlider. It is empty in a change to some attributes.
func (s State) Kind() string { return strings.TrimSuffix(s.Text("_model_name"), "Model") }

// Standard reports whether the widget is one of ipywidgets' own. Others draw themselves in ways unknown.
func (s State) Standard() bool {
	return slices.Contains([]string{"@jupyter-widgets/controls", "@jupyter-widgets/output", "@jupyter-widgets/base"}, s.Text("_model_module"))
}

// Hides reports whether a Layout makes its widget invisible.
func (s State) Hides() bool { return s.Text("display") == "none" || s.Text("visibility") == "hidden" }

func (s State) trim() {
	switch kind := s.Kind(); {
	case strings.HasSuffix(kind, "Style") || kind == "Layout" && !s.Hides():
		clear(s)
	case kind == "Password":
		delete(s, "value")
	case kind != "" && !s.Standard():
		maps.DeleteFunc(s, func(name string, _ jsontext.Value) bool { return !strings.HasPrefix(name, "_model_") })
	}
	for name, value := range s {
		if !slices.Contains(kept, name) {
			delete(s, name)
		} else if len(value) > maxAttributeBytes {
			text := s.Text(name)
			// Escapes make a character six bytes at most.
			s[name], _ = json.Marshal(text[:min(len(text), maxAttributeBytes/8)]+" [... too long to keep]", lenient)
		}
	}
}
