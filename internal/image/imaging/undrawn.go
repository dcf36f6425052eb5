package imaging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
)

// Undrawn is an SVG or a chart, which needs a renderer to become a picture.
type Undrawn struct {
	Info
	Data []byte
	// Summary tells what it shows, for when it cannot be drawn. It is not redacted.
	Summary string
}

func (u *Undrawn) Error() string { return strings.TrimSuffix(u.String()+": "+u.Summary, ": ") }

func undrawn(ctx context.Context, f file, img capture.Image) *Undrawn {
	summary := img.Chart
	if summary == "" {
		summary = describeSVG(ctx, f.data)
	}
	return &Undrawn{Info: f.Info, Data: f.data, Summary: summary}
}

// Drawable returns the image's SVG or chart, or nil if it has neither.
func Drawable(img capture.Image) *Undrawn {
	for _, f := range files(img) {
		if f.Format == FormatSVG || f.IsChart() {
			return &Undrawn{Info: f.Info, Data: f.data, Summary: img.Chart}
		}
	}
	return nil
}

func drawnFile(data []byte) (file, error) {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return file{}, errors.New("the renderer gave no PNG")
	}
	return file{Info{Format: formatPNG, Width: config.Width, Height: config.Height, Bytes: len(data)}, data}, nil
}

// OnWhite checks a renderer's PNG, and puts a notebook's white behind it: black labels vanish on a dark host.
func OnWhite(ctx context.Context, data []byte) ([]byte, error) {
	f, err := drawnFile(data)
	var source image.Image
	if err == nil {
		source, err = f.decode(ctx)
	}
	if err != nil {
		return nil, err
	}
	picture := shrink(source, min(1, MaxSide/float64(max(f.Width, f.Height))))
	flatten(picture)
	var out bytes.Buffer
	if err := png.Encode(&out, picture); err != nil {
		return nil, fmt.Errorf("cannot be encoded as PNG: %w", err)
	}
	return out.Bytes(), nil
}

// Drawn is ForModel for the PNG that a renderer made of u.
func (u *Undrawn) Drawn(ctx context.Context, data []byte) (Rendered, error) {
	f, err := drawnFile(data)
	if err != nil {
		return Rendered{}, err
	}
	rendered, err := f.render(ctx)
	rendered.Original = u.Info
	return rendered, err
}
