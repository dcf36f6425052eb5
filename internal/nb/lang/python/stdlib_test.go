package python

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var (
	interpreter = flag.String("python", "", "the Python to compare tokens with, if not the test environment's")
	stride      = flag.String("stride", "4", "compare one in this many modules of the standard library")
)

func TestTokensAgreeWithPython(t *testing.T) {
	python := *interpreter
	if python == "" {
		python = kerneltest.Current(t).Python
	}
	output, err := exec.CommandContext(t.Context(), python, "testdata/stdlib_tokens.py", *stride).Output()
	if err != nil {
		t.Fatal(err)
	}
	modules, tokens := 0, 0
	for line := range bytes.Lines(output) {
		var want struct {
			Name, Source string
			Tokens       []string
			Holes        bool
		}
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		modules, tokens = modules+1, tokens+len(want.Tokens)
		got := append(spell(want.Source, want.Holes), "<end>")
		for i, token := range append(want.Tokens, "<end>") {
			if got[i] != token {
				t.Errorf("%s: token %d is %q, want %q", want.Name, i, got[i], token)
				break
			}
		}
		if Read(want.Source).Unparsed {
			t.Errorf("%s is taken to be malformed", want.Name)
		}
	}
	if t.Logf("%d modules, %d tokens", modules, tokens); modules < 10 {
		t.Error("too few modules were compared")
	}
}

// spell writes tokens as the script does. Before Python 3.12 an f-string is one token, without holes.
func spell(source string, holes bool) (spelled []string) {
	var s Scanner
	s.Reset(source, IPython)
	layout := map[Kind]string{Newline: "<newline>", Indent: "<indent>", Dedent: "<dedent>"}
	var start Token
	depth := 0
	for line := s.Next(); len(line) > 0; line = s.Next() {
		for _, token := range line {
			switch {
			case !holes && token.Kind == TemplateStart:
				if depth++; depth == 1 {
					start = token
				}
			case !holes && token.Kind == TemplateEnd:
				if depth--; depth == 0 {
					spelled = append(spelled, fmt.Sprint(start.Line, " ", source[start.Offset:token.End()]))
				}
			case depth > 0 || token.Kind == TemplateText:
			case layout[token.Kind] != "":
				spelled = append(spelled, layout[token.Kind])
			default:
				spelled = append(spelled, fmt.Sprint(token.Line, " ", token.Text))
			}
		}
	}
	return spelled
}
