package ipynb

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/richtext"
)

// The values of Output.Type. An output of a newer format keeps its own.
const (
	Stream        = "stream"
	DisplayData   = "display_data"
	ExecuteResult = "execute_result"
	Error         = "error"
)

// Output is one saved output. Its content is decoded only when asked for.
type Output struct {
	Type string

	data  []byte // the file
	texts []span // the long ones among its values
	start int32
	old   bool // of format 2 or 3
}

// settleType gives an old type its present name, and reports whether the type is known.
func (o *Output) settleType() bool {
	switch o.Type {
	case "pyout":
		o.Type = ExecuteResult
	case "pyerr":
		o.Type = Error
	case Stream, DisplayData, ExecuteResult, Error:
	default:
		return false
	}
	return true
}

// Offset is the place of the output in the decoded file.
func (o Output) Offset() int { return int(o.start) }

// IsStderr reports whether a stream is stderr.
func (o Output) IsStderr() bool {
	text := o.data[o.start:]
	members, _ := Split(text)
	return slices.ContainsFunc(members, func(member Item) bool {
		return (member.Key == "name" || member.Key == "stream") && string(text[member.Value:member.End]) == `"stderr"`
	})
}

// part is one value of an output.
type part struct {
	multiline
	name   string // a MIME type, or "ename", "evalue" or "traceback"
	isText bool   // a string or a list of them, as opposed to other JSON
}

// partName maps the keys of an output itself, where old formats keep their data.
func partName(key []byte) string {
	switch string(key) {
	case "text":
		return "text/plain"
	case "html":
		return "text/html"
	case "latex":
		return "text/latex"
	case "markdown":
		return "text/markdown"
	case "png":
		return "image/png"
	case "jpeg":
		return "image/jpeg"
	case "svg":
		return "image/svg+xml"
	case "pdf":
		return "application/pdf"
	case "json":
		return "application/json"
	case "javascript":
		return "application/javascript"
	case "output_type", "metadata", "name", "execution_count":
		return ""
	}
	if name := string(key); name == "ename" || name == "evalue" || name == "traceback" || strings.Contains(name, "/") {
		return name
	}
	return ""
}

// mimeType spares the commonest names an allocation.
func mimeType(key []byte) string {
	for _, common := range [...]string{"text/plain", "text/html", "image/png"} {
		if string(key) == common {
			return common
		}
	}
	return string(key)
}

// parts yields the output's values in the order of the file.
func (o Output) parts(yield func(part) bool) {
	s := scanner{data: o.data, pos: int(o.start), checked: true, passed: o.texts}
	if s.peek() != '{' {
		return
	}
	visit := func(name string) bool {
		p := part{name: name}
		p.multiline, p.isText = s.multiline()
		if name == "traceback" {
			p.separate = true
		} else if o.old && p.isText {
			p.multiline = p.inOldFormat(o.data)
		}
		return name == "" || yield(p)
	}
	for more := s.open('}'); more; more = s.next('}') {
		if key := s.name(); string(key) != "data" || s.peek() != '{' {
			if !visit(partName(key)) {
				return
			}
			continue
		}
		for more := s.open('}'); more; more = s.next('}') {
			if !visit(mimeType(s.name())) {
				return
			}
		}
	}
}

func (o Output) find(name string) string {
	for p := range o.parts {
		if p.name == name && p.isText {
			return p.decode(o.data)
		}
	}
	return ""
}

// MIMETypes lists the formats that a result or display was saved in.
func (o Output) MIMETypes() []string {
	const most = 64
	var types []string
	if o.Type == Stream || o.Type == Error {
		return nil
	}
	for p := range o.parts {
		if strings.Contains(p.name, "/") && len(types) < most {
			types = append(types, p.name)
		}
	}
	return types
}

// Error returns the name and value of an exception.
func (o Output) Error() (name, value string) {
	return o.find("ename"), o.find("evalue")
}

// Traceback returns an exception's traceback as it was saved, with its terminal escapes.
func (o Output) Traceback() string { return o.find("traceback") }

// Text returns the output's most readable text, with any terminal escapes, or "" if it has none.
// Encoded data inside it is left out.
func (o Output) Text() string {
	if o.Type == Error {
		if text := o.Traceback(); strings.TrimSpace(text) != "" {
			return text
		}
		name, value := o.Error()
		return strings.TrimSuffix(name+": "+value, ": ")
	}
	var best part
	bestRank := 0
	for p := range o.parts {
		if rank := o.readability(p); rank > bestRank {
			best, bestRank = p, rank
		}
	}
	if !best.isText {
		return withoutEncodedData(strings.ToValidUTF8(string(o.data[best.start:best.end]), "\uFFFD"))
	}
	text := best.decode(o.data)
	if best.name == "text/plain" && richtext.IsPlaceholder(strings.TrimSpace(text)) && !slices.ContainsFunc(o.MIMETypes(), isImage) {
		text = cmp.Or(richtext.FromHTML(o.find("text/html")), text)
	}
	return withoutEncodedData(text)
}

func isImage(mime string) bool { return strings.HasPrefix(mime, "image/") }

// Bundle returns a result's or display's data as a kernel sends it, with each list of lines joined.
func (o Output) Bundle() map[string]json.RawMessage {
	bundle := map[string]json.RawMessage{}
	for p := range o.parts {
		value := o.data[p.start:p.end]
		if p.isText && !strings.HasSuffix(p.name, "json") {
			value, _ = json.Marshal(p.decode(o.data))
		}
		if strings.Contains(p.name, "/") {
			bundle[p.name] = value
		}
	}
	return bundle
}

// readability ranks the formats of one output; 0 is not for reading.
func (o Output) readability(p part) int {
	switch p.name {
	case "text/plain":
		// IPython's display objects have a plain form that only names their class.
		if head := string(o.data[p.start:min(p.end, p.start+64)]); strings.Contains(head, `"<IPython.`) {
			return 3
		}
		return 7
	case "text/markdown":
		return 6
	case "text/latex":
		return 5
	case "application/json":
		return 4
	case "text/html":
		return 2
	}
	if strings.HasPrefix(p.name, "text/") {
		return 1
	}
	return 0
}

// withoutEncodedData shortens each data URL to its header.
func withoutEncodedData(text string) string {
	const marker = ";base64,"
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(text, marker)
		if !found {
			break
		}
		kept.WriteString(before)
		kept.WriteString(marker + "...")
		// Encoders may wrap their lines, at 60 characters or more.
		for {
			text = strings.TrimLeft(after, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")
			if len(after)-len(text) < 60 || !strings.HasPrefix(text, "\n") {
				break
			}
			after = text[1:]
		}
	}
	if kept.Len() == 0 {
		return text
	}
	return kept.String() + text
}
