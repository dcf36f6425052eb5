// Package richtext reads the rich forms of an output, for live and saved ones alike.
package richtext

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// MaxHTML bounds the work on one HTML output.
const MaxHTML = 8 << 20

var placeholder = regexp.MustCompile(`^(<[\w.<>]+( object)?( at 0x[0-9a-fA-F]+)?>|<Figure size .*>|alt\.\w+\(\.\.\.\))$`)

// IsPlaceholder reports whether plain text is a default repr, which names an object and says nothing of it.
func IsPlaceholder(plain string) bool { return placeholder.MatchString(plain) }

// FromHTML reduces a page to its words, with a line for each block and a tab between table cells.
func FromHTML(page string) string {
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
	tokens := html.NewTokenizer(strings.NewReader(page[:min(len(page), MaxHTML)]))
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
