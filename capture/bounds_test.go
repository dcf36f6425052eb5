package capture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const cutNote = 100 // room for the line that states a cut

func checkBounds(t *testing.T, h *History) {
	t.Helper()
	s, total := &h.state, 0
	for _, r := range s.Runs {
		total += r.Size
	}
	if total != s.TextBytes || total > limits.TextBytes || len(s.Runs) > limits.Runs || len(s.Images) > limits.Images || s.imageBytes() > limits.ImageBytes {
		t.Fatalf("%d runs of %d bytes (booked: %d), %d images of %d bytes", len(s.Runs), total, s.TextBytes, len(s.Images), s.imageBytes())
	}
	ids := map[string]bool{}
	for _, r := range h.Runs() {
		text := fmt.Sprint(r.Code, r.Output, r.Result, r.Error)
		if ids[r.ID] || !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\r\b\x00") ||
			len(r.Output) > limits.OutputBytes+cutNote || max(len(r.Code), len(r.Result)) > limits.FieldBytes+cutNote {
			t.Fatalf("bad run %.300q", fmt.Sprint(r))
		}
		ids[r.ID] = true
	}
	for _, img := range h.Images() {
		if data, err := img.Formats[0].Bytes(); ids[img.ID] || err != nil && data != nil {
			t.Fatalf("bad image %s", img.ID)
		}
		ids[img.ID] = true
	}
}

func TestTextIsBounded(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("lines"), 1, strings.Repeat("x = 1\n", 100_000))
	for range 1000 {
		f.print(p, strings.Repeat("line\n", 1000))
	}
	out := f.Runs()[0].Output
	kept := strings.Count(out, "line\n")
	if want := fmt.Sprintf("[... %d characters in %d lines cut ...]", 5*(1e6-kept), 1e6-kept); !strings.Contains(out, want) {
		t.Errorf("no %q in the output", want)
	}
	big := strings.Repeat("y", 100_000)
	for i := range 100 {
		f.showAs(p, "display_data", fmt.Sprint(i), object{"text/plain": big})
	}
	checkBounds(t, f.History)

	for i := range 100 {
		f.print(f.begin(cell(fmt.Sprint(i)), i+2, "x"), big)
	}
	checkBounds(t, f.History)
	runs := f.Runs()
	equal(t, []int{len(runs) + f.Summary().DroppedRuns, runs[len(runs)-1].Count}, []int{101, 101})
}

func imageContent(size int) []byte {
	return slices.Concat([]byte(`{"data": {"image/png": "`), bytes.Repeat([]byte("A"), size),
		[]byte(`\n", "text/plain": "<Figure size 640x480 with 1 Axes>"}, "metadata": {}, "transient": {}}`))
}

func TestImagesAreBoundedByBytes(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	content := imageContent(10 << 20)
	for range 8 {
		f.send(p, "display_data", content)
	}
	f.send(p, "display_data", imageContent(33<<20))
	equal(t, []int{len(f.Images()), f.Summary().DroppedImages}, []int{6, 2})
	f.wantRuns(t, "1|a|running|[image/png of 33 MiB not kept: the limit is 32 MiB; display a smaller image]\n")
}

func TestSmallImageDoesNotKeepALargeMessage(t *testing.T) {
	f := newFeed()
	m := f.message(cell("a"), "display_data", object{"data": picture("small"), "metadata": strings.Repeat("x", 1<<20)})
	f.Add(m)
	clear(m.Content)
	f.wantImages(t, "small")
}

func TestLongStringsSplitAnywhere(t *testing.T) {
	for shift := range 40 {
		quoted := `"` + strings.Repeat("a", chunkBytes-shift) + `\\\ud83d\ude00😀é\"\\\\u00e9\u00e9\n\ud83d\ude00 and some more"`
		var want string
		if err := json.Unmarshal([]byte(quoted), &want); err != nil {
			t.Fatal(err)
		}
		equal(t, rawJSON(`{"x": [NaN, {"text": "}"}], "text": `+quoted+"}").get("text").text(1<<20), want)
	}
}

var samples = []struct{ kind, content string }{
	{"status", `{"execution_state": "busy"}`},
	{"status", `{"execution_state": "idle"}`},
	{"execute_input", `{"code": "x\r\n", "execution_count": 2}`},
	{"stream", `{"name": "stderr", "text": "\r5%\u001b[A"}`},
	{"stream", "{\"name\": \"stdout\", \"text\": \"caf\xe9 \\udce9\\n\"}"},
	{"error", `{"ename": "E", "evalue": "v", "traceback": ["a", "b"]}`},
	{"clear_output", `{"wait": true}`},
	{"clear_output", `{"wait": false}`},
	{"comm_msg", `{"comm_id": "w", "data": {"state": {"msg_id": "1"}}}`},
	{"execute_result", `{"execution_count": 1, "data": {"text/html": ["<td>a", "<pre>b"], "text/plain": "<a>"}}`},
	{"display_data", `{"data": {"image/png": "AAAA"}}`},
	{"display_data", `{"data": {"image/svg+xml": "<svg/>", "application/json": [1]}, "transient": {"display_id": "d"}}`},
	{"update_display_data", `{"data": {"text/markdown": "m"}, "transient": {"display_id": "d"}}`},
	{"update_display_data", `{"data": {"image/gif": "AA"}, "transient": {"display_id": "d"}}`},
	{"display_data", `{"data": {"application/vnd.plotly.v1+json": {"data": [{"y": {"dtype": "f8", "bdata": "AAAAAAAAAAAA"}}]}}}`},
	{"display_data", `{"data": {"text/html": "vegaEmbed })({\"$schema\": 1, \"layer\": [{\"mark\": \"bar\"}]} Plotly.newPlot(1, [{}], {})"}}`},
}

// A History restored from a snapshot of its state must carry on exactly as the original does.
func TestRandomMessagesAndSnapshots(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		f, restored := newFeed(), New()
		for step := range 80 {
			sample := samples[random.IntN(len(samples))]
			content := []byte(sample.content)
			switch at := random.IntN(len(content)); random.IntN(8) {
			case 0:
				content = content[:at]
			case 1:
				content[at] = "\"\\{}[],:\xff0"[random.IntN(10)]
			}
			parent := cell(fmt.Sprint(random.IntN(6)))
			parent.Type = []string{executeRequest, executeRequest, "comm_msg"}[random.IntN(3)]
			m, event := f.message(parent, sample.kind, content), random.IntN(40)
			for _, h := range []*History{f.History, restored} {
				h.Add(m)
				switch event {
				case 0:
					h.Restarted()
				case 1:
					h.Disconnected()
				case 2, 3:
					h.Recover([]Run{{Count: 1, Code: "a", Output: "\xff"}, {Count: 2, Code: "x", Status: StatusRunning}})
				}
			}
			if step == 40 {
				snapshot, err := restored.Save()
				if restored = New(); err != nil || restored.Restore(snapshot) != nil {
					t.Fatal("the state does not serialise", err)
				}
			}
		}
		checkBounds(t, f.History)
		equal(t, restored.Runs(), f.Runs())
		if diff := cmp.Diff(f.Images(), restored.Images(), cmp.AllowUnexported(Format{})); diff != "" {
			t.Fatal(diff)
		}
	}
}

func FuzzAdd(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.kind, []byte(sample.content))
	}
	f.Fuzz(func(t *testing.T, kind string, content []byte) {
		kernel := newFeed()
		kernel.showAs(cell("1"), "display_data", "d", picture("p"))
		kernel.send(cell("1"), kind, content)
		kernel.send(kernelproto.Header{}, kind, content)
		checkBounds(t, kernel.History)
	})
}

func BenchmarkAddImage(b *testing.B) {
	f := newFeed()
	m := f.message(f.begin(cell("a"), 1, "plot()"), "display_data", imageContent(200_000))
	b.SetBytes(int64(len(m.Content)))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		m.Header.ID = fmt.Sprint(i)
		f.Add(m)
	}
}

func BenchmarkAddStream(b *testing.B) {
	for _, lines := range []int{1, 1_000_000} {
		b.Run(fmt.Sprint(lines, "lines"), func(b *testing.B) {
			f := newFeed()
			m := f.message(f.begin(cell("a"), 1, "train()"), "stream", object{"name": "stdout", "text": strings.Repeat("epoch 12 loss 0.1234\n", lines)})
			b.SetBytes(int64(len(m.Content)))
			b.ReportAllocs()
			for b.Loop() {
				f.Add(m)
			}
			b.ReportMetric(float64(f.state.TextBytes), "B-kept")
		})
	}
}
