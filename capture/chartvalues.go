package capture

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
)

const (
	maxSeriesBytes = 4 << 20 // longer arrays are not measured
	maxCategories  = 4
)

// extent gathers what a summary says of one series.
type extent struct {
	count, numbers int
	low, high      float64
	categories     []string // the first distinct ones, and one more if there are more
	last           rawJSON
}

func (e *extent) addNumber(x float64) {
	if e.count++; math.IsNaN(x) {
		return
	}
	if e.numbers++; e.numbers == 1 {
		e.low, e.high = x, x
	}
	e.low, e.high = min(e.low, x), max(e.high, x)
}

func (e *extent) add(value rawJSON) {
	if !value.is('"') {
		x, err := strconv.ParseFloat(string(value), 64)
		if err != nil {
			x = math.NaN()
		}
		e.addNumber(x)
		return
	}
	e.count, e.last = e.count+1, value
	if len(e.categories) <= maxCategories {
		if label := value.label(); !slices.Contains(e.categories, label) {
			e.categories = append(e.categories, label)
		}
	}
}

// describe quotes no text that goes by a credential's name, since redaction could not tell it from a category.
func (e *extent) describe(name string) string {
	switch {
	case e.count == 0:
		return ""
	case e.count == 1 && e.numbers == 1:
		return fmt.Sprintf("(%.6g)", e.low)
	case e.numbers > 0:
		return fmt.Sprintf("(%d values, %.6g to %.6g)", e.count, e.low, e.high)
	case len(e.categories) == 0 || secrets.SensitiveName(name):
		return fmt.Sprintf("(%d value(s))", e.count)
	case e.count == 1:
		return "(" + e.categories[0] + ")"
	case len(e.categories) > maxCategories:
		return fmt.Sprintf("(%d values, first %s, last %s)", e.count, e.categories[0], e.last.label())
	}
	return fmt.Sprintf("(%d values: %s)", e.count, strings.Join(e.categories, ", "))
}

// describeArray reads a JSON list, a list of those, or Plotly's base64 array.
func describeArray(name string, array rawJSON) string {
	if len(array) > maxSeriesBytes {
		return ""
	}
	var e extent
	for item := range array.items() {
		if !item.is('[') {
			e.add(item)
		}
		for cell := range item.items() {
			e.add(cell)
		}
	}
	element, known := elementTypes[array.get("dtype").label()]
	data, err := base64.StdEncoding.DecodeString(array.get("bdata").text(maxSeriesBytes))
	for ; known && err == nil && len(data) >= element.size; data = data[element.size:] {
		e.addNumber(element.read(data))
	}
	return e.describe(name)
}

func describeColumn(field string, rows rawJSON) string {
	if field == "" || len(rows) > maxSeriesBytes {
		return ""
	}
	var e extent
	for row := range rows.items() {
		if value := row.get(field); value != nil {
			e.add(value)
		}
	}
	return e.describe(field)
}

var elementTypes = map[string]struct {
	size int
	read func([]byte) float64
}{
	"i1": {1, func(b []byte) float64 { return float64(int8(b[0])) }},
	"u1": {1, func(b []byte) float64 { return float64(b[0]) }},
	"i2": {2, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }},
	"u2": {2, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }},
	"i4": {4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }},
	"u4": {4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }},
	"f4": {4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	"f8": {8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
}
