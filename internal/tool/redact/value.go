package redact

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

var (
	stringLiteral = regexp.MustCompile(`^(?:bytearray\()?b?(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\)?$`)
	plainName     = regexp.MustCompile(`^'[\w./-]+'$`)
	escape        = regexp.MustCompile(`\\(?:x..|u.{4}|U.{8}|.)`)
	lastSlice     = regexp.MustCompile(`^(.+)\[\s*(-?\d*)\s*(?::\s*-?\d*\s*)?\]\s*$`)
)

// stringBody returns what is between the quotes, if text is one whole string or bytes literal.
func stringBody(text string) (string, bool) {
	groups := stringLiteral.FindStringSubmatch(text)
	if groups == nil {
		return "", false
	}
	return groups[1] + groups[2], true
}

func characters(body string) int {
	return utf8.RuneCountInString(escape.ReplaceAllString(body, "_"))
}

// Value returns one value in depth.
func (k *Kernel) Value(ctx context.Context, request inspect.ValueRequest) (inspect.Value, error) {
	r := k.redactor
	value, err := k.raw.Value(ctx, request)
	if k.learnAfter(ctx, value.Answer, err); err != nil || r.Off {
		return value, err
	}
	name := secrets.NameIn(request.Name + " " + value.Name) // R answers with the names of positions
	if isDefinition(value.Type) {
		name = ""
	}
	if body, ok := stringBody(value.Repr); ok && body != "" && value.Length != nil {
		redacted, err := stretch{k.raw, request, r.Known}.redact(ctx, name, body, int(*value.Length))
		if err != nil {
			return inspect.Value{}, err
		}
		open := strings.IndexAny(value.Repr, `'"`) + 1
		value.Repr = value.Repr[:open] + redacted + value.Repr[open+len(body):]
	}
	value.Repr = redactNamed(name, value.Repr)
	label, err := rowLabelBehindStats(ctx, k.raw, request, value.Stats)
	if err != nil {
		return inspect.Value{}, err
	}
	value.Page, value.Stats = r.redactPage(name, value.Page), r.redactStats(secrets.Strongest(name, label), value)
	value.Name, value.Signature, value.Doc = r.Text(value.Name), r.Text(value.Signature), r.Text(value.Doc)
	value.Source = r.Text(secrets.RedactOutput(value.Source))
	for _, list := range []*[]string{&value.Keys, &value.Columns, &value.Dtypes, &value.Attributes, &value.Notes} {
		*list = each(*list, r.Text)
	}
	return value, nil
}

// redactPage judges each cell by the value's name, its column's and its row's.
func (r Redactor) redactPage(name string, page *inspect.Table) *inspect.Table {
	if page == nil {
		return nil
	}
	redacted := *page
	redacted.Header = each(page.Header, r.Text)
	redacted.Rows = each(page.Rows, func(row []string) []string {
		row = slices.Clone(row)
		label, named := "", nameInRow(row)
		for i, cell := range row[:min(len(row), len(page.Header))] {
			switch {
			case i == 0 && secrets.SensitiveName(page.Header[0]): // an index of credentials
				row[i] = redactNamed(page.Header[0], cell)
			case i == 0:
				label, row[i] = cell, r.Text(cell)
			case len(row) > 2 && secrets.HoldsValues(page.Header[i]):
				row[i] = redactNamed(secrets.Strongest(name, label, named, secrets.NameInLabel(page.Header[i])), cell)
			default:
				row[i] = redactNamed(secrets.Strongest(name, label, secrets.NameInLabel(page.Header[i])), cell)
			}
		}
		return row
	})
	return &redacted
}

// nameInRow returns a cell that names a credential, which a column of values may hold beside it.
func nameInRow(row []string) string {
	return secrets.Strongest(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return !plainName.MatchString(cell) })...)
}

// labelledRows covers a table of settings, which is where a row is named after a credential.
const labelledRows = 50

// rowLabelBehindStats returns the label among the first rows that most surely names a credential,
// if the statistics quote any text: that text may come from any row.
func rowLabelBehindStats(ctx context.Context, raw *kernel.Kernel, request inspect.ValueRequest, stats *inspect.Table) (string, error) {
	quotes := func(cell string) bool { return strings.ContainsAny(cell, `'"`) }
	quotesText := func(row []string) bool { return len(row) > 0 && slices.ContainsFunc(row[1:], quotes) }
	if stats == nil || !slices.ContainsFunc(stats.Rows, quotesText) {
		return "", nil
	}
	head, err := raw.Value(ctx, inspect.ValueRequest{Name: request.Name, Frame: request.Frame, Page: true, Limit: labelledRows})
	if err != nil || head.Page == nil {
		return "", err
	}
	var labels []string
	for _, row := range head.Page.Rows {
		if labels = append(labels, row[:min(len(row), 1)]...); len(row) > 2 && slices.ContainsFunc(head.Page.Header, secrets.HoldsValues) {
			labels = append(labels, nameInRow(row))
		}
	}
	return secrets.Strongest(labels...), nil
}

// redactStats goes by each column's name. The figures of a mapping may be the value of any of its keys.
func (r Redactor) redactStats(name string, value inspect.Value) *inspect.Table {
	if value.Stats == nil {
		return nil
	}
	if len(value.Keys) > 0 {
		name = secrets.Strongest(append([]string{name}, value.Keys...)...)
	}
	if value.Type == "Series" { // its preview has its first labels
		name = secrets.Strongest(name, secrets.NameIn(value.Repr))
	}
	redacted := *value.Stats
	redacted.Rows = each(redacted.Rows, func(row []string) []string {
		if len(row) == 0 {
			return row
		}
		column := secrets.Strongest(name, secrets.NameInLabel(row[0]))
		return append([]string{r.Text(row[0])}, each(row[1:], func(cell string) string { return redactNamed(column, cell) })...)
	})
	return &redacted
}

// stretch is a page or a slice of a string. Its edges may fall inside a credential, so it is
// judged together with the text on either side.
type stretch struct {
	raw     *kernel.Kernel
	request inspect.ValueRequest
	known   *secrets.Known
}

// The wide margin holds a private key. The narrow one fits in a page however its characters are escaped.
const wideMargin, narrowMargin = 4000, 900

func (s stretch) redact(ctx context.Context, name, body string, length int) (string, error) {
	start, size := s.request.Offset, characters(body)
	for {
		path := lastSlice.FindStringSubmatch(s.request.Name)
		if path == nil {
			break
		}
		whole, err := s.raw.Value(ctx, inspect.ValueRequest{Name: path[1], Frame: s.request.Frame, Page: true, Limit: 1})
		if err != nil {
			return "", err
		}
		if _, isString := stringBody(whole.Repr); !isString || whole.Length == nil {
			break
		}
		from, _ := strconv.Atoi(path[2]) // left out, it is 0
		if length = int(*whole.Length); from < 0 {
			from = max(from+length, 0)
		}
		s.request.Name, start = path[1], start+from
	}
	if start == 0 && size >= length {
		return body, nil
	}

	before, err := s.read(ctx, max(start-wideMargin, 0), start)
	if err == nil && characters(before) < min(start, wideMargin) {
		before, err = s.read(ctx, max(start-narrowMargin, 0), start)
	}
	if err != nil {
		return "", err
	}
	after, err := s.read(ctx, start+size, min(start+size+narrowMargin, length))
	if start+size+narrowMargin < length {
		after += "..."
	}
	if whole := "'" + before + body + after + "'"; name != "" && strings.HasPrefix(redactNamed(name, whole), "'"+secrets.Redacted) {
		return secrets.Redacted, err // a piece of it could pass for a word or a path
	}
	return s.known.RedactWithin(before, body, after), err
}

func (s stretch) read(ctx context.Context, from, to int) (string, error) {
	if from >= to {
		return "", nil
	}
	page, err := s.raw.Value(ctx, inspect.ValueRequest{Name: s.request.Name, Frame: s.request.Frame, Page: true, Offset: from, Limit: to - from})
	body, _ := stringBody(page.Repr)
	return body, err
}
