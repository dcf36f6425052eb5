package live

import (
	"context"
	"encoding/base64"
	"fmt"
	"math"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/linechart"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// drawCurves draws a variable's numbers. It draws nothing for a figure, or in a kernel that cannot give numbers.
func drawCurves(ctx context.Context, c *tool.Call, name string) (Images, error) {
	curves, err := c.Kernel.Curves(ctx, name)
	if err != nil && kernel.Classify(err).Code != fault.Unsupported {
		return Images{}, err
	}
	if len(curves.Lines) == 0 {
		return Images{}, nil
	}
	chart := linechart.Chart{Title: termtext.Line(c.Redactor.Text(name), 80), XLabel: curves.XLabel}
	for _, tick := range curves.Ticks {
		chart.Ticks = append(chart.Ticks, linechart.Tick{At: tick.X, Label: tick.Label})
	}
	var notes []string
	for _, curve := range curves.Lines {
		line := linechart.Line{Label: curve.Label, X: curve.X}
		for _, y := range curve.Y {
			if y == nil {
				y = new(math.NaN())
			}
			line.Y = append(line.Y, *y)
		}
		chart.Lines, notes = append(chart.Lines, line), append(notes, "  "+describeCurve(curve))
	}
	picture, err := chart.PNG()
	if err != nil {
		return Images{}, err
	}
	image, _ := kernel.ImageOf(fmt.Appendf(nil, `{"image/png":%q}`, base64.StdEncoding.EncodeToString(picture)))
	drawing, cancel := c.Extend(tool.ReadTimeout)
	defer cancel()
	shown := show(drawing, drawing, c, []capture.Image{{Code: chart.Title, Formats: image.Formats}})
	return Images{Images: shown, DroppedImages: c.Kernel.Summary().DroppedImages, Drawn: true, Notes: append(notes, curves.Notes...)}, nil
}

func describeCurve(curve kernel.Curve) string {
	text := curve.Label + ": " + termtext.Count(curve.Length, "value")
	if curve.Read < curve.Length {
		text += fmt.Sprintf(", of which a sample of %d was read, so spikes may be missing", curve.Read)
	}
	if curve.Missing > 0 {
		text += fmt.Sprintf(", %d null, NaN or infinite and not drawn", curve.Missing)
	}
	if curve.First.Value == "" {
		return text
	}
	at := func(mark kernel.Mark) string { return fmt.Sprintf("%s at [%d]", mark.Value, mark.At) }
	first, last := curve.First.Value, curve.Last.Value
	if curve.First.At > 0 {
		first = "drawn " + at(curve.First)
	}
	if curve.Last.At < curve.Length-1 {
		last = "drawn " + at(curve.Last)
	}
	return fmt.Sprintf("%s; first %s, last %s, min %s, max %s", text, first, last, at(curve.Min), at(curve.Max))
}
