package charts

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

func unredacted(text string) string { return text }

// A prepared chart is JSON that has nothing more to take out.
func FuzzSpec(f *testing.F) {
	f.Add(true, []byte(`{"data":[{"type":"image","source":"a.png","y":{"bdata":"AA"}}],"layout":{"title":"$x$","images":[{"source":"data:image/png;base64,AA"}]}}`))
	f.Add(true, []byte(`{"data":{"type":"scattergeo"},"frames":[1e999]}`))
	f.Add(false, []byte(`{"layer":[{"data":{"url":"a.csv"}}],"datasets":{"a":[{"data":{"url":1}}]}}`))
	f.Add(false, []byte(`{"mark":"bar","data":[{"url":"","values":[{"a":"\ud83d"}]}]}`))
	f.Fuzz(func(t *testing.T, plotly bool, spec []byte) {
		format := imaging.FormatVegaLite
		if plotly {
			format = imaging.FormatPlotly
		}
		prepared, _, err := prepareSpec(format, spec, unredacted)
		if err != nil {
			return
		}
		again, missing, err := prepareSpec(format, prepared, unredacted)
		if err != nil || !json.Valid(prepared) || !bytes.Equal(again, prepared) || strings.Contains(missing, "without") {
			t.Fatalf("first %s\nthen %s, %s: %v", prepared, again, missing, err)
		}
	})
}

// A renderer sees only elements and text, and no link that leads out of the document.
func FuzzSVG(f *testing.F) {
	f.Add([]byte(`<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY a SYSTEM "a.txt">]><svg width="3in" viewBox="0,0 9 1e9"><text style="font:a">&a;&nbsp;</text></svg>`))
	f.Add([]byte(`<svg><style><![CDATA[a{font-family:b}]]></style><image xlink:href="a.png"/><use href="#a"/><image href="data:image/png;base64,AA"/><a href=b c>d</a></svg>`))
	f.Fuzz(func(t *testing.T, svg []byte) {
		prepared, _, err := prepareSVG(t.Context(), svg, unredacted)
		if err != nil {
			return
		}
		if width, height, _ := imaging.SVGSize(prepared); max(width, height) > imaging.MaxSide {
			t.Fatalf("%s is %d by %d", prepared, width, height)
		}
		for decoder := xml.NewDecoder(bytes.NewReader(prepared)); ; {
			token, err := decoder.RawToken()
			if errors.Is(err, io.EOF) {
				return
			}
			switch token := token.(type) {
			case xml.StartElement:
				for _, a := range token.Attr {
					if a.Name.Local == "href" && !strings.HasPrefix(a.Value, "#") && !embedded.MatchString(a.Value) {
						t.Fatalf("%s links to %q", prepared, a.Value)
					}
				}
			case xml.EndElement, xml.CharData:
			default:
				t.Fatalf("%s has a %T: %v", prepared, token, err)
			}
		}
	})
}
