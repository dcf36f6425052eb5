package replay

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"sync"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

// decoding lets parallel replays hold one pair of decoded pictures between them.
var decoding sync.Mutex

// comparePixels says how two files differ, to follow "differs", or returns "" if they show the same.
// There is no tolerance: a moved point may change a single pixel.
func comparePixels(before, after []byte, labels [2]string) string {
	decoding.Lock()
	defer decoding.Unlock()
	a, b := decodeStill(before), decodeStill(after)
	if a == nil || b == nil {
		return "in its bytes; its pixels were not compared"
	}
	size := a.Bounds().Size()
	if other := b.Bounds().Size(); size != other {
		return fmt.Sprintf("in size: %dx%d (%s), %dx%d (%s)", size.X, size.Y, labels[0], other.X, other.Y, labels[1])
	}
	var count int
	var area image.Rectangle
	row := image.Rect(0, 0, size.X, 1)
	rowA, rowB := image.NewRGBA(row), image.NewRGBA(row)
	for y := range size.Y {
		draw.Draw(rowA, row, a, a.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		draw.Draw(rowB, row, b, b.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		for x := range size.X {
			if !bytes.Equal(rowA.Pix[4*x:4*x+4], rowB.Pix[4*x:4*x+4]) {
				count++
				area = area.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("in %d of %dx%d pixels, within x %d-%d and y %d-%d from the top left",
		count, size.X, size.Y, area.Min.X, area.Max.X-1, area.Min.Y, area.Max.Y-1)
}

// decodeStill returns nil for what is unreadable or too large, or may have frames after the first.
func decodeStill(data []byte) image.Image {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	pixels, _, _ := bytes.Cut(data, []byte("IDAT"))
	if err != nil || int64(config.Width)*int64(config.Height) > imaging.MaxPixels || format == "gif" || format == "png" && bytes.Contains(pixels, []byte("acTL")) {
		return nil
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	return decoded
}
