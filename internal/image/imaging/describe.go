// Package imaging makes captured images safe to send to a model. Hosts fail every later request
// after one image that is mistyped, broken or too large, so nothing a kernel claims is believed.
package imaging

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the decoder
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // registers the decoder

	"github.com/kerneltap/kerneltap/capture"
)

// The formats that only a renderer can turn into pixels.
const (
	FormatSVG      = "svg"
	FormatPlotly   = "plotly"
	FormatVegaLite = "vega-lite"
	FormatVega     = "vega"
)

const (
	formatPNG  = "png"
	formatJPEG = "jpeg"
)

// preference puts lossless formats first, and last those that need a renderer.
var preference = []string{formatPNG, "gif", "webp", formatJPEG, FormatSVG, FormatPlotly, FormatVegaLite, FormatVega, ""}

// chartFormats has the start of each MIME type, and the extension that the library's own tools know.
var chartFormats = map[string]struct{ mime, extension string }{
	FormatPlotly:   {"application/vnd.plotly.", ".plotly.json"},
	FormatVegaLite: {"application/vnd.vegalite.", ".vl.json"},
	FormatVega:     {"application/vnd.vega.", ".vg.json"},
}

// Info is what an image's own bytes say of it.
type Info struct {
	Format  string `json:"format,omitempty"` // png, jpeg, gif, webp, svg, plotly, vega-lite or vega; empty when unreadable
	Width   int    `json:"width,omitzero"`   // 0 for a chart, and an SVG that states no size
	Height  int    `json:"height,omitzero"`
	Bytes   int    `json:"bytes"`
	Problem string `json:"problem,omitempty"` // why it is unreadable
}

// IsChart reports whether the format is a specification, which no browser shows as an image.
func (i Info) IsChart() bool { return chartFormats[i.Format].mime != "" }

// String is like "png 640x480, 23 kB".
func (i Info) String() string {
	if i.Format == "" {
		return "unreadable image: " + i.Problem
	}
	size := fmt.Sprintf("%d bytes", i.Bytes)
	if i.Bytes >= 1e6 {
		size = fmt.Sprintf("%.1f MB", float64(i.Bytes)/1e6)
	} else if i.Bytes >= 1e3 {
		size = fmt.Sprintf("%d kB", i.Bytes/1e3)
	}
	if i.Width == 0 || i.Height == 0 {
		return i.Format + ", " + size
	}
	return fmt.Sprintf("%s %dx%d, %s", i.Format, i.Width, i.Height, size)
}

// file is one format of an image, decoded from base64.
type file struct {
	Info
	data []byte
}

// Describe reads the header of the image's best format.
func Describe(img capture.Image) Info { return files(img)[0].Info }

// Original returns the image's best format as the kernel sent it, with an extension such as ".png".
func Original(img capture.Image) (data []byte, extension string, err error) {
	best := files(img)[0]
	switch best.Format {
	case "":
		return nil, "", errors.New(best.String())
	case formatJPEG:
		return best.data, ".jpg", nil
	}
	return best.data, cmp.Or(chartFormats[best.Format].extension, "."+best.Format), nil
}

// files returns at least one file, the best first.
func files(img capture.Image) []file {
	if len(img.Formats) == 0 {
		return []file{{Info: Info{Problem: "it has no data"}}}
	}
	all := make([]file, len(img.Formats))
	for i, format := range img.Formats {
		all[i] = identify(format)
	}
	slices.SortStableFunc(all, func(a, b file) int {
		return cmp.Compare(slices.Index(preference, a.Format), slices.Index(preference, b.Format))
	})
	return all
}

func identify(format capture.Format) file {
	data, err := format.Bytes()
	f := file{Info: Info{Bytes: len(data)}, data: data}
	for name, chart := range chartFormats {
		if strings.HasPrefix(format.MIME, chart.mime) {
			f.Format = name
			return f
		}
	}
	if err == nil {
		var config image.Config
		var name string
		config, name, err = image.DecodeConfig(bytes.NewReader(data))
		switch {
		case errors.Is(err, image.ErrFormat):
			if f.Width, f.Height, err = SVGSize(data); err == nil {
				f.Format = FormatSVG
			}
		case err == nil && (config.Width <= 0 || config.Height <= 0):
			err = errors.New("it has no pixels")
		case err == nil:
			f.Format, f.Width, f.Height = name, config.Width, config.Height
		}
	}
	if err != nil {
		f.Problem = fmt.Sprintf("sent as %s, but %v", format.MIME, err)
		if len(data) > 0 && !errors.Is(err, errNotAnImage) {
			f.Problem = fmt.Sprintf("sent as %s, but its header is broken (%v)", format.MIME, err)
		}
	}
	return f
}
