package e2e

import (
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// hasColour is for a chart's marks, which a renderer can lose without failing.
func hasColour(t *testing.T, picture image.Image, want color.RGBA) {
	t.Helper()
	count, bounds := 0, picture.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == want {
				count++
			}
		}
	}
	if count < 500 {
		t.Errorf("%d pixels of %v in a picture of %v", count, want, bounds.Size())
	}
}

func readPNG(t *testing.T, path string) image.Image {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	picture, err := png.Decode(file)
	must(t, err)
	return picture
}

func TestCharts(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	red, blue := color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	kernel.MustRun(`import altair as alt, ipywidgets, kaleido, pandas as pd, plotly.express as px, PIL.Image
from IPython.display import SVG
df = pd.DataFrame({"city": ["Oslo", "Rome"], "sales": [2, 5]})
bars = alt.Chart(df, title="Sales").mark_bar(color="red").encode(x="city", y="sales")`)
	for _, module := range []string{"vl_convert", "kaleido", "json"} {
		writeFile(t, filepath.Join(sb.Workspace, module+".py"), "raise SystemExit('the workspace was imported')")
	}
	server := sb.Command(kerneltest.Binary(t), "mcp", "--execute", "allow")
	server.Env = append(server.Env, "PYTHONPATH="+sb.Workspace)
	a := startAgentCommand(t, server)
	a.call("get_images", nil).succeeds()

	t.Log("the kernel's own environment has the renderers")
	a.run(kernel, `display(bars, SVG('<svg xmlns="http://www.w3.org/2000/svg" width="800" height="90"><circle r="50" fill="blue"/></svg>'))`)
	r := a.call("get_images", nil).has("Captured 2 image(s)", "vega-lite, ", "svg 800x90").lacks("not shown")
	if len(r.pictures) != 2 {
		t.Fatal(r.text)
	}
	hasColour(t, r.pictures[0], red)
	hasColour(t, r.pictures[1], blue)
	a.call("get_activity", args{"limit": 1}).has(`[Vega-Lite chart "Sales": bar, x=city (2 values: Oslo, Rome), y=sales (2 values, 2 to 5)]`)

	t.Log("saving")
	id := r.find(`(i\w+) vega-lite`)
	a.call("save_image", args{"id": id, "path": "sales.png"}).succeeds()
	hasColour(t, readPNG(t, filepath.Join(sb.Workspace, "sales.png")), red)
	a.call("save_image", args{"id": id, "path": ".mcp.json"}).fails("INVALID_INPUT").has(".vl.json", ".png")
	a.call("save_image", args{"id": id, "path": "sales.vl.json"}).succeeds()
	spec, err := os.ReadFile(filepath.Join(sb.Workspace, "sales.vl.json"))
	must(t, err)
	requireParts(t, string(spec), `{"config"`, `"Oslo"`)

	t.Log("a variable")
	r = a.call("get_images", args{"variable": "bars"}).has("Drew bars: vega-lite, ", "drawn at")
	hasColour(t, r.pictures[0], red)
	a.call("get_images", args{"variable": "bars", "ids": []string{id}}).fails("INVALID_INPUT")
	a.call("get_images", args{"variable": "nothing"}).fails("NOT_FOUND")
	a.call("get_images", nil).has("Captured 0 image(s)")
	runCommand(t, sb, 0, "images", "--variable", "bars", "--save", "out")
	hasColour(t, readPNG(t, filepath.Join(sb.Workspace, "out", "bars.png")), red)

	cell := kernel.Hold("pass", "pass")
	a.call("get_images", args{"variable": "bars"}).fails("KERNEL_BUSY")
	requireParts(t, runCommand(t, sb, 2, "images", "--variable", "bars").stderr.String(), "only between cells")
	cell.Release()
	cell.Wait()

	t.Log("the agent's own chart")
	a.call("execute_code", args{"code": "bars"}).has("vega-lite, ", "drawn at")

	t.Log("a chart that needs the network")
	a.run(kernel, `px.scatter_geo(lat=[1], lon=[2], title="Ports").show()`)
	a.call("get_images", nil).hasWidths().has("not shown: plotly, ", "needs a map from the network", `Plotly chart "Ports": scattergeo, lat (1)`)

	t.Log("an Output widget")
	a.run(kernel, `out = ipywidgets.Output(); display(out)
with out: display(PIL.Image.new("RGB", (10, 5)))
out.append_display_data(PIL.Image.new("RGB", (11, 5)))
out.append_stdout("text")
out.append_display_data(PIL.Image.new("RGB", (12, 5)))`)
	a.call("get_images", nil).hasWidths(10, 11, 12)
	a.run(kernel, "out.send_state(); out.append_stdout('more')")
	a.call("get_images", nil).hasWidths()

	t.Run("Plotly", func(t *testing.T) {
		kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
		a.run(kernel, `figure = px.bar(df, x="city", y="sales", color_discrete_sequence=["blue"])
figure.show(); figure.update_layout(width=400).show(renderer="notebook_connected")`)
		for _, width := range []int{400, 700} {
			r := a.call("get_images", args{"limit": 1})
			r.t = t
			for _, picture := range r.hasWidths(width).pictures {
				hasColour(t, picture, blue)
			}
		}
	})
}

func TestChartsAreRecorded(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	runCommand(t, sb, 0, "connect", "a.ipynb")
	defer runCommand(t, sb, 0, "disconnect", "a.ipynb")
	kernel.MustRun(`import ipywidgets, PIL.Image
display({"application/vnd.plotly.v1+json": {"data": [{"type": "bar", "y": [2, 5]}]}}, raw=True)
out = ipywidgets.Output()
for width in 11, 12: out.append_display_data(PIL.Image.new("RGB", (width, 5)))`)
	var listed string
	kerneltest.Eventually(t, "the recording to hold the images", func() bool {
		listed = runCommand(t, sb, 0, "images").stdout.String()
		return strings.Contains(listed, "png 12x5")
	})
	requireParts(t, listed, "Captured 3 image(s)", "[Plotly chart: bar, y (2 values, 2 to 5)]", "png 11x5")
}
