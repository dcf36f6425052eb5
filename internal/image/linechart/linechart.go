// Package linechart draws labelled lines as a PNG. It does no work until it is called,
// so it adds nothing to the program's start or idle memory.
package linechart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Chart is lines over one x axis. Lines whose values differ too much in size get panels of their own.
type Chart struct {
	Title, XLabel string
	Lines         []Line
	Ticks         []Tick // of the x axis; round numbers if empty
}

// Line has a finite X for each Y. A Y that is NaN leaves a gap.
type Line struct {
	Label string
	X, Y  []float64
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

const (
	width                    = 900
	titleRoom, axisRoom      = 28, 46
	legendRoom, margin       = 26, 14
	plotsHeight, lowestPanel = 400, 150
	labelChars               = 64
	// A line shares a panel only if it still reaches across this much of it.
	leastShare = 0.15
)

// Okabe and Ito's colours, which stay apart with colour blindness.
var inks = [...]color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {128, 128, 128, 255},
}

// A panel is the numbers of the lines that it shows.
type panel []int

func (c Chart) values(p panel) (all []float64) {
	for _, i := range p {
		all = append(all, c.Lines[i].Y...)
	}
	return all
}

func (c Chart) panels() (panels []panel) {
	for i := range c.Lines {
		fits := func(p panel) bool {
			joined := append(slices.Clone(p), i)
			whole := spanOf(c.values(joined)).half()
			return !slices.ContainsFunc(joined, func(j int) bool { return spanOf(c.Lines[j].Y).half() < whole*leastShare })
		}
		if at := slices.IndexFunc(panels, fits); at >= 0 {
			panels[at] = append(panels[at], i)
		} else {
			panels = append(panels, panel{i})
		}
	}
	return panels
}

// PNG draws the chart, which must have a line.
func (c Chart) PNG() ([]byte, error) {
	panels := c.panels()
	height := max(plotsHeight/len(panels), lowestPanel)
	picture, err := newCanvas(width, titleRoom+len(panels)*height+axisRoom)
	if err != nil {
		return nil, err
	}
	picture.write(c.Title, width/2, titleRoom/2, 0.5)

	across, ticks := c.xAxis()
	scales, levels, left := make([]scale, len(panels)), make([][]Tick, len(panels)), 0
	for i, p := range panels {
		scales[i] = valueScale(c.values(p))
		levels[i] = scales[i].ticks(max(height/45, 5), 0)
		for _, tick := range levels[i] {
			left = max(left, picture.measure(tick.Label))
		}
	}
	var plot frame
	for i, p := range panels {
		top := titleRoom + i*height
		plot = frame{image.Rect(left+margin, top+legendRoom, width-margin, top+height), across, scales[i]}
		plot.drawGrid(picture, ticks, levels[i])
		c.drawPanel(picture, plot, p)
	}
	for _, tick := range ticks {
		picture.write(termtext.Line(tick.Label, 22), int(plot.place(tick.At, 1).x), plot.Max.Y+12, 0.5)
	}
	picture.write(termtext.Line(c.XLabel, 80), (plot.Min.X+plot.Max.X)/2, plot.Max.Y+33, 0.5)

	var file bytes.Buffer
	err = png.Encode(&file, picture.RGBA)
	return file.Bytes(), err
}

func (c Chart) xAxis() (scale, []Tick) {
	var all []float64
	for _, line := range c.Lines {
		all = append(all, line.X...)
	}
	across, minStep := spanOf(all).widened(), 1.0
	if slices.ContainsFunc(all, func(x float64) bool { return x != math.Trunc(x) }) {
		minStep = 0
	}
	if len(c.Ticks) > 0 {
		return across, c.Ticks
	}
	return across, across.ticks(9, minStep)
}

func (c Chart) drawPanel(picture *canvas, plot frame, p panel) {
	const sample, gap = 18, 16
	x, y, room := plot.Min.X, plot.Min.Y-legendRoom/2+2, plot.Dx()
	if plot.y.log {
		picture.write("log scale", plot.Max.X, y, 1)
		room -= picture.measure("log scale")
	}
	for _, i := range p {
		line, ink := c.Lines[i], inks[i%len(inks)]
		points := make([]point, len(line.Y))
		for j, value := range line.Y {
			points[j] = plot.place(line.X[j], value)
		}
		picture.stroke(plot.Rectangle, points, ink)

		label := termtext.Line(line.Label, labelChars)
		for chars := labelChars; picture.measure(label) > room/len(p)-sample-gap && chars > 4; chars-- {
			label = termtext.Line(line.Label, chars)
		}
		picture.fill(image.Rect(x, y-2, x+sample-4, y+2), ink)
		picture.write(label, x+sample, y, 0)
		x += sample + picture.measure(label) + gap
	}
}

// A frame is a panel's place in the picture, and its scales.
type frame struct {
	image.Rectangle
	x, y scale
}

func (f frame) place(x, y float64) point {
	inner := f.Inset(8)
	return point{float64(inner.Min.X) + f.x.at(x)*float64(inner.Dx()), float64(inner.Max.Y) - f.y.at(y)*float64(inner.Dy())}
}

func (f frame) drawGrid(picture *canvas, ticks, levels []Tick) {
	grid := color.Gray{228}
	picture.fill(f.Inset(-1), color.Gray{120})
	picture.fill(f.Rectangle, color.White)
	for _, tick := range ticks {
		x := int(f.place(tick.At, 1).x)
		picture.fill(image.Rect(x, f.Min.Y, x+1, f.Max.Y), grid)
	}
	for _, level := range levels {
		y := int(f.place(0, level.At).y)
		picture.fill(image.Rect(f.Min.X, y, f.Max.X, y+1), grid)
		picture.write(level.Label, f.Min.X-6, y, 1)
	}
}
