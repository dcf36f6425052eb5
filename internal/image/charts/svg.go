package charts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

const (
	defaultWidth, defaultHeight = 640, 480
	// minSide is what the longer side is enlarged to: icons and Vega's 10-pixel labels are hard to read.
	minSide = 640
)

// fontDeclaration matches the CSS that names fonts.
var fontDeclaration = regexp.MustCompile(`\bfont(-family)?\s*:[^;{}!]+`)

// withFallback is needed because resvg and vl-convert leave out text whose fonts are all missing.
func withFallback(fonts string) string {
	if strings.HasSuffix(strings.TrimSpace(fonts), "inherit") {
		return fonts
	}
	return fonts + ", sans-serif"
}

// prepareSVG writes the document anew, so that a renderer sees only what was checked here: no
// entities, no linked style sheets or files, redacted text, and a size within the limits.
func prepareSVG(ctx context.Context, svg []byte, redact func(string) string) (prepared []byte, missing string, err error) {
	var out bytes.Buffer
	left := &omissions{redact: redact}
	decoder := imaging.SVGDecoder(ctx, svg)
	var open []string
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil, "", io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) == 0 {
				fitRoot(&token, svg)
			}
			open = append(open, token.Name.Local)
			writeStart(&out, token, left)
		case xml.CharData:
			if len(open) > 0 && open[len(open)-1] == "style" {
				_ = xml.EscapeText(&out, []byte(fontDeclaration.ReplaceAllStringFunc(string(token), withFallback))) // a buffer never fails
			} else if len(open) > 0 {
				_ = xml.EscapeText(&out, []byte(redact(string(token))))
			}
		case xml.EndElement:
			out.WriteString("</" + qualified(token.Name) + ">")
			if len(open) <= 1 {
				return out.Bytes(), left.String(), nil
			}
			open = open[:len(open)-1]
		}
	}
}

func qualified(name xml.Name) string {
	return strings.TrimPrefix(name.Space+":"+name.Local, ":")
}

func writeStart(out *bytes.Buffer, element xml.StartElement, left *omissions) {
	out.WriteString("<" + qualified(element.Name))
	for _, a := range element.Attr {
		if a.Name.Local == "href" && !strings.HasPrefix(a.Value, "#") && !embedded.MatchString(a.Value) {
			if element.Name.Local != "a" && a.Value != "" {
				left.leaveOut(a.Value)
			}
			continue
		}
		// A renderer takes "#name" for a file's name here.
		if a.Name.Local == "href" && element.Name.Local == "image" && !embedded.MatchString(a.Value) {
			continue
		}
		switch a.Name.Local {
		case "font-family":
			a.Value = withFallback(a.Value)
		case "style":
			a.Value = fontDeclaration.ReplaceAllStringFunc(a.Value, withFallback)
		}
		out.WriteString(" " + qualified(a.Name) + `="`)
		_ = xml.EscapeText(out, []byte(a.Value))
		out.WriteByte('"')
	}
	out.WriteByte('>')
}

// fitRoot sets the size, and the namespaces that a page lets an SVG do without.
func fitRoot(root *xml.StartElement, svg []byte) {
	set := func(name xml.Name, value string, replace bool) {
		if i := slices.IndexFunc(root.Attr, func(a xml.Attr) bool { return a.Name == name }); i < 0 {
			root.Attr = append(root.Attr, xml.Attr{Name: name, Value: value})
		} else if replace {
			root.Attr[i].Value = value
		}
	}
	width, height, _ := imaging.SVGSize(svg) // what is no SVG fails in the renderer
	width, height = cmp.Or(width, defaultWidth), cmp.Or(height, defaultHeight)
	longer := max(width, height)
	scale := float64(min(max(longer, minSide), imaging.MaxSide)) / float64(longer)
	scaled := func(n int) string { return strconv.Itoa(max(1, int(math.Round(float64(n)*scale)))) }
	set(xml.Name{Local: "xmlns"}, "http://www.w3.org/2000/svg", false)
	set(xml.Name{Space: "xmlns", Local: "xlink"}, "http://www.w3.org/1999/xlink", false)
	set(xml.Name{Local: "font-family"}, "serif", false)
	set(xml.Name{Local: "viewBox"}, fmt.Sprintf("0 0 %d %d", width, height), false)
	set(xml.Name{Local: "width"}, scaled(width), true)
	set(xml.Name{Local: "height"}, scaled(height), true)
}
