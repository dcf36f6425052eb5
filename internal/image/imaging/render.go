package imaging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
)

// The limits of a Rendered image, and of what is decoded to make one.
const (
	MaxSide        = 1568
	MaxBase64Bytes = 1_000_000
	MaxPixels      = 40_000_000

	maxFileBytes = MaxBase64Bytes / 4 * 3
	// maxSourceSide bounds the row buffers, which MaxPixels alone does not.
	maxSourceSide = 1 << 20
)

// Rendered is a PNG or JPEG file within the limits.
type Rendered struct {
	MIME          string
	Data          []byte
	Width, Height int
	Original      Info // the format that it was made from
}

// ForModel returns the image within the limits, untouched if one of its formats already is.
// The error's text describes the image, to be shown in its place. It is an *Undrawn if a renderer could do better.
func ForModel(ctx context.Context, img capture.Image) (Rendered, error) {
	all := files(img)
	ready := slices.DeleteFunc(slices.Clone(all), func(f file) bool { return !f.fits() })
	var failure error
	for _, f := range append(ready, slices.DeleteFunc(all, file.fits)...) {
		if f.Format == FormatSVG || f.IsChart() {
			return Rendered{}, undrawn(ctx, f, img)
		}
		rendered, err := f.render(ctx)
		if err == nil {
			return rendered, nil
		}
		if ctx.Err() != nil {
			return Rendered{}, fmt.Errorf("%s: not converted in time; ask for it alone (%w)", f, ctx.Err())
		}
		if failure == nil {
			failure = err
		}
	}
	return Rendered{}, failure
}

func (f file) fits() bool {
	return (f.Format == formatPNG || f.Format == formatJPEG) && max(f.Width, f.Height) <= MaxSide && f.Bytes <= maxFileBytes
}

func (f file) decode(ctx context.Context) (image.Image, error) {
	switch {
	case f.Format == "":
		return nil, errors.New(f.String())
	case max(f.Width, f.Height) > maxSourceSide || int64(f.Width)*int64(f.Height) > MaxPixels:
		return nil, fmt.Errorf("%s: too large to decode (the limit is %d million pixels); display a smaller image", f, MaxPixels/1_000_000)
	}
	source, _, err := image.Decode(contextReader{ctx, bytes.NewReader(f.data)})
	if err == nil && source.Bounds().Empty() {
		err = errors.New("no pixels")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot be decoded (%w)", f, err)
	}
	return source, nil
}

func (f file) render(ctx context.Context) (Rendered, error) {
	source, err := f.decode(ctx)
	if err != nil {
		return Rendered{}, err
	}
	if f.fits() {
		return Rendered{MIME: "image/" + f.Format, Data: f.data, Width: f.Width, Height: f.Height, Original: f.Info}, nil
	}
	size := source.Bounds().Size()
	picture := shrink(source, min(1, MaxSide/float64(max(size.X, size.Y))))
	rendered, err := encode(ctx, picture, f.Format != formatJPEG)
	rendered.Original = f.Info
	return rendered, err
}

// encode tries PNG, which keeps thin lines and text sharp, then JPEG at falling quality and size.
func encode(ctx context.Context, picture *image.RGBA, lossless bool) (Rendered, error) {
	result := func(format string, data []byte) (Rendered, error) {
		return Rendered{MIME: "image/" + format, Data: data, Width: picture.Rect.Dx(), Height: picture.Rect.Dy()}, nil
	}
	if lossless {
		var out boundedWriter
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if encoder.Encode(&out, picture) == nil {
			return result(formatPNG, out.data)
		}
	}
	flatten(picture)
	const high, low = 85, 65
	for quality := high; ctx.Err() == nil; quality = low {
		var out bytes.Buffer
		if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality}); err != nil {
			return Rendered{}, fmt.Errorf("cannot be encoded as JPEG: %w", err)
		}
		if out.Len() <= maxFileBytes {
			return result(formatJPEG, out.Bytes())
		}
		if quality == low {
			picture = shrink(picture, 0.97*math.Sqrt(maxFileBytes/float64(out.Len())))
		}
	}
	return Rendered{}, ctx.Err()
}

// boundedWriter stops an encoder as soon as its file is too large.
type boundedWriter struct{ data []byte }

func (w *boundedWriter) Write(p []byte) (int, error) {
	if len(w.data)+len(p) > maxFileBytes {
		return 0, io.ErrShortWrite
	}
	w.data = append(w.data, p...)
	return len(p), nil
}

// contextReader stops a decoder when its time is up.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
