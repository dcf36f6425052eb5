package capture

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/richtext"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// caption matches what libraries send in place of an image.
var caption = regexp.MustCompile(`^(<.*>|[Pp]lot without title|Figure\(\d+x\d+\))$`)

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
	if _, ok := b[mimeWidget]; ok {
		text.WriteString("[widget, as first shown] ")
	}
	b["text/plain"].resolve(&text)
	plain := strings.TrimSpace(b["text/plain"].text(1024))
	switch {
	case hasImage && caption.MatchString(plain):
		return newOutputText()
	case hasImage || plain != "" && !richtext.IsPlaceholder(plain):
		return text
	}
	if page := richtext.FromHTML(b["text/html"].text(richtext.MaxHTML)); page != "" {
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
