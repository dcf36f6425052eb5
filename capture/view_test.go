package capture

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func (f *feed) create(p kernelproto.Header, id, kind string, attributes object) {
	state := object{"_model_name": kind + "Model", "_model_module": "@jupyter-widgets/controls"}
	maps.Copy(state, attributes)
	f.send(p, "comm_open", object{"comm_id": id, "target_name": "jupyter.widget", "data": object{"state": state}})
}

func (f *feed) set(p kernelproto.Header, method, id string, state object) {
	f.send(p, "comm_msg", object{"comm_id": id, "data": object{"method": method, "state": state}})
}

func (f *feed) view(p kernelproto.Header, id string) {
	f.show(p, object{mimeWidget: object{"model_id": id}, "text/plain": "first"})
}

func (f *feed) bar(p kernelproto.Header, id string) {
	f.create(p, id+"l", "HTML", object{"value": "0%"})
	f.create(p, id+"b", "FloatProgress", object{"value": 0})
	f.create(p, id+"r", "HTML", object{"value": figureSpace + "0/9"})
	f.create(p, id, "HBox", object{"children": []string{"IPY_MODEL_" + id + "l", "IPY_MODEL_" + id + "b", "IPY_MODEL_" + id + "r"}})
	f.view(p, id)
}

func TestInputsInWords(t *testing.T) {
	for _, c := range []struct {
		kind          string
		first, change object
		want          string
	}{
		{"IntSlider", object{"description": "n", "value": 1, "min": 0, "max": 9}, object{"value": 7}, `IntSlider(description="n", value=7, min=0, max=9)`},
		{"Dropdown", object{"_options_labels": []string{"a", "b"}, "index": 0}, object{"index": 1}, `Dropdown(value="b")`},
		{"SelectMultiple", object{"_options_labels": []string{"a", "b"}}, object{"index": []int{0, 5}}, `SelectMultiple(value=["a", option 5])`},
		{"Text", object{"description": "City:"}, object{"value": "Köln"}, `Text("City": "Köln")`},
		{"Password", object{"value": "old"}, object{"value": "new"}, `Password()`},
		{"DatePicker", nil, object{"value": object{"year": 2024, "month": 0, "date": 31}}, `DatePicker(value=2024-01-31)`},
		{"VBox", nil, object{"children": []string{"IPY_MODEL_w", "IPY_MODEL_old"}}, `[a widget whose creation kerneltap did not see]`},
	} {
		f := newFeed()
		p := f.begin(cell("a"), 1, "a")
		f.create(p, "w", c.kind, c.first)
		f.view(p, "w")
		f.idle(p)
		f.set(kernelproto.Header{ID: "page", Type: "comm_msg"}, "echo_update", "w", c.change)
		f.wantRuns(t, "1|a|ok|[widget] "+c.want+"\n")

		saved, err := f.Save()
		equal(t, err, nil)
		f = newFeed()
		equal(t, f.Restore(saved), nil)
		f.wantRuns(t, "1|a|ok|[widget] "+c.want+"\n")
		f.Restarted()
		f.wantRuns(t, "1|a|ok|[widget, as last seen] "+c.want+"\n")
	}
}

func TestAWidgetAfterAGapAndHidden(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	f.create(p, "w", "Label", object{"value": "one", "layout": "IPY_MODEL_l"})
	f.view(p, "w")
	f.NoteGap()
	f.wantRuns(t, "1|a|unknown|[widget, as last seen] one\n"+gapNote+"\n")
	f.set(p, "update", "w", object{"value": "two"})
	f.wantRuns(t, "1|a|running|[widget] two\n"+gapNote+"\n")
	f.set(p, "update", "l", object{"display": "none"})
	f.wantRuns(t, "1|a|running|"+gapNote+"\n")
	f.set(p, "update", "l", object{"display": nil})
	f.wantRuns(t, "1|a|running|[widget] two\n"+gapNote+"\n")
}

func TestWidgetsFromBeforeListening(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	f.view(p, "box")
	f.set(p, "update", "text", object{"value": figureSpace + "3/9"})
	f.set(p, "update", "text", object{"value": figureSpace + "4/9"})
	f.set(p, "update", "password", object{"value": "hunter2"})
	f.wantRuns(t, "1|a|running|[widget, as first shown] first\n"+unseenNote+"\n[now, in a widget whose creation kerneltap did not see] 4/9\n")
}

func TestAnOuterBarOutlivesThousandsOfInnerOnes(t *testing.T) {
	for _, leave := range []bool{true, false} {
		f := newFeed()
		p := f.begin(cell("a"), 1, "a")
		f.bar(p, "outer")
		const inner = 1000
		for i := range inner {
			id := fmt.Sprint(i)
			if f.bar(p, id); !leave {
				f.send(p, "comm_close", object{"comm_id": id})
			}
			f.set(p, "update", "outerr", object{"value": fmt.Sprint(figureSpace, i+1, "/", inner)})
		}
		first, rest, _ := strings.Cut(f.Runs()[0].Output, "\n")
		equal(t, []any{first, strings.Count(rest, "0/9")}, []any{"[widget] 0% 1000/1000", map[bool]int{true: inner}[leave]})
		if held := f.state.Life.ModelBytes; held > limits.WidgetBytes || len(f.state.Life.Models) >= 4*inner {
			t.Errorf("%d widgets in %d bytes", len(f.state.Life.Models), held)
		}
	}
}
