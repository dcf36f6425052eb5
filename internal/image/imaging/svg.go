package imaging

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const (
	maxLabels      = 60
	maxLabelLength = 80
	maxLabelBytes  = 1500
	maxPrologue    = 64 << 10 // how far into the data the root element may start
)

var errNotAnImage = errors.New("the data is not PNG, JPEG, GIF, WebP or SVG")

// pixelsPer holds the CSS units of absolute length.
var pixelsPer = map[string]float64{"": 1, "px": 1, "pt": 96.0 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}

// SVGDecoder reads as leniently as a page does, until ctx ends.
func SVGDecoder(ctx context.Context, data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(contextReader{ctx, bytes.NewReader(data)})
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	// The text came through JSON, so it is UTF-8 whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// SVGSize returns the size in pixels, with 0 for a side that is not stated.
func SVGSize(data []byte) (width, height int, err error) {
	decoder := SVGDecoder(context.Background(), data[:min(len(data), maxPrologue)])
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return 0, 0, errNotAnImage
		}
		root, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if root.Name.Local != FormatSVG {
			return 0, 0, errNotAnImage
		}
		width, height = pixels(attribute(root, "width")), pixels(attribute(root, "height"))
		box := strings.Fields(strings.ReplaceAll(attribute(root, "viewBox"), ",", " "))
		if (width == 0 || height == 0) && len(box) == 4 {
			width, height = pixels(box[2]), pixels(box[3])
		}
		return width, height, nil
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// pixels returns 0 for a length that is relative or absurd.
func pixels(length string) int {
	number := strings.TrimRight(length, "cimnptx")
	value, err := strconv.ParseFloat(number, 64)
	if value *= pixelsPer[length[len(number):]]; err == nil && value > 0 && value < math.MaxInt32 {
		return int(math.Round(value))
	}
	return 0
}

func describeSVG(ctx context.Context, data []byte) string {
	labels, more := svgLabels(ctx, data)
	if len(labels) == 0 {
		return ""
	}
	description := "Its text: " + strings.Join(labels, " | ")
	if more > 0 {
		description += fmt.Sprintf(" | and %d more", more)
	}
	return description
}

// svgLabels returns the first pieces of text, as far as the document can be read, and counts the rest.
func svgLabels(ctx context.Context, data []byte) (labels []string, more int) {
	total := 0
	add := func(text string) {
		switch label := termtext.Line(text, maxLabelLength); {
		case label == "":
		case len(labels) == maxLabels || total >= maxLabelBytes:
			more++
		default:
			labels, total = append(labels, label), total+len(label)
		}
	}
	decoder := SVGDecoder(ctx, data)
	var text strings.Builder
	// matplotlib draws letters as paths, and puts the words in a comment in a group named text_N.
	var inText, inOutlinedText bool
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return labels, more
		}
		switch token := token.(type) {
		case xml.StartElement:
			inOutlinedText = strings.HasPrefix(attribute(token, "id"), "text_")
			inText = inText || token.Name.Local == "text"
			if attribute(token, "dy") != "" {
				text.WriteByte(' ') // a new line of the same label
			}
		case xml.CharData:
			if inText {
				text.Write(token)
			}
		case xml.Comment:
			if inOutlinedText {
				add(html.UnescapeString(string(token)))
			}
		case xml.EndElement:
			if token.Name.Local == "text" {
				add(text.String())
				text.Reset()
				inText = false
			}
		}
	}
}
