package linechart

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

const fontSize = 14

type point struct{ x, y float64 }

type canvas struct {
	*image.RGBA
	face font.Face
}

func newCanvas(width, height int) (*canvas, error) {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize, DPI: 72, Hinting: font.HintingFull})
	c := &canvas{image.NewRGBA(image.Rect(0, 0, width, height)), face}
	c.fill(c.Rect, color.White)
	return c, err
}

func (c *canvas) fill(box image.Rectangle, ink color.Color) {
	draw.Draw(c.RGBA, box, image.NewUniform(ink), image.Point{}, draw.Src)
}

func (c *canvas) measure(text string) int { return font.MeasureString(c.face, text).Ceil() }

// write centres text vertically on y. align is the share of it that lies left of x.
func (c *canvas) write(text string, x, y int, align float64) {
	width := c.measure(text)
	x = max(min(x-int(align*float64(width)), c.Rect.Dx()-width-2), 2)
	drawer := font.Drawer{Dst: c.RGBA, Src: image.Black, Face: c.face, Dot: fixed.P(x, y+fontSize/3+1)}
	drawer.DrawString(text)
}

// stroke joins the points, except across a NaN. It marks each if they are few, and any that stands alone.
func (c *canvas) stroke(box image.Rectangle, points []point, ink color.Color) {
	const halfWidth, radius, few = 0.8, 2.8, 40
	box = box.Inset(-4)
	shape := vector.NewRasterizer(box.Dx(), box.Dy())
	// All polygons wind the same way, so that they add up where they overlap.
	polygon := func(corners ...point) {
		for i, p := range corners {
			to := shape.LineTo
			if i == 0 {
				to = shape.MoveTo
			}
			to(float32(p.x)-float32(box.Min.X), float32(p.y)-float32(box.Min.Y))
		}
		shape.ClosePath()
	}
	exists := func(i int) bool { return i >= 0 && i < len(points) && !math.IsNaN(points[i].y) }
	for i, p := range points {
		if !exists(i) {
			continue
		}
		if len(points) <= few || !exists(i-1) && !exists(i+1) {
			var corners []point
			for angle := 0.0; angle < 2*math.Pi; angle += math.Pi / 6 {
				corners = append(corners, point{p.x + radius*math.Cos(angle), p.y + radius*math.Sin(angle)})
			}
			polygon(corners...)
		}
		if exists(i+1) && points[i+1] != p {
			q := points[i+1]
			length := math.Hypot(q.x-p.x, q.y-p.y)
			dx, dy := (q.y-p.y)/length*halfWidth, (p.x-q.x)/length*halfWidth
			polygon(point{p.x + dx, p.y + dy}, point{q.x + dx, q.y + dy}, point{q.x - dx, q.y - dy}, point{p.x - dx, p.y - dy})
		}
	}
	shape.Draw(c.RGBA, box, image.NewUniform(ink), image.Point{})
}
