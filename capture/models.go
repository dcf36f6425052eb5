package capture

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/widgets"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// modelOverhead makes small widgets count towards the byte limit.
const modelOverhead = 512

// model is one widget's present state. One with no Kind was first seen in a change.
type model struct {
	State  widgets.State `msgpack:"state"`
	Output output        `msgpack:"output"` // of an Output widget
	Seq    uint64        `msgpack:"seq"`    // of its last change
	Size   int           `msgpack:"size"`
	Stale  bool          `msgpack:"stale"` // a change to it may have been lost
	Closed bool          `msgpack:"closed"`
}

// trackModels follows a comm message. One that was already followed does no harm if all later ones come again too.
func (s *state) trackModels(m *kernelproto.Message, content rawJSON) bool {
	change, ok := widgets.Read(m.Header.Type, content)
	if !ok {
		return false
	}
	id, data := keyOf(change.ID), change.Data
	switch {
	case m.Header.Type == "comm_close":
		return s.closeModel(id)
	case m.Header.Type == "comm_open":
		return s.Life.Models[id] == nil && s.setModel(id, data.State, content.get("data", "state", "outputs"))
	case data.Method == "update_states":
		for _, name := range slices.Sorted(maps.Keys(data.States)) {
			state := data.States[name].State
			s.setModel(keyOf(name), state, rawJSON(state["outputs"]))
		}
		return true
	}
	echo := data.Method == "echo_update"
	known := s.Life.Models[id]
	switch {
	case data.State.Kind() != "" || known == nil && data.State.Hides():
	case known == nil || known.State.Kind() == "" && known.State["value"] != nil:
		return s.trackUnseen(m, id, data.State, echo)
	case known.Closed || known.State.Kind() == "Password" || known.State.Kind() != "" && !known.State.Standard():
		return false
	}
	var outputs rawJSON
	if !echo { // a page's account of the outputs lags behind the messages that it is made from
		outputs = content.get("data", "state", "outputs")
	}
	if r := s.runOfRequest(m); r != nil {
		s.resume(r)
	}
	return s.setModel(id, data.State, outputs)
}

// trackUnseen follows the value of a widget whose creation was not seen. That may be a Password,
// so of text it takes only tqdm's, which is padded with figure spaces.
func (s *state) trackUnseen(m *kernelproto.Message, id key, change widgets.State, echo bool) bool {
	known := s.Life.Models[id]
	switch value := change["value"]; value.Kind() {
	case '0', 't', 'f':
	case '"':
		if echo || known == nil && !strings.Contains(change.Text("value"), figureSpace) {
			return false
		}
	default:
		return false
	}
	s.setModel(id, widgets.State{"value": change["value"]}, nil)
	if m.Parent.Type == executeRequest && !s.hidden(m) && known == nil {
		s.write(place{run: s.runFor(m)}, func(o *output) { o.showView("", "", id, newOutputText()) })
	} else if r := s.runOfRequest(m); r != nil {
		s.resume(r)
	}
	return true
}

func (s *state) setModel(id key, change widgets.State, outputs rawJSON) bool {
	w := s.Life.Models[id]
	if w == nil {
		if w = new(model); s.Life.Models == nil {
			s.Life.Models = map[key]*model{}
		}
		s.Life.Models[id] = w
	}
	if w.State == nil {
		w.State = widgets.State{}
	}
	maps.Copy(w.State, change)
	delete(w.State, "outputs")
	if outputs.is('[') {
		s.listOutputs(w, outputs)
	}
	w.Stale = w.Stale && change["value"] == nil && change["index"] == nil && !outputs.is('[')
	s.touch(w)
	return true
}

// listOutputs replaces what an Output widget shows.
func (s *state) listOutputs(w *model, outputs rawJSON) {
	w.Output = output{}
	for item := range outputs.items() {
		switch item.get("output_type").text(nameBytes) {
		case "stream":
			w.Output.stream("", item.get("name").text(nameBytes) == "stderr", item.get("text"))
		case "error":
			w.Output.show("", "", outputText(item.get("ename").field()+": "+item.get("evalue").field()))
		default:
			data := readBundle(item.get("data"))
			hasImage := len(data.formats(data.chart())) > 0
			w.Output.showView("", "", data.model(), data.text(hasImage))
			if hasImage {
				w.Output.show("", "", outputText(imageMark))
			}
		}
		s.compact(&w.Output)
	}
}

func (b bundle) model() key { return b[mimeWidget].get("model_id").key() }

// touch must follow every change to a model.
func (s *state) touch(w *model) {
	s.Life.ModelSeq++
	w.Seq = s.Life.ModelSeq
	s.measureModel(w)
}

func (s *state) measureModel(w *model) {
	size := modelOverhead + s.compact(&w.Output)
	for name, value := range w.State {
		size += len(name) + len(value)
	}
	s.Life.ModelBytes += size - w.Size
	w.Size = size
}

// closeModel takes a widget off the page, as tqdm does with a bar that it does not leave.
func (s *state) closeModel(id key) (changed bool) {
	remove := func(o *output) bool {
		before := len(o.Parts)
		o.Parts = slices.DeleteFunc(o.Parts, func(p part) bool { return p.Model == id })
		return len(o.Parts) < before
	}
	for _, r := range s.currentRuns() {
		if remove(&r.Text) {
			s.measure(r)
			changed = true
		}
	}
	for _, w := range s.Life.Models {
		if remove(&w.Output) {
			s.measureModel(w)
			changed = true
		}
	}
	if w := s.Life.Models[id]; w != nil {
		w.State, w.Output, w.Closed = nil, output{}, true
		s.measureModel(w)
		changed = true
	}
	return changed
}

// evictModels keeps the views that changed last, and then the newest widgets that no run shows.
func (s *state) evictModels() {
	if s.Life.ModelBytes <= limits.WidgetBytes {
		return
	}
	type view struct {
		run  *run
		part int
		seq  uint64
	}
	var views []view
	for _, r := range s.currentRuns() {
		for i, p := range r.Text.Parts {
			if p.Model != "" {
				views = append(views, view{r, i, s.lastChange(p.Model)})
			}
		}
	}
	kept, size := map[key]*model{}, 0
	keep := func(limit int, ids ...key) bool {
		total := size
		for _, id := range ids {
			if kept[id] == nil {
				total += s.Life.Models[id].Size
			}
		}
		if total > limit {
			return false
		}
		for _, id := range ids {
			kept[id] = s.Life.Models[id]
		}
		size = total
		return true
	}
	slices.SortStableFunc(views, func(a, b view) int { return cmp.Compare(b.seq, a.seq) })
	for _, v := range views {
		if !keep(limits.WidgetBytes/2, s.tree(v.run.Text.Parts[v.part].Model)...) {
			s.freeze(&v.run.Text, v.part)
		}
	}
	for _, v := range views {
		s.measure(v.run)
	}
	newestFirst := func(a, b key) int {
		return cmp.Or(cmp.Compare(s.Life.Models[b].Seq, s.Life.Models[a].Seq), cmp.Compare(a, b))
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.Life.Models), newestFirst) {
		keep(limits.WidgetBytes*3/4, id)
	}
	s.Life.Models, s.Life.ModelBytes = kept, size
}

// tree returns the known widgets that make up a view, as far as they are shown.
func (s *state) tree(root key) (ids []key) {
	for queue := []key{root}; len(queue) > 0 && len(ids) < 2*maxViewWidgets; queue = queue[1:] {
		w := s.Life.Models[queue[0]]
		if w == nil || slices.Contains(ids, queue[0]) {
			continue
		}
		ids = append(ids, queue[0])
		queue = append(append(queue, w.children()...), reference(rawJSON(w.State["layout"])))
		for _, p := range w.Output.Parts {
			queue = append(queue, p.Model)
		}
	}
	return ids
}

func (s *state) lastChange(root key) (seq uint64) {
	for _, id := range s.tree(root) {
		seq = max(seq, s.Life.Models[id].Seq)
	}
	return seq
}

func (w *model) children() (ids []key) {
	for child := range rawJSON(w.State["children"]).items() {
		ids = append(ids, reference(child))
	}
	return ids
}

func reference(value rawJSON) key {
	return keyOf(strings.TrimPrefix(value.text(chunkBytes), "IPY_MODEL_"))
}
