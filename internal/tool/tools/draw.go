package tools

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// drawVariable asks the probe for a value's picture. It is not kept among the kernel's images.
func drawVariable(ctx context.Context, target *targets.Target, name string) (capture.Image, error) {
	var drawing struct {
		Bundle jsontext.Value `json:"bundle"`
	}
	if err := target.Inspector.Call(ctx, inspect.OpDraw, map[string]string{"name": name}, &drawing); err != nil {
		return capture.Image{}, err
	}
	// A History of its own reads the bundle just as it would read a display.
	history := capture.New()
	history.Add(&kernelproto.Message{
		Header:  kernelproto.Header{Type: "display_data", ID: name},
		Content: []byte(`{"data":` + string(drawing.Bundle) + `}`),
	})
	images := history.Images()
	if len(images) == 0 {
		return capture.Image{}, fault.New(fault.TooLarge, "The drawing is over %d MiB. Plot less data.", limits.OneImageBytes>>20)
	}
	return images[0], nil
}
