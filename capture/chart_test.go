package capture

import (
	"strings"
	"testing"
)

func TestChartsAreImages(t *testing.T) {
	const lite = `{"$schema":"s/vega-lite/v6.json","data":{"name":"d"},"encoding":{"x":{"field":"day","title":"Day"}},` +
		`"layer":[{"mark":"line","encoding":{"y":{"field":"n","aggregate":"sum"},"color":{"field":"password"}}}],` +
		`"datasets":{"d":[{"day":"a","n":3,"password":"p"},{"day":"b","n":-1},{"day":"c"},{"day":"d"},{"day":"e"}]}}`
	const liteLine = `Vega-Lite chart: line, x=day "Day" (5 values, first a, last e), y=sum(n) of (2 values, -1 to 3), color=password (1 value(s))`
	const vega = `{"$schema":"s/vega/v6.json","title":"T","axes":[{"scale":"x","title":"Day"}],"marks":[{"type":"rect","from":{"data":"d"}}]}`
	const plotly = `{"data":[{"type":"heatmap","x":{"dtype":"i1","bdata":"/wU="},"z":[[1,2],[3,null]]}],"layout":{}}`
	const plotlyLine = "Plotly chart: heatmap, x (2 values, -1 to 5), z (4 values, 1 to 3)"
	traces := string(rawJSON(plotly).get("data"))
	for name, c := range map[string]struct {
		data                object
		mime, spec, summary string
	}{
		"Vega-Lite":     {object{"application/vnd.vegalite.v6.json": jsonValue(lite)}, mimeVegaLite, lite, liteLine},
		"Altair":        {object{"text/html": "(function(spec){vegaEmbed()})(" + lite + ", {})"}, mimeVegaLite, lite, liteLine},
		"a page's Vega": {object{"text/html": "var spec = " + vega + "; vegaEmbed()"}, mimeVega, vega, `Vega chart "T": x axis "Day"; rect of "d"`},
		"Plotly":        {object{"application/vnd.plotly.v1+json": jsonValue(plotly)}, mimePlotly, plotly, plotlyLine},
		"Plotly's page": {object{"text/html": `Plotly.newPlot("id", ` + traces + `, {}, {})`}, mimePlotly, plotly, plotlyLine},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeed()
			f.show(cell("a"), c.data)
			saved, err := f.Save()
			equal(t, err, nil)
			equal(t, f.Restore(saved), nil)
			f.wantImages(t, c.spec)
			equal(t, f.Images()[0].Chart, c.summary)
			equal(t, strings.HasPrefix(f.Images()[0].Formats[0].MIME, c.mime), true)
		})
	}
}

func TestOutputWidgetLists(t *testing.T) {
	f := newFeed()
	a := f.begin(cell("a"), 1, "a")
	send := func(method string, state object) {
		f.send(a, "comm_msg", object{"comm_id": "w", "data": object{"method": method, "state": state}})
	}
	list := func(method string, names ...string) {
		outputs := []object{{"output_type": "stream", "text": "x"}}
		for _, name := range names {
			outputs = append(outputs, object{"output_type": "display_data", "data": picture(name)})
		}
		send(method, object{"outputs": outputs})
	}
	send("update", object{"msg_id": "a"})
	f.show(a, picture("with"))
	send("update", object{"msg_id": ""})
	list("update", "with", "one")
	list("echo_update", "with", "one")
	list("update", "with", "one", "two", "two")
	list("update", "with", "one", "two", "two")
	f.wantImages(t, "with one two two")
	equal(t, len(f.Runs()[0].ImageIDs), 4)

	for _, frame := range []string{"first", "second", "last"} {
		list("update")
		list("update", frame)
	}
	f.wantImages(t, "with last")
}
