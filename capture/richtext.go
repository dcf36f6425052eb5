package capture

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// maxHTMLRead bounds the work on one HTML output.
const maxHTMLRead = 8 << 20

var (
	// placeholder matches a default repr, which names an object and says nothing of it.
	placeholder = regexp.MustCompile(`^(<[\w.<>]+( object)?( at 0x[0-9a-fA-F]+)?>|<Figure size .*>|alt\.\w+\(\.\.\.\))$`)
	// caption matches what libraries send in place of an image.
	caption = regexp.MustCompile(`^(<.*>|[Pp]lot without title|Figure\(\d+x\d+\))$`)
)

// text returns the best text that a bundle has, which may be none.
func (b bundle) text(hasImage bool) termtext.Buffer {
	text := newOutputText()
	if !b.isInEveryFormat() {
		for _, mime := range []string{"text/markdown", "text/latex"} {
			if b[mime].resolve(&text); text.Size() > 0 {
				return text
			}
		}
	}
	if value := b["application/json"]; len(value) > 0 {
		writeJSON(&text, value)
		return text
	}
	if _, ok := b["application/vnd.jupyter.widget-view+json"]; ok {
		text.WriteString("[widget, as first shown] ")
	}
	b["text/plain"].resolve(&text)
	plain := strings.TrimSpace(b["text/plain"].text(1024))
	switch {
	case hasImage && caption.MatchString(plain):
		return newOutputText()
	case hasImage || plain != "" && !placeholder.MatchString(plain):
		return text
	}
	if page := htmlText(b["text/html"].text(maxHTMLRead)); page != "" {
		return outputText(page)
	}
	if len(b) > 1 && strings.HasPrefix(plain, "<IPython.core.display.") {
		return newOutputText() // a script or a style sheet
	}
	return text
}

// isInEveryFormat reports whether a value was put in each format by rote, as IRkernel does.
// Then the plain text is what the console prints, and the Markdown is longer and often garbled.
func (b bundle) isInEveryFormat() bool {
	return len(b["text/plain"]) > 0 && len(b["text/html"]) > 0 && len(b["text/markdown"]) > 0 && len(b["text/latex"]) > 0
}

// writeJSON writes a value as it came, but with the characters of its strings unescaped where that is safe.
func writeJSON(text *termtext.Buffer, value rawJSON) {
	if len(value) <= limits.OutputBytes {
		if compact, err := jsontext.AppendFormat(nil, []byte(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err == nil {
			value = compact
		}
	}
	for chunk := range slices.Chunk(value, chunkBytes) {
		text.WriteString(string(chunk))
	}
}

// htmlText reduces a page to its words, with a line for each block and a tab between table cells.
func htmlText(page string) string {
	var text strings.Builder
	var gap, skipping string // the gap is owed before the next word
	var preformatted, inRow bool
	widen := func(to string) {
		if strings.Index(" \t\n", to) >= strings.Index(" \t\n", gap) {
			gap = to
		}
	}
	write := func(word string) {
		if text.Len() > 0 || gap == "\t" {
			text.WriteString(gap)
		}
		text.WriteString(word)
		gap = ""
	}
	tokens := html.NewTokenizer(strings.NewReader(page))
	for {
		kind := tokens.Next()
		switch {
		case kind == html.ErrorToken:
			return text.String()
		case kind == html.TextToken && skipping == "" && preformatted:
			write(string(tokens.Text()))
		case kind == html.TextToken && skipping == "":
			content := string(tokens.Text())
			if strings.TrimLeftFunc(content, unicode.IsSpace) != content {
				widen(" ")
			}
			if words := strings.Fields(content); len(words) > 0 {
				write(strings.Join(words, " "))
			}
			if strings.TrimRightFunc(content, unicode.IsSpace) != content {
				widen(" ")
			}
		case kind != html.TextToken:
			name, _ := tokens.TagName()
			opening := kind == html.StartTagToken
			switch tag := string(name); tag {
			case "script", "style", "iframe", "noscript", "template":
				if opening && skipping == "" {
					skipping = tag
				} else if tag == skipping {
					skipping = ""
				}
			case "pre":
				preformatted = opening
				widen("\n")
			case "tr":
				inRow = false
				widen("\n")
			case "td", "th":
				if opening && inRow {
					gap = strings.Trim(gap, " ")
					write("") // so that an empty cell keeps its column
					gap = "\t"
				}
				inRow = true
			case "br", "p", "div", "li", "dt", "dd", "hr", "table", "caption", "summary", "blockquote",
				"h1", "h2", "h3", "h4", "h5", "h6":
				widen("\n")
			}
		}
	}
}
