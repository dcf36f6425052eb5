package capture_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// watched is a real kernel with a History listening.
type watched struct {
	*kerneltest.Kernel
	history *capture.History
}

func watch(t *testing.T, kernel *kerneltest.Kernel) watched {
	w := watched{kernel, capture.New()}
	client := kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{OnMessage: w.history.Add})
	t.Cleanup(func() { client.Close() })
	kerneltest.Eventually(t, "the subscription", func() bool {
		kernel.MustRun("")
		return client.Status().Subscribed
	})
	return w
}

func (w watched) run(t *testing.T, code string) (run capture.Run, images []capture.Image) {
	t.Helper()
	result := w.Run(code)
	kerneltest.Eventually(t, "the run to be captured", func() bool {
		for _, run = range w.history.Runs() {
			if run.Count == result.Count && run.Status != capture.StatusRunning {
				return true
			}
		}
		return false
	})
	if run.Status != result.Status || run.Code != code {
		t.Fatalf("captured %+v, but the user saw %+v", run, result)
	}
	return run, slices.DeleteFunc(w.history.Images(), func(img capture.Image) bool { return img.RunID != run.ID })
}

// one runs code that must show exactly one image and no text.
func (w watched) one(t *testing.T, code string) capture.Image {
	t.Helper()
	run, images := w.run(t, code)
	if len(images) != 1 || run.Output+run.Result != "" || run.Error != nil {
		t.Fatalf("%d images from %+v, error %v", len(images), run, run.Error)
	}
	return images[0]
}

func render(t *testing.T, img capture.Image) (imaging.Rendered, image.Image) {
	t.Helper()
	rendered, err := imaging.ForModel(t.Context(), img)
	if err != nil {
		t.Fatal(err)
	}
	decoded, format, err := image.Decode(bytes.NewReader(rendered.Data))
	if err != nil || rendered.MIME != "image/"+format || base64.StdEncoding.EncodedLen(len(rendered.Data)) > 1_000_000 {
		t.Fatalf("%d bytes of %s sent as %s: %v", len(rendered.Data), format, rendered.MIME, err)
	}
	return rendered, decoded
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.600q", want, text)
		}
	}
}

const imports = `import base64, io, struct, threading, zlib
import numpy as np, PIL.Image, matplotlib.pyplot as plt
from IPython.display import *
def solid(colour, size=(8, 8)): return PIL.Image.new('RGB', size, colour)
def encoded(picture, format):
    file = io.BytesIO(); picture.save(file, format); return file.getvalue()
def raw(data, mime='image/png'): display({mime: data}, raw=True)`

func TestRealKernel(t *testing.T) {
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		w := watch(t, kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{}))
		w.MustRun(imports)
		t.Run("25 plots", w.manyPlots)
		t.Run("pictures", w.pictures)
		t.Run("described images", w.describedImages)
		t.Run("replaced images", w.replacedImages)
		t.Run("text", w.text)
		t.Run("threads and errors", w.threadsAndErrors)
	})
}

func (w watched) manyPlots(t *testing.T) {
	_, images := w.run(t, "for i in range(25):\n    plt.figure(figsize=(1 + i/10, 1), dpi=50).add_axes((0, 0, 1, 1)).axis('off'); plt.show()")
	if dropped := w.history.Summary().DroppedImages; len(images) != 20 || dropped != 5 {
		t.Fatalf("%d kept, %d dropped", len(images), dropped)
	}
	for i, img := range images[1:] {
		if imaging.Describe(img).Width <= imaging.Describe(images[i]).Width || img.Seq != uint64(i+7) {
			t.Errorf("image %d is out of order", i+1)
		}
	}
}

func (w watched) pictures(t *testing.T) {
	for code, want := range map[string]string{
		"raw(base64.encodebytes(encoded(solid('red'), 'png')).decode())":                 "png 8x8 as image/png 8x8",
		"display(PIL.Image.new('RGB', (9000, 300)))":                                     "png 9000x300 as image/png 1568x52",
		"raw(encoded(solid('red'), 'jpeg'))":                                             "jpeg 8x8 as image/jpeg 8x8",
		"raw(base64.b64encode(encoded(solid('red'), 'webp')).decode(), 'image/webp')":    "webp 8x8 as image/png 8x8",
		"Image(encoded(solid('red'), 'gif'), format='gif')":                              "gif 8x8 as image/png 8x8",
		"PIL.Image.fromarray(np.random.randint(0, 256, (1200, 1200, 3), dtype='uint8'))": "png 1200x1200 as image/jpeg 1200x1200",
	} {
		r, _ := render(t, w.one(t, code))
		got := fmt.Sprintf("%s %dx%d as %s %dx%d", r.Original.Format, r.Original.Width, r.Original.Height, r.MIME, r.Width, r.Height)
		if got != want {
			t.Errorf("%s: got %s, want %s", code, got, want)
		}
	}
}

func (w watched) describedImages(t *testing.T) {
	for code, want := range map[string][]string{
		`display(SVG('<svg xmlns="http://www.w3.org/2000/svg"><circle r="9"/></svg>'))`: {"svg, "},
		"raw('')":            {"empty"},
		"raw('not base64!')": {"not base64"},
		"raw('aGVsbG8=')":    {"not PNG, JPEG"},
		`png = encoded(solid('red'), 'png'); header = b'IHDR' + struct.pack('>II', 100_000, 100_000) + png[24:29]
raw(png[:12] + header + struct.pack('>I', zlib.crc32(header)) + png[33:])`: {"png 100000x100000", "too large to decode"},
		`figure = plt.figure(figsize=(4, 3)); plt.title('loss & <gain>'); file = io.StringIO()
figure.savefig(file, format='svg'); plt.close(); SVG(file.getvalue())`: {"svg 384x288", "0.2 | 0.4", "loss & <gain>"},
	} {
		_, err := imaging.ForModel(t.Context(), w.one(t, code))
		contains(t, fmt.Sprint(err), want...)
	}
}

func (w watched) replacedImages(t *testing.T) {
	for _, code := range []string{
		"h = display(solid('red'), display_id=True); h.update(solid('blue'))",
		"for colour in ['red'] * 30 + ['blue']:\n    clear_output(wait=True); display(solid(colour))",
	} {
		_, decoded := render(t, w.one(t, code))
		if r, _, b, _ := decoded.At(0, 0).RGBA(); r != 0 || b != 0xffff {
			t.Errorf("%s: the image is %v", code, decoded.At(0, 0))
		}
	}
}

func (w watched) text(t *testing.T) {
	run, _ := w.run(t, "import plotly.express as px\npx.bar(y=[2, 5], title='Sales').show(); display(Markdown('**total: 7**'))")
	contains(t, run.Output, `[Plotly chart "Sales": bar`, "(2 values, 2 to 5)]\n**total: 7**\n")

	run, _ = w.run(t, "print('z' * 10**7)")
	contains(t, run.Output, fmt.Sprintf("z\n[... %d characters cut ...]\nz", 1e7-strings.Count(run.Output, "z")))

	run, _ = w.run(t, "from tqdm import tqdm\nfor i in tqdm(range(10_000), mininterval=0, miniters=50): pass")
	if !strings.HasPrefix(run.Output, "100%|") || strings.Count(run.Output, "/10000") != 1 {
		t.Errorf("tqdm left %.300q", run.Output)
	}
	run, _ = w.run(t, "for i in tqdm(range(3), mininterval=0):\n    for j in tqdm(range(5), mininterval=0, leave=False): pass")
	if !strings.HasPrefix(run.Output, "100%|") || strings.Count(run.Output, "%|") != 1 {
		t.Errorf("nested tqdm left %.300q", run.Output)
	}

	run, _ = w.run(t, `print(b'caf\xe9'.decode('utf8', 'surrogateescape'))`)
	if !utf8.ValidString(run.Output) || run.Output != "caf\uFFFD\n" {
		t.Errorf("got %q", run.Output)
	}
}

func (w watched) threadsAndErrors(t *testing.T) {
	run, _ := w.run(t, "print('before'); 1/0")
	if run.Output != "before\n" || run.Error.Name != "ZeroDivisionError" || run.Duration <= 0 {
		t.Errorf("got %+v", run)
	}
	contains(t, run.Error.Traceback, "print('before'); 1/0", "ZeroDivisionError: division by zero")

	run, _ = w.run(t, "threading.Timer(0.2, print, ['from a thread']).start()")
	kerneltest.Eventually(t, "the thread's output in its cell", func() bool {
		return slices.ContainsFunc(w.history.Runs(), func(r capture.Run) bool { return r.ID == run.ID && r.Output == "from a thread\n" })
	})
}
