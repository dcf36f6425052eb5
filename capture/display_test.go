package capture

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestUpdates(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	f.showAs(p, "display_data", "plot", picture("red"))
	f.showAs(p, "display_data", "text", object{"text/plain": "0%"})
	f.showAs(p, "display_data", "slot", object{})
	f.print(p, "after\n")
	f.show(p, picture("other"))
	red := f.Images()[0]
	f.idle(p)

	q := f.begin(cell("b"), 2, "b")
	f.showAs(q, "update_display_data", "plot", picture("blue"))
	f.showAs(q, "update_display_data", "text", object{"text/plain": "100%"})
	f.showAs(q, "update_display_data", "slot", picture("filled"))
	f.wantRuns(t, "1|a|ok|100%\nafter\n", "2|b|running|")
	f.wantImages(t, "blue other filled")
	images := f.Images()
	equal(t, []any{images[0].ID, images[0].Seq, images[2].Count}, []any{red.ID, uint64(3), 1})

	late := newFeed()
	late.showAs(q, "update_display_data", "plot", picture("blue"))
	equal(t, late.Images()[0].ID, red.ID)

	f.showAs(q, "update_display_data", "plot", object{"text/plain": "gone"})
	f.wantImages(t, "other filled")
	equal(t, f.Runs()[0].Output, "gone\n100%\nafter\n")
}

func TestAnimationKeepsRealPlots(t *testing.T) {
	for _, wait := range []bool{true, false} {
		f := newFeed()
		f.show(f.begin(cell("a"), 1, "a"), picture("real"))
		p := f.begin(cell("b"), 2, "b")
		for i := range 50 {
			f.print(p, fmt.Sprintln("frame", i))
			f.show(p, picture(fmt.Sprint("left", i)))
			f.show(p, picture(fmt.Sprint("right", i)))
			f.send(p, "clear_output", object{"wait": wait})
		}
		f.wantImages(t, "real left49 right49")
		equal(t, f.Runs()[1].Output, map[bool]string{true: "frame 49\n"}[wait])
		equal(t, f.Summary().DroppedImages, 0)
	}
}

func TestOutputWidgetIsItsOwnArea(t *testing.T) {
	f := newFeed()
	draw := func(p kernelproto.Header, widget, frame string) {
		take := func(id string) {
			f.send(p, "comm_msg", object{"comm_id": widget, "data": object{"method": "update", "state": object{"msg_id": id}}})
		}
		take(p.ID)
		f.send(p, "clear_output", object{"wait": true})
		f.print(p, frame+"\n")
		f.show(p, picture(frame))
		take("")
	}
	p := f.begin(cell("a"), 1, "a")
	f.print(p, "cell\n")
	f.show(p, picture("real"))
	draw(p, "w1", "first")
	draw(p, "w2", "second")
	f.idle(p)
	for i := range 50 {
		draw(kernelproto.Header{ID: fmt.Sprint(i), Type: "comm_msg"}, "w1", fmt.Sprint(i))
	}
	f.wantImages(t, "real second 49")
	f.wantRuns(t, "1|a|ok|cell\nsecond\n", "0||ok|49\n")
}

func TestRichText(t *testing.T) {
	const htmlObject = "<IPython.core.display.HTML object>"
	vega := `{"$schema": "v", "title": {"text": "Cars"}, "layer": [{"mark": {"type": "bar"},
		"encoding": {"x": {"field": "year"}, "y": {"aggregate": "mean", "field": "mpg"}}}, {"mark": "rule"}]}`
	const vegaLine = `[Vega-Lite chart "Cars": bar, x=year, y=mean(mpg); rule]`
	for name, c := range map[string]struct {
		data object
		want string
	}{
		"list of lines": {object{"text/plain": []string{"a\n", "b"}}, "a\nb"},
		"LaTeX":         {object{"text/latex": "$x$", "text/plain": "<IPython.core.display.Latex object>"}, "$x$"},
		"JSON":          {object{"application/json": object{"a": "<é>"}}, `{"a":"<é>"}`},
		"table":         {object{"text/html": "<b>x</b>", "text/plain": "   a\n0  1"}, "   a\n0  1"},
		"only a repr":   {object{"text/plain": "<m.Thing at 0x1f>"}, "<m.Thing at 0x1f>"},
		"script":        {object{"text/html": "<script>a<b</script>", "text/plain": htmlObject}, ""},
		"HTML": {object{"text/plain": htmlObject, "text/html": `<style>p{}</style><h1>A &amp; <b>B</b>C</h1>
			<table><tr><th>a</th> <th>b</th><th>c</th></tr><tr><td>1</td><td></td><td>3</td></tr></table><pre> x  y</pre>`},
			"A & BC\na\tb\tc\n1\t\t3\n x  y"},
		"empty first cell": {object{"text/html": "<p>t</p><tr><th></th><th>b</th></tr>"}, "t\n\tb"},
		"figure":           {picture("p"), ""},
		"text with image":  {object{"image/png": "AA==", "text/plain": "Mol(C6H6)"}, "Mol(C6H6)"},
		"widget":           {object{"application/vnd.jupyter.widget-view+json": object{}, "text/plain": "0%"}, "[widget, as first shown] 0%"},
		"Vega-Lite":        {object{"application/vnd.vegalite.v5+json": jsonValue(vega)}, vegaLine},
		"Altair":           {object{"text/html": "<script>(function(spec, embedOpt){vegaEmbed()})(" + vega + ", {});</script>"}, vegaLine},
		"Plotly page": {object{"text/html": `<script>Plotly.newPlot( "id", [{"name": "n", "x": ["a", "b"], "y": [1, null, -2.5]}], {"title": "T"})</script>`},
			`[Plotly chart "T": scatter "n", x (2 values: a, b), y (3 values, -2.5 to 1)]`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeed()
			f.show(f.begin(cell("a"), 1, "a"), c.data)
			equal(t, strings.TrimSuffix(f.Runs()[0].Output, "\n"), c.want)
		})
	}
}

type jsonValue string

func (v jsonValue) MarshalJSON() ([]byte, error) { return []byte(v), nil }

func TestImageEncodings(t *testing.T) {
	for _, value := range []any{"aGk/Pz8=", "aGk/\r\nPz8=\n", "aGk/ Pz8", []string{"aGk/\n", "Pz8="}, "data:image/png;base64,aGk/Pz8=", jsonValue(`"aGk\/Pz8="`)} {
		f := newFeed()
		f.show(cell("a"), object{"image/jpg": value})
		f.wantImages(t, "hi???")
		equal(t, f.Images()[0].Formats[0].MIME, "image/jpeg")
	}
}
