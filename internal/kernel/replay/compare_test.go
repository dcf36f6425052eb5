package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

type object = map[string]any

func stream(name, text string) object {
	return object{"output_type": "stream", "name": name, "text": text}
}
func stdout(text string) []object { return []object{stream("stdout", text)} }
func stderr(text string) []object { return []object{stream("stderr", text)} }
func shown(data object) []object  { return []object{{"output_type": "display_data", "data": data}} }
func plain(text string) []object  { return shown(object{plainType: text}) }

func code(source string, saved []object, tags ...string) object {
	return object{"cell_type": "code", "source": source, "execution_count": 1, "outputs": append([]object{}, saved...), "metadata": object{"tags": append([]string{}, tags...)}}
}

func book(t testing.TB, cells ...object) *Notebook {
	t.Helper()
	data, _ := json.Marshal(object{"nbformat": 4, "nbformat_minor": 4, "metadata": object{}, "cells": cells})
	n, err := Read(data)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// differences returns "" for none.
func differences(t testing.TB, source string, before, after []object) string {
	n := book(t, code(source, before), code(source, after))
	c := comparison{code: source, labels: [2]string{"a", "b"}, redact: func(text string) string { return text }}
	if found := c.outputs(savedOutputs(n.cells[0].Outputs), savedOutputs(n.cells[1].Outputs)); found != nil {
		return found.detail
	}
	return ""
}

func plot(level png.CompressionLevel, width int, points ...image.Point) []object {
	picture := image.NewNRGBA(image.Rect(0, 0, width, 30))
	for _, point := range points {
		picture.Set(point.X, point.Y, color.NRGBA{B: 200, A: 255})
	}
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: level}).Encode(&file, picture)
	return shown(object{"image/png": file.Bytes(), plainType: "<Figure>"})
}

func TestNoiseIsIgnored(t *testing.T) {
	table := "<table><tr><td>1</td></tr></table>"
	for name, pair := range map[string][2][]object{
		"address":        {plain("[<Line2D at 0x7f3a11b2c0d0>]"), plain("[<Line2D at 0x10a4b5e50>]")},
		"R address":      {stdout("<environment: 0x55d0a1b2c3d8>"), stdout("<environment: 0x5611aabbccd0>")},
		"%time":          {stdout("CPU times: user 2 μs, sys: 0 ns, total: 2 μs\nWall time: 5 μs"), stdout("CPU times: total: 1 ms\nWall time: 1min 2s")},
		"%timeit":        {stdout("12 ns ± 1 ns per loop (mean ± std. dev. of 7 runs, 100 loops each)"), stdout("1.1 μs ± 9 ns per loop (mean ± std. dev. of 7 runs, 10 loops each)")},
		"system.time":    {plain("   user  system elapsed \n  0.001   0.000   0.002 "), plain("   user  system elapsed \n   0.01    0.00    0.10 ")},
		"Keras":          {stdout("9/9 [===] - 1s 3ms/step - loss: 0.3"), stdout("1/9 [>..]\r9/9 [===] - 0s 912us/step - loss: 0.3")},
		"txtProgressBar": {stdout("  |    |   0%\r  |====| 100%"), stdout("  |======| 100%")},
		"32-bit address": {plain("<f at 0x1a2b3c4>"), plain("<f at 0x7f3a11b2c0d0>")},
		"%timeit -o":     {plain("<TimeitResult : 2 ns ± 1 ns per loop (mean ± std. dev. of 7 runs, 1 loop each)>"), plain("<TimeitResult : 3 ns ± 1 ns per loop (mean ± std. dev. of 7 runs, 1 loop each)>")},
		"tqdm":           {stderr("\r  0%|  | 0/9 [00:00<?, ?it/s]\r100%|██| 9/9 [00:01<00:00,  8.1it/s]\n"), nil},
		"endless tqdm":   {stderr("9it [00:01,  8.10it/s]\n"), stderr("9it [00:03,  2.61it/s]\n")},
		"tqdm widget":    {shown(object{plainType: "  0%|   | 0/9 [00:00<?, ?it/s]", widgetType: object{"model_id": "a"}}), nil},
		"widget":         {shown(object{plainType: "IntSlider(value=1)", widgetType: object{"model_id": "a"}}), shown(object{plainType: "IntSlider(value=1)", widgetType: object{"model_id": "b"}})},
		"warning":        {stderr("/tmp/ipykernel_12/345.py:1: UserWarning: hi\n"), stderr(`C:\Users\a b\x.py:17: UserWarning: hi` + "\r\n")},
		"log":            {stderr("2026-01-02 03:04:05,678 INFO up"), stderr("2026-11-12 13:14:15,001 INFO up")},
		"chunks":         {{stream("stdout", "a"), stream("stderr", "w\n"), stream("stdout", "b\n")}, {stream("stderr", "w\n"), stream("stdout", "ab\n")}},
		"colours":        {stdout("\x1b[31mred\x1b[0m  \n"), stdout("red")},
		"compression":    {plot(png.BestSpeed, 40, image.Pt(3, 4)), plot(png.NoCompression, 40, image.Pt(3, 4))},
		"front end":      {shown(object{plainType: "1", htmlType: table + "<script>colab()</script>", "application/x+json": object{}}), shown(object{plainType: "1", htmlType: table})},
		"styler":         {shown(object{htmlType: `<table id="T_1a2b3">x</table>`}), shown(object{htmlType: `<table id="T_ffff0">x</table>`})},
		"SVG": {
			shown(object{svgType: `<svg><metadata>Monday</metadata><path clip-path="url(#p0123456789)"/></svg>`}),
			shown(object{svgType: `<svg><metadata>Friday</metadata><path clip-path="url(#pabcdef0123)"/></svg>`}),
		},
		"JSON": {shown(object{"application/json": json.RawMessage(`{"b":1.0,"a":2}`)}), shown(object{"application/json": json.RawMessage(`{"a":2,"b":1}`)})},
	} {
		if detail := differences(t, "", pair[0], pair[1]); detail != "" {
			t.Errorf("%s: %s", name, detail)
		}
	}
	if detail := differences(t, "time.time() - start", stdout("took 0.12, or 3 ms"), stdout("took 1.5, or 2.25 s")); detail != "" {
		t.Errorf("a cell that reads a clock: %s", detail)
	}
}

func TestWhatOnlyLooksLikeNoiseIsNot(t *testing.T) {
	for want, pair := range map[string][2][]object{
		"+ 0xdeadbeee":            {plain("0xdeadbeef"), plain("0xdeadbeee")},
		"+ the trip took 36 min":  {stdout("the trip took 35 min"), stdout("the trip took 36 min")},
		"+ 2026-01-03 03:04:05":   {stdout("2026-01-02 03:04:05"), stdout("2026-01-03 03:04:05")},
		"UserWarning: 4 rows":     {stderr("a.py:1: UserWarning: 3 rows"), stderr("a.py:1: UserWarning: 4 rows")},
		"+ 4 items per loop":      {stdout("3 items per loop"), stdout("4 items per loop")},
		"+ entry at 0x401001":     {stdout("entry at 0x401000"), stdout("entry at 0x401001")},
		"| 75%":                   {stdout("|==  | 50%"), stdout("|=== | 75%")},
		"stderr (":                {stdout("x"), stderr("x")},
		"1 (a), 0 (b)":            {plain("1"), nil},
		"in size: 40x30 (a), 41":  {plot(0, 40), plot(0, 41)},
		"- image/png, text/plain": {plot(0, 40), plain("<Figure>")},
		"cannot be read":          {plot(0, 40), shown(object{"image/png": "!"})},
		"+ 9007199254740993":      {shown(object{"application/json": 9007199254740992}), shown(object{"application/json": 9007199254740993})},
		"+ KeyError: 'b'":         {{{"output_type": "error", "ename": "KeyError", "evalue": "'a'"}}, {{"output_type": "error", "ename": "KeyError", "evalue": "'b'"}}},
	} {
		if detail := differences(t, "", pair[0], pair[1]); !strings.Contains(detail, want) {
			t.Errorf("want %q in %q", want, detail)
		}
	}
}

func TestDataBesideAClockIsCompared(t *testing.T) {
	for _, format := range []string{"max %d min 1", "the 19%d0s", "a trip of %d minutes", "Total time: %d days"} {
		if differences(t, "time.time()", stdout(fmt.Sprintf(format, 8)), stdout(fmt.Sprintf(format, 9))) == "" {
			t.Errorf("%q is taken for a timing", format)
		}
	}
	if differences(t, "%timeit f()", stdout("lap 50 s"), stdout("lap 51 s")) == "" {
		t.Error("the magic hides more than its own line")
	}
}

// Each # is a number, amid the noise that it may come with. Each is changed in turn.
func TestEveryPlantedNumberIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, template := range []string{
		`{"output_type": "stream", "name": "stdout", "text": "loss # after # epochs\nWall time: 2 s\n<Model at 0x7f3a11b2c0d0> #\n9/9 - 1s 3ms/step - loss: #\n#%\n[#, #]"}`,
		`{"output_type": "stream", "name": "stderr", "text": "100%|██| 9/9 [00:01<00:00, 8it/s]#\n/a/b.py:3: UserWarning: # rows\n2026-01-02 03:04:05 score #"}`,
		`{"output_type": "execute_result", "data": {"text/plain": "   a  b\n0  #  #", "text/html": "<table><tr><td>#</td><td>#</td></table>", "text/latex": "# & #"}}`,
		`{"output_type": "execute_result", "data": {"text/plain": "<Styler at 0x7f3a11b2c0d0>", "text/html": "<table id=T_1a2b3><td style='opacity: #'>#</table>"}}`,
		`{"output_type": "display_data", "data": {"text/plain": "alt.Chart(...)", "text/html": "<h1>Title</h1><script>embed({\"x\": [#, #]})</script>"}}`,
		`{"output_type": "display_data", "data": {"application/vnd.plotly.v1+json": {"data": [{"x": [#, #], "y": [#]}]}, "text/markdown": "**#**"}}`,
		`{"output_type": "display_data", "data": {"text/plain": "<Figure>", "image/svg+xml": "<svg><use x='#' y='#'/></svg>"}}`,
	} {
		for range 10 {
			values := make([]float64, strings.Count(template, "#"))
			for i := range values {
				values[i] = float64(random.IntN(1e6)) / []float64{1, 1e3, 1e12}[random.IntN(3)]
			}
			fill := func() (list []object) {
				i := -1
				filled := regexp.MustCompile("#").ReplaceAllStringFunc(template, func(string) string { i++; return fmt.Sprint(values[i]) })
				if err := json.Unmarshal([]byte("["+filled+"]"), &list); err != nil {
					t.Fatal(err)
				}
				return list
			}
			for i := range values {
				before := fill()
				if values[i] += 1e-9; differences(t, "time.time()", before, fill()) == "" {
					t.Fatalf("number %d was not caught in %v", i, before)
				}
			}
		}
	}
}

func TestEveryPlantedPixelIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		point := image.Pt(random.IntN(40), random.IntN(30))
		want := fmt.Sprintf("in 1 of 40x30 pixels, within x %d-%[1]d and y %d-%[2]d", point.X, point.Y)
		if detail := differences(t, "", plot(0, 40), plot(0, 40, point)); !strings.Contains(detail, want) {
			t.Fatalf("want %q in %q", want, detail)
		}
	}
}

func TestShortDiff(t *testing.T) {
	if got, want := shortDiff("a\nb\nc\nd\n", "a\nb\nC\nd\ne\n"), "  b\n- c\n+ C\n  ...\n+ e"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	long := strings.Repeat("é", 5000)
	if got := shortDiff(long+"1"+long+"\n", long+"2"+long+"\n"); len(got) > 400 || !strings.Contains(got, "é1é") || !strings.Contains(got, "é2é") {
		t.Errorf("a long line: %q", got)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a\rb\n100%|█| 1/1 [00:00<00:00]", "<table><td>1 at 0x12345678")
	f.Fuzz(func(t *testing.T, a, b string) {
		as := func(text string) []object {
			return append(stderr(text), shown(object{htmlType: text, plainType: text})...)
		}
		if detail := differences(t, "time.time()", as(a), as(a)); detail != "" {
			t.Errorf("a text differs from itself: %s", detail)
		}
		if detail := differences(t, "", as(a), as(b)); len(detail) > 10_000 || !utf8.ValidString(detail) {
			t.Errorf("unbounded or invalid: %q", detail)
		}
	})
}
