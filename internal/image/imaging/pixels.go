package imaging

import (
	"image"
	"image/draw"
	"math"
)

// shrink scales by a factor of at most 1, making each pixel the mean of the area that it covers, so that
// thin lines fade but never vanish. It works a row at a time: the kernels of x/image/draw hold
// 32 bytes for each pixel of an intermediate image, and take seconds on a large figure.
func shrink(source image.Image, factor float64) *image.RGBA {
	bounds := source.Bounds()
	scaled := func(n int) int { return max(1, int(math.Round(float64(n)*factor))) }
	width, height := scaled(bounds.Dx()), scaled(bounds.Dy())
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	if out.Rect.Size() == bounds.Size() {
		draw.Draw(out, out.Rect, source, bounds.Min, draw.Src)
		return out
	}
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	narrow, sums := make([]uint32, 4*width), make([]uint64, 4*width)
	area := uint64(len(row.Pix)/4) * uint64(bounds.Dy())
	// In units where a source row is height high and an output row bounds.Dy(), all shares are whole numbers.
	y, room := 0, bounds.Dy()
	for sourceY := bounds.Min.Y; sourceY < bounds.Max.Y; sourceY++ {
		draw.Draw(row, row.Rect, source, image.Pt(bounds.Min.X, sourceY), draw.Src)
		sumColumns(narrow, row.Pix)
		for left := height; left > 0; {
			share := min(left, room)
			for i, value := range narrow {
				sums[i] += uint64(value) * uint64(share)
			}
			left, room = left-share, room-share
			if room == 0 {
				for i, sum := range sums {
					out.Pix[y*out.Stride+i] = uint8((sum + area/2) / area)
				}
				clear(sums)
				y, room = y+1, bounds.Dy()
			}
		}
	}
	return out
}

// sumColumns gives each output pixel the sum of the source pixels under it, with weights that add up to the source's width.
func sumColumns(out []uint32, row []uint8) {
	sourceWidth, width := uint32(len(row)/4), uint32(len(out)/4)
	left := width
	for ; len(out) >= 4; out = out[4:] {
		var r, g, b, a uint32
		for room := sourceWidth; room > 0; {
			share, pixel := min(left, room), row[:4]
			r += share * uint32(pixel[0])
			g += share * uint32(pixel[1])
			b += share * uint32(pixel[2])
			a += share * uint32(pixel[3])
			room -= share
			if left -= share; left == 0 {
				row, left = row[4:], width
			}
		}
		out[0], out[1], out[2], out[3] = r, g, b, a
	}
}

// flatten puts white behind the picture. JPEG would make it black, and hide a plot's black axes.
func flatten(picture *image.RGBA) {
	for pixel := picture.Pix; len(pixel) >= 4; pixel = pixel[4:] {
		white := 0xff - pixel[3] // colours are premultiplied
		pixel[0], pixel[1], pixel[2], pixel[3] = pixel[0]+white, pixel[1]+white, pixel[2]+white, 0xff
	}
}
