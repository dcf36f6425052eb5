package live

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
)

// Python's types whose attributes a model knows, and whose text is the probe's own.
var (
	containerTypes = strings.Fields("list tuple dict set frozenset deque defaultdict OrderedDict Counter")
	tableTypes     = strings.Fields("ndarray DataFrame Series Index RangeIndex DatetimeIndex MultiIndex Tensor Parameter GeoDataFrame GeoSeries")
	plainTypes     = strings.Fields("NoneType bool int float complex str bytes bytearray range date datetime timedelta Timestamp Decimal " +
		"PosixPath WindowsPath int32 int64 float32 float64 DataFrameGroupBy SeriesGroupBy " +
		"csr_matrix csc_matrix coo_matrix csr_array csc_array coo_array")
)

// isWellKnown wants more than a name, as a user may have a Counter or an Index of their own.
func isWellKnown(value inspect.Value) bool {
	isCollection := slices.Contains(containerTypes, value.Type) || slices.Contains(tableTypes, value.Type)
	return isCollection && (value.Length != nil || len(value.Dtypes) > 0) || slices.Contains(plainTypes, value.Type)
}

const (
	quoted = `'(?:[^'\\\n]|\\.)*(?:'|(?m:$))|"(?:[^"\\\n]|\\.)*(?:"|(?m:$))` // perhaps cut short

	floatDigits = 6
	// Rounding must save more than the note that owns up to it costs.
	leastSaving = 100
)

var (
	longFloat   = regexp.MustCompile(`^-?\d+\.\d{7,}(?:e[+-]\d+)?$`)
	gapOrString = regexp.MustCompile(quoted + `| {2,}`)
)

// numbers yields the offset and text of the words with a dot, outside strings and row labels. A word takes in the dots and
// colons around it, so that a time, a key or a number that was cut is no float. A regexp here doubled a listing's cost.
func numbers(text string) iter.Seq2[int, string] {
	inWord := func(c byte) bool {
		return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= ':' || c == '_' || c == '.' || c == '+' || c == '-'
	}
	return func(yield func(int, string) bool) {
		for start, end := 0, 1; start < len(text); start, end = end, end+1 {
			switch first := text[start]; {
			case first == '\'' || first == '"':
				for ; end < len(text) && text[end] != first && text[end] != '\n'; end++ {
					if text[end] == '\\' {
						end++
					}
				}
				end++
			case inWord(first):
				for end < len(text) && inWord(text[end]) {
					end++
				}
				isLabel := start > 0 && text[start-1] == '\n'
				if word := text[start:end]; !isLabel && strings.Contains(word, ".") && !yield(start, word) {
					return
				}
			}
		}
	}
}

// roundFloats shortens the floats outside strings, keys and row labels, unless that saves little.
// Those that would become equal, or a whole number, stay exact.
func roundFloats(text string) (string, bool) {
	shorts := map[string]string{}
	exact := map[string]string{} // by its short form; "" if there are several
	for _, word := range numbers(text) {
		short := shortFloat(word)
		shorts[word] = short
		if other, taken := exact[short]; taken && other != word {
			word = ""
		}
		exact[short] = word
	}
	var out strings.Builder
	done := 0
	for start, word := range numbers(text) {
		if short := shorts[word]; exact[short] == word {
			out.WriteString(text[done:start])
			out.WriteString(short)
			done = start + len(word)
		}
	}
	rounded := out.String() + text[done:]
	if len(text)-len(rounded) < leastSaving {
		return text, false
	}
	return rounded, true
}

func shortFloat(word string) string {
	if len(word) < len("0.1234567") || !longFloat.MatchString(word) {
		return word
	}
	number, _ := strconv.ParseFloat(word, 64) // it has matched
	short := strconv.FormatFloat(number, 'g', floatDigits, 64)
	if math.Abs(number) >= 1e4 && !strings.Contains(word, "e") {
		short = strconv.FormatFloat(number, 'f', 2, 64)
	}
	if rounded, _ := strconv.ParseFloat(short, 64); rounded == math.Trunc(rounded) && !strings.Contains(word, "e") {
		return word
	}
	return short
}

// unpad writes an aligned table under a line of text as writeTable would, if its cells can be told apart.
func unpad(text string) string {
	lines := strings.Split(text, "\n")
	width := 0
	for i := 1; i < len(lines); i++ {
		gaps := 0
		lines[i] = gapOrString.ReplaceAllStringFunc(lines[i], func(part string) string {
			if part[0] != ' ' {
				return part
			}
			gaps++
			return " | "
		})
		if i > 1 && gaps != width {
			return text
		}
		width = gaps
	}
	return strings.Join(lines, "\n")
}

// condense leaves out of a well-known value what its text says already, or a model does not need.
func condense(value inspect.Value) inspect.Value {
	if !isWellKnown(value) {
		return value
	}
	value.Attributes = nil
	if value.Page != nil || value.Stats != nil || slices.Contains(plainTypes, value.Type) {
		return value
	}
	labels := 0 // the text up to here stays exact
	size, rows, hasRows := strings.Cut(value.Repr, "\n")
	if slices.Contains(tableTypes, value.Type) {
		if len(value.Shape) > 0 && statesShape(size, value.Shape) {
			value.Length, value.Shape = nil, nil
		}
		if len(value.Columns) == 0 && len(value.Dtypes) == 1 && strings.Contains(size, " "+value.Dtypes[0]) {
			value.Dtypes = nil
		}
		header, _, _ := strings.Cut(rows, "\n")
		if hasRows && len(value.Columns) < wideTable && showsAll(header, value.Columns, "'") {
			value.Columns = nil
		}
		value.Repr = unpad(value.Repr)
		if lines := strings.SplitN(value.Repr, "\n", 3); len(lines) == 3 {
			labels = len(lines[0]) + 1 + len(lines[1])
		}
	} else if showsAll(value.Repr, value.Keys, "") && !strings.HasSuffix(value.Repr, "...") {
		value.Keys = nil
	}
	if rounded, ok := roundFloats(value.Repr[labels:]); ok {
		value.Repr, value.Notes = value.Repr[:labels]+rounded, append(slices.Clip(value.Notes), "Floats are rounded: offset=0 gives them exactly.")
	}
	return value
}

func statesShape(size string, sizes []int64) bool {
	length := strconv.FormatInt(sizes[0], 10) + " "
	return strings.HasPrefix(size, "shape "+shape(sizes)) || strings.HasPrefix(size, length)
}

func showsAll(text string, labels []string, quote string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(text, strings.Trim(label, quote)) })
}
