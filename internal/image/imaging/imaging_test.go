package imaging

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/kernelproto"
)

type formats = map[string]any

func captured(t testing.TB, data formats) capture.Image {
	t.Helper()
	content, err := json.Marshal(formats{"data": data})
	if err != nil {
		t.Fatal(err)
	}
	history := capture.New()
	history.Add(&kernelproto.Message{Header: kernelproto.Header{Type: "display_data"}, Content: content})
	return history.Images()[0]
}

func noise(width, height int) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	random := rand.New(rand.NewPCG(5, 6))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(random.Uint32())
		if i%4 == 3 {
			picture.Pix[i] = 0xff
		}
	}
	return picture
}

func asPNG(t testing.TB, picture image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func asJPEG(t testing.TB, picture image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := jpeg.Encode(&out, picture, nil); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func checkRendered(t *testing.T, r Rendered) image.Image {
	t.Helper()
	picture, format, err := image.Decode(bytes.NewReader(r.Data))
	if err != nil || r.MIME != "image/"+format || format != formatPNG && format != formatJPEG ||
		picture.Bounds().Size() != image.Pt(r.Width, r.Height) || max(r.Width, r.Height) > MaxSide || len(r.Data) > maxFileBytes {
		t.Fatalf("%s %dx%d of %d bytes, really %s: %v", r.MIME, r.Width, r.Height, len(r.Data), format, err)
	}
	return picture
}

func TestBestFormatPassesUntouched(t *testing.T) {
	small, large := noise(20, 10), noise(600, 600)
	smallPNG, smallJPEG, largeJPEG := asPNG(t, small), asJPEG(t, small), asJPEG(t, large)
	for name, c := range map[string]struct {
		data formats
		want []byte
	}{
		"PNG before JPEG": {formats{"image/png": smallPNG, "image/jpeg": smallJPEG, "image/svg+xml": "<svg/>"}, smallPNG},
		"mistyped":        {formats{"image/png": smallJPEG}, smallJPEG},
		"truncated PNG":   {formats{"image/png": smallPNG[:60], "image/jpeg": smallJPEG}, smallJPEG},
		"only JPEG fits":  {formats{"image/png": asPNG(t, large), "image/jpeg": largeJPEG}, largeJPEG},
	} {
		r, err := ForModel(t.Context(), captured(t, c.data))
		if err != nil || !bytes.Equal(r.Data, c.want) {
			t.Fatalf("%s: got %d bytes, want %d: %v", name, len(r.Data), len(c.want), err)
		}
		checkRendered(t, r)
	}
}

func TestLargeNoiseIsShrunkOnWhite(t *testing.T) {
	picture := noise(1568, 1568)
	clear(picture.Pix[:32*picture.Stride])
	r, err := ForModel(t.Context(), captured(t, formats{"image/png": asPNG(t, picture)}))
	if err != nil {
		t.Fatal(err)
	}
	corner := color.GrayModel.Convert(checkRendered(t, r).At(2, 2)).(color.Gray)
	if r.MIME != "image/jpeg" || r.Width < 1000 || r.Original.Width != 1568 || corner.Y < 250 {
		t.Errorf("%s %dx%d from %s, corner %v", r.MIME, r.Width, r.Height, r.Original, corner)
	}
}

func TestShrinkAveragesAreas(t *testing.T) {
	source := &image.Gray{Pix: []uint8{0, 90, 180, 0, 90, 180, 90, 180, 255}, Stride: 3, Rect: image.Rect(5, 5, 8, 8)}
	out := shrink(source, 2.0/3)
	if got := fmt.Sprint(out.RGBAAt(0, 0), out.RGBAAt(1, 0).R, out.RGBAAt(0, 1).R, out.RGBAAt(1, 1).R); got != "{30 30 30 255} 150 90 203" {
		t.Error(got)
	}
	if size := shrink(image.NewGray(image.Rect(0, 0, 1, 9000)), 0.1).Rect.Size(); size != image.Pt(1, 900) {
		t.Error(size)
	}
}

func TestDescriptions(t *testing.T) {
	file := asPNG(t, noise(20, 10))
	for want, data := range map[string]formats{
		"png 20x10, 60 bytes: cannot be decoded":      {"image/png": file[:60]},
		"sent as image/png, but its header is broken": {"image/png": file[:20]},
		"sent as image/gif, but the data is empty":    {"image/gif": nil},
		"svg 96x48":                 {"image/svg+xml": `<?xml version="1.0" encoding="latin1"?><svg width="1in" height="36pt"/>`},
		"svg 30x20":                 {"image/svg+xml": []byte(`<svg width="100%" viewBox="0,0,30,20"/>`)},
		"Its text: a <b> c | é":     {"image/png": "", "image/svg+xml": `<svg><style>x</style><text>a &lt;b><tspan dy="1">c</tspan></text><text>é</text><broken`},
		"x | and 940 more":          {"image/svg+xml": "<svg>" + strings.Repeat("<text>x</text>", 1000)},
		"not PNG, JPEG, GIF, WebP ": {"image/svg+xml": "<html/>"},
	} {
		if _, err := ForModel(t.Context(), captured(t, data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ForModel(ctx, captured(t, formats{"image/png": asPNG(t, noise(2, 2))})); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOriginal(t *testing.T) {
	file := asJPEG(t, noise(2000, 2))
	data, extension, err := Original(captured(t, formats{"image/png": file}))
	if err != nil || extension != ".jpg" || !bytes.Equal(data, file) {
		t.Errorf("got %d bytes as %q: %v", len(data), extension, err)
	}
	if _, _, err := Original(capture.Image{}); err == nil {
		t.Error("an image without data was saved")
	}
}

func FuzzForModel(f *testing.F) {
	f.Add(asPNG(f, noise(3, 2)))
	f.Add(asJPEG(f, noise(3, 2)))
	f.Add([]byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"))
	f.Add([]byte(`<svg width="1"><text>a</text></svg>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := ForModel(t.Context(), captured(t, formats{"image/png": data})); err == nil {
			checkRendered(t, r)
		}
	})
}

func BenchmarkForModel(b *testing.B) {
	for name, picture := range map[string]image.Image{
		"fits":            image.NewNRGBA(image.Rect(0, 0, 640, 480)),
		"blank 6000x4000": image.NewNRGBA(image.Rect(0, 0, 6000, 4000)),
		"noise 1200x1200": noise(1200, 1200),
		"noise 2400x2400": noise(2400, 2400),
	} {
		img := captured(b, formats{"image/png": asPNG(b, picture)})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := ForModel(b.Context(), img); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
