package linechart

import (
	"bytes"
	"image/color"
	"image/png"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func line(values ...float64) Line {
	l := Line{Label: "loss", Y: values}
	for i := range values {
		l.X = append(l.X, float64(i))
	}
	return l
}

func TestTicks(t *testing.T) {
	for s, want := range map[scale][]string{
		{low: -0.11, high: 0.31}:           {"-0.1", "0", "0.1", "0.2", "0.3"},
		{low: 1e9, high: 1e9 + 2}:          {"1000000000", "1000000000.5", "1000000001", "1000000001.5", "1000000002"},
		{low: 0.005, high: 200, log: true}: {"0.01", "0.1", "1", "10", "100"},
	} {
		var got []string
		for _, tick := range s.ticks(5, 0) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v has ticks %q", s, got)
		}
	}
}

func TestLinesOfAnotherSizeGetTheirOwnPanel(t *testing.T) {
	chart := Chart{Lines: []Line{line(2, 1), line(0.001, 0.0001), line(2.2, 1.5)}}
	if diff := cmp.Diff([]panel{{0, 2}, {1}}, chart.panels()); diff != "" {
		t.Error(diff)
	}
}

func TestOddNumbersLeaveInkInThePlot(t *testing.T) {
	nan := math.NaN()
	for _, values := range [][]float64{{0}, {5, 5}, {nan, 1, nan}, {-math.MaxFloat64, math.MaxFloat64}, {5e-324, 1e-323}, {1e-300, 1e-300, 1e300}, {nan}} {
		file, err := Chart{Lines: []Line{line(values...)}}.PNG()
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		inked := false
		for y := titleRoom + legendRoom; y < picture.Bounds().Dy() && !inked; y++ {
			for x := range width {
				inked = inked || color.RGBAModel.Convert(picture.At(x, y)) == inks[0]
			}
		}
		if span := spanOf(values); inked != (span.low <= span.high) {
			t.Errorf("%v: inked is %v", values, inked)
		}
	}
}
