package outputs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// feed takes lines of the form: request type content.
func feed(c *Collector, lines ...string) *Collector {
	for _, line := range lines {
		parts := strings.SplitN(line, " ", 3)
		c.Add(&kernelproto.Message{
			Parent: kernelproto.Header{ID: parts[0], Type: "execute_request"},
			Header: kernelproto.Header{Type: parts[1]}, Content: []byte(parts[2]),
		})
	}
	return c
}

func printed(text string) string { return `a stream {"name":"stdout","text":"` + text + `"}` }
func saved(text string) string {
	return `{"name":"stdout","output_type":"stream","text":"` + text + `"}`
}

func TestFolding(t *testing.T) {
	const (
		capture = `a comm_msg {"comm_id":"w","data":{"method":"update","state":{"msg_id":"a"}}}`
		release = `a comm_msg {"comm_id":"w","data":{"method":"update","state":{"msg_id":""}}}`
		shown   = `a display_data {"data":{"text/plain":"1"},"metadata":[],"transient":{"display_id":"d"}}`
		updated = `{"data":{"text/plain":"2"},"metadata":{},"output_type":"display_data"}`
	)
	for name, c := range map[string]struct {
		messages []string
		want     string
	}{
		"streams merge": {[]string{printed("a"), printed(`b\n`)}, saved(`ab\n`)},
		"but not across names": {
			[]string{printed("a"), `a stream {"name":"stderr","text":"e"}`, printed("b")},
			saved("a") + `,{"name":"stderr","output_type":"stream","text":"e"},` + saved("b"),
		},
		"a bar is redrawn":       {[]string{printed(`x\n10%é`), printed(`\r`), printed(`99\r\nab\bc`)}, saved(`x\n99%é\nac`)},
		"clear":                  {[]string{printed("a"), `a clear_output {"wait":false}`}, ""},
		"a clear waits":          {[]string{printed("a"), `a clear_output {"wait":true}`}, saved("a")},
		"until the next output":  {[]string{printed("a"), `a clear_output {"wait":true}`, printed("b"), printed("c")}, saved("bc")},
		"update by a later cell": {[]string{shown, `b update_display_data {"data":{"text/plain":"2"},"transient":{"display_id":"d"}}`}, updated},
		"update by a display":    {[]string{shown, `b display_data {"data":{"text/plain":"2"},"transient":{"display_id":"d"}}`}, updated},
		"a widget captures":      {[]string{printed("a"), capture, printed("w"), `a clear_output {}`, release, printed("b")}, saved("ab")},
		"a result": {
			[]string{`a execute_result {"execution_count":3,"data":{"application/json":{"n":1.50}},"transient":null}`},
			`{"data":{"application/json":{"n":1.50}},"execution_count":3,"metadata":{},"output_type":"execute_result"}`,
		},
		"an error":  {[]string{`a error {"ename":"E","evalue":"v"}`}, `{"ename":"E","evalue":"v","output_type":"error","traceback":[]}`},
		"malformed": {[]string{`a stream {"text":5}`}, `{"name":"stderr","output_type":"stream","text":` + fmt.Sprintf("%q", incompleteNote) + `}`},
	} {
		if got := string(feed(New(DefaultLimits), c.messages...).Cell("a").JSON()); got != "["+c.want+"]" {
			t.Errorf("%s: got %s, want [%s]", name, got, c.want)
		}
	}
}

func TestChangedNamesTheEarlierCell(t *testing.T) {
	c := feed(New(DefaultLimits), `a execute_input {"execution_count":7}`, `a display_data {"transient":{"display_id":"d"}}`)
	c.Changed()
	feed(c, `b update_display_data {"transient":{"display_id":"d"}}`)
	if got := c.Changed(); !slices.Equal(got, []string{"a"}) || c.Cell("a").Count != 7 {
		t.Errorf("changed %v, cell %+v", got, c.Cell("a"))
	}
}

func TestFloodsAreBounded(t *testing.T) {
	limits := Limits{Stream: 4 << 10, Cell: 16 << 10, Total: 24 << 10}
	c := feed(New(limits), printed("first"))
	for range 1000 {
		feed(c, printed(strings.Repeat("é", 100)), `b display_data {"data":{}}`, `c display_data {"data":{}}`)
	}
	feed(c, printed("last"), `b error {"ename":"E"}`)
	a, b := c.Cell("a"), c.Cell("b")
	if text := a.Outputs[0].Text; !a.Incomplete || !strings.HasPrefix(text, "first") || !strings.HasSuffix(text, "last") || !utf8.ValidString(text) {
		t.Errorf("the stream is %q", text)
	}
	if !b.Incomplete || b.Outputs[len(b.Outputs)-2].Type != Error || c.size > limits.Total+minStream+outputOverhead {
		t.Errorf("%d bytes kept, and b is %+v", c.size, b)
	}
	for _, request := range c.Changed() {
		c.Forget(request)
	}
	if c.size != 0 {
		t.Errorf("%d bytes are left", c.size)
	}
}

func TestChunkingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("ab é\r\n\b")))).Draw(t, "chunks")
		var s stream
		for _, chunk := range chunks {
			s.writeWithin(chunk, 1<<20)
		}
		if want := Resolve(strings.Join(chunks, "")); s.String() != want {
			t.Fatalf("got %q, want %q", s.String(), want)
		}
	})
}
