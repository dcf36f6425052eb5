//go:build unix

package charts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

var red, blue = color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %q, want %q in it", fmt.Sprint(got), want)
	}
}

func chart(format, data string) *imaging.Undrawn {
	return &imaging.Undrawn{Info: imaging.Info{Format: format}, Data: []byte(data)}
}

func shows(t *testing.T, data []byte, want color.RGBA) bool {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	must(t, err)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == want {
				return true
			}
		}
	}
	return false
}

// redPicture is offered as a file and on a server, which must see no connection.
func redPicture(t *testing.T) (path, url string) {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, 8, 8))
	draw.Draw(picture, picture.Rect, image.NewUniform(red), image.Point{}, draw.Src)
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	path = filepath.Join(t.TempDir(), "red.png")
	must(t, os.WriteFile(path, file.Bytes(), 0o600))

	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(filepath.Dir(path))))
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	t.Cleanup(func() {
		if server.Close(); connections.Load() > 0 {
			t.Error("a renderer connected to the server")
		}
	})
	return path, server.URL + "/red.png"
}

func svgRenderers(t *testing.T) []command {
	t.Helper()
	return append(findPrograms(t.Context(), 0).svg, scripts([]string{kerneltest.Current(t).Python}, imaging.FormatSVG, "")...)
}

func TestTextSurvivesAMissingFont(t *testing.T) {
	const svg = `<svg width="200" height="40"><style>.a { font-family: Nowhere }</style><text y="20" fill="red">M</text>
<text x="40" y="20" fill="blue" class="a">M</text><text x="80" y="20" fill="lime" style="font: 20px 'No Such'">M</text></svg>`
	for _, renderer := range svgRenderers(t) {
		drawing, err := New("", secrets.Redact).drawSVG(t.Context(), []byte(svg), []command{renderer})
		must(t, err)
		for _, colour := range []color.RGBA{red, blue, {G: 255, A: 255}} {
			if !shows(t, drawing.PNG, colour) {
				t.Errorf("%s lost the text in %v", renderer[0], colour)
			}
		}
	}
}

func TestSVGLoadsNothing(t *testing.T) {
	path, url := redPicture(t)
	sheet := filepath.Join(t.TempDir(), "red.css")
	must(t, os.WriteFile(sheet, []byte("circle { fill: red !important }"), 0o600))
	svg := strings.NewReplacer("URL", url, "FILE", path, "SHEET", sheet).Replace(`<?xml-stylesheet type="text/css" href="URL"?>
<!DOCTYPE svg SYSTEM "URL" [<!ENTITY hidden "<image href='FILE' width='9' height='9'/>">]>
<svg width="90" height="40"><style>@import url(URL); @import url(file://SHEET); @font-face { font-family: f; src: url(URL) }</style>
<image href="URL" width="9" height="9"/><image xlink:href="FILE" x="10" width="9" height="9"/><image href="file://FILE" x="20" width="9" height="9"/>
<rect x="30" width="9" height="9" fill="url(URL#p)"/><text font-family="f" y="30" fill="lime">a&nbsp;b &hidden;</text>
<a href="URL"><circle cx="70" cy="20" r="9" fill="blue"/></a></svg>`)

	for _, renderer := range svgRenderers(t) {
		t.Run(filepath.Base(renderer[0]), func(t *testing.T) {
			drawing, err := New("", secrets.Redact).drawSVG(t.Context(), []byte(svg), []command{renderer})
			must(t, err)
			contains(t, drawing.Missing, "without "+url+" and 2 more, which are not fetched")
			if shows(t, drawing.PNG, red) || !shows(t, drawing.PNG, blue) || !shows(t, drawing.PNG, color.RGBA{G: 255, A: 255}) {
				t.Error("want the circle, the text and no linked picture")
			}
		})
	}
}

func TestVegaLoadsNothing(t *testing.T) {
	path, url := redPicture(t)
	r, found := New(t.TempDir(), secrets.Redact), programs{pythons: []string{kerneltest.Current(t).Python}}
	linked := `{"mark": "bar", "data": {"url": "` + url + `"}}`
	for spec, format := range map[string]string{
		linked: imaging.FormatVegaLite,
		`{"layer": [{"transform": [{"lookup": "a", "from": {"data": {"url": "` + url + `"}}}]}]}`: imaging.FormatVegaLite,
		`{"marks": [{"type": "group", "data": [{"name": "a", "url": "` + url + `"}]}]}`:           imaging.FormatVega,
	} {
		_, err := r.draw(t.Context(), chart(format, spec), found)
		contains(t, err, "its data is at "+url+", which is not fetched")
	}
	// The renderer refuses too, should a link ever get past.
	_, err := scripts(found.pythons, imaging.FormatVegaLite, r.workspace)[0].run(t.Context(), []byte(linked))
	contains(t, err, "not allowed")

	drawing, err := r.draw(t.Context(), chart(imaging.FormatVegaLite, `{"data": {"values": [{"url": "`+url+`"}, {"url": "`+path+`"}]}, "layer": [
		{"mark": {"type": "square", "color": "blue", "opacity": 1, "size": 900}, "encoding": {"href": {"field": "url"}}},
		{"mark": {"type": "image", "width": 9, "height": 9}, "encoding": {"url": {"field": "url"}}}]}`), found)
	must(t, err)
	contains(t, drawing.Missing, "not fetched")
	if shows(t, drawing.PNG, red) || !shows(t, drawing.PNG, blue) {
		t.Error("want the square and no linked picture")
	}

	drawing, err = r.draw(t.Context(), chart(imaging.FormatVega, `{"width": 50, "height": 50, "marks": [{"type": "rect",
		"encode": {"enter": {"width": {"value": 9}, "height": {"value": 9}, "fill": {"value": "blue"}}}}]}`), found)
	if must(t, err); !shows(t, drawing.PNG, blue) {
		t.Error("the Vega chart has no mark")
	}
}

func TestPlotlyLoadsNothing(t *testing.T) {
	kerneltest.RequireFull(t)
	kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
	path, url := redPicture(t)
	r, found := New(t.TempDir(), secrets.Redact), programs{pythons: []string{kerneltest.Current(t).Python}}
	const box = `", "xref": "paper", "yref": "paper", "x": 0, "y": 1, "sizex": 0.5, "sizey": 0.5}`
	figure := `{"data": [{"type": "bar", "y": [1], "marker": {"color": "blue"}}, {"type": "scattergl", "y": [1, 2]}],
		"layout": {"title": {"text": "$x^2$"}, "images": [{"source": "` + url + box + `, {"source": "file://` + path + box + `]}}`
	drawing, err := r.draw(t.Context(), chart(imaging.FormatPlotly, figure), found)
	must(t, err)
	contains(t, drawing.Missing, "without "+url+" and 1 more, which are not fetched, and with LaTeX as its source")
	// The browser refuses too, should a link ever get past.
	unprepared, err := scripts(found.pythons, imaging.FormatPlotly, r.workspace)[0].run(t.Context(), []byte(figure))
	must(t, err)
	for _, picture := range [][]byte{drawing.PNG, unprepared} {
		if shows(t, picture, red) || !shows(t, picture, blue) {
			t.Error("want the bar and no linked picture")
		}
	}
}

func TestPreparing(t *testing.T) {
	const token = "ghp_" + "Zq8Lm3Xv9Tb2Kc7Rw4Ny6Hd1Fs5Jg0PaUe3B"
	spec, _, err := prepareSpec(imaging.FormatPlotly, []byte(`{"data": [{"x": ["`+token+`", 12345678901234567890]}]}`), secrets.Redact)
	must(t, err)
	contains(t, string(spec), `["[REDACTED]",12345678901234567890]`)
	for _, kind := range []string{"scattergeo", "choropleth", "scattermap", "densitymapbox"} {
		_, _, err = prepareSpec(imaging.FormatPlotly, []byte(`{"data": [{"type": "`+kind+`"}]}`), secrets.Redact)
		contains(t, err, "a "+kind+" needs a map")
	}

	svg, _, err := prepareSVG(t.Context(), []byte(`<svg width="100000" height="50000"><text>a &lt; `+token+`</text></svg>`), secrets.Redact)
	must(t, err)
	contains(t, string(svg), `width="1568" height="784"`)
	contains(t, string(svg), `viewBox="0 0 100000 50000"><text>a &lt; [REDACTED]</text>`)
	_, _, err = prepareSVG(t.Context(), []byte(`<svg><g>`), secrets.Redact)
	contains(t, err, "unexpected EOF")
}

// onlyRenderer makes a shell script the one renderer on the machine, and returns the folder that it calls $HERE.
func onlyRenderer(t *testing.T, body string) string {
	t.Helper()
	folder := t.TempDir()
	text := fmt.Sprintf("#!/bin/sh\nHERE='%s' PATH=/bin:/usr/bin\n%s\n", folder, body)
	must(t, os.WriteFile(filepath.Join(folder, "resvg"), []byte(text), 0o700))
	t.Setenv("PATH", folder)
	return folder
}

func TestNoRenderer(t *testing.T) {
	t.Setenv("PATH", "")
	for format, want := range map[string]string{
		imaging.FormatPlotly: "`pip install kaleido plotly`", imaging.FormatVegaLite: "`pip install vl-convert-python`",
	} {
		_, err := New("", secrets.Redact).Draw(t.Context(), chart(format, "{}"), 0)
		contains(t, err, "no renderer was found; "+want)
	}
}

func TestWorkspaceIsNotImported(t *testing.T) {
	workspace := t.TempDir()
	must(t, exec.Command(kerneltest.Current(t).Python, "-m", "venv", "--without-pip", filepath.Join(workspace, ".venv")).Run())
	packages, err := filepath.Glob(filepath.Join(workspace, ".venv/lib/*/site-packages"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(packages[0], "editable.pth"), []byte(workspace), 0o600))
	must(t, os.WriteFile(filepath.Join(workspace, "vl_convert.py"), []byte("raise SystemExit('imported')"), 0o600))
	t.Chdir(workspace)
	t.Setenv("PYTHONPATH", workspace)
	t.Setenv("PATH", filepath.Join(workspace, ".venv/bin"))
	_, err = New(workspace, secrets.Redact).Draw(t.Context(), chart(imaging.FormatSVG, "<svg/>"), 0)
	contains(t, err, "no renderer was found")

	must(t, os.WriteFile(filepath.Join(packages[0], "vl_convert.py"), []byte("raise SystemExit('the environment is used')"), 0o600))
	_, err = New(workspace, secrets.Redact).Draw(t.Context(), chart(imaging.FormatSVG, "<svg/>"), 0)
	contains(t, err, "the environment is used")
}

func TestFailingRenderers(t *testing.T) {
	for body, want := range map[string]string{
		"echo noise >&2; echo bad path >&2; exit 1":                                 "resvg could not draw it: bad path",
		`echo "Warning (in usvg::text:129): No match for 'serif' font-family." >&2`: "no font for its text",
		"echo hello":    "the renderer gave no PNG",
		"cat /dev/zero": "larger than 32 MiB",
	} {
		onlyRenderer(t, body)
		_, err := New("", secrets.Redact).Draw(t.Context(), chart(imaging.FormatSVG, "<svg/>"), 0)
		contains(t, err, want)
	}
}

func TestSlowChartEndsWithItsChildrenAndHoldsUpNoOther(t *testing.T) {
	picture, _ := redPicture(t)
	folder := onlyRenderer(t, "if grep -q slow; then sleep 600 & echo $! > $HERE/pid; wait; fi; cat "+picture)
	r, slow := New("", secrets.Redact), chart(imaging.FormatSVG, `<svg id="slow"/>`)
	r.deadline = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := r.Draw(ctx, slow, 0)
		ended <- err
	}()
	var child int
	kerneltest.Eventually(t, "the renderer's child to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(folder, "pid"))
		child, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return child != 0
	})
	_, err := r.Draw(t.Context(), chart(imaging.FormatSVG, "<svg/>"), 0)
	must(t, err)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	kerneltest.Eventually(t, "the child to end", func() bool {
		status, err := (&process.Process{Pid: int32(child)}).Status()
		return err != nil || slices.Contains(status, process.Zombie)
	})

	r.deadline = 50 * time.Millisecond
	_, err = r.Draw(t.Context(), slow, 0)
	contains(t, err, "drawing was stopped after 50ms")
}

func TestCache(t *testing.T) {
	picture, _ := redPicture(t)
	folder := onlyRenderer(t, "printf x >> $HERE/runs; cat "+picture)
	r := New("", secrets.Redact)
	drawn := func(id, wantRuns int) {
		t.Helper()
		_, err := r.Draw(t.Context(), chart(imaging.FormatSVG, fmt.Sprintf(`<svg id="%d"/>`, id)), 0)
		must(t, err)
		if runs, _ := os.ReadFile(filepath.Join(folder, "runs")); len(runs) != wantRuns {
			t.Fatalf("%d runs after chart %d, want %d", len(runs), id, wantRuns)
		}
	}
	for id := range maxCached {
		drawn(id, id+1)
	}
	drawn(0, maxCached)
	drawn(maxCached, maxCached+1)
	drawn(0, maxCached+1)
	drawn(1, maxCached+2)
	if r.remember([32]byte{}, Drawing{PNG: make([]byte, maxCachedBytes)}); len(r.cached) != 1 {
		t.Errorf("%d drawings are kept beside one that fills the cache", len(r.cached)-1)
	}
}
