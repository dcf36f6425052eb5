package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kerneltap/kerneltap/internal/base/textfile"
)

const (
	maxFileBytes = 256 << 10
	maxNodes     = 50_000 // with aliases expanded
)

// parseFile returns the file's one YAML document, or nil if it holds nothing.
func parseFile(path string) (*yaml.Node, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(path, text, err)
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- and merge the two", path, document.Line)
		}
		root = document.Content[0]
		if budget := maxNodes; !fits(root, &budget) {
			return nil, fmt.Errorf("%s holds more than %d values once its aliases are expanded; write the settings out plainly", path, maxNodes)
		}
	}
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading settings: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading settings: %w", err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d KiB, the limit for settings; check that it is the right file", path, maxFileBytes>>10)
	}
	text, _, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A legacy code page does no harm in a comment. In a value, value.text refuses the replacement.
	return bytes.ToValidUTF8(text, []byte("\uFFFD")), nil
}

// fits counts the nodes under n against the budget, which also ends an alias that contains itself.
func fits(n *yaml.Node, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	if n.Alias != nil {
		return fits(n.Alias, budget)
	}
	for _, child := range n.Content {
		if !fits(child, budget) {
			return false
		}
	}
	return true
}

// syntaxError adds the likely cause where the parser's own words would not lead to it.
func syntaxError(path string, text []byte, err error) error {
	for _, cause := range []struct{ pattern, advice string }{
		{`(?m)^<{7} `, "a merge conflict starts here; resolve it"},
		{"(?m)^```", "this line is a Markdown fence; remove it and its partner"},
		{`(?m)^[^#\n]*\x{A0}`, "this line holds a no-break space; type a plain space in its place"},
		{`(?m)^ *\t[ \t]*[^\s#]`, "this line is indented with a tab; YAML needs spaces"},
		{`(?m)^[^#\n]*"[A-Za-z]:\\[^\\]`, `a backslash in double quotes is an escape; put the path in single quotes`},
	} {
		if at := regexp.MustCompile(cause.pattern).FindIndex(text); at != nil {
			return fmt.Errorf("%s:%d: %s", path, 1+bytes.Count(text[:at[0]], []byte("\n")), cause.advice)
		}
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		line, what, _ := strings.Cut(rest, ": ")
		path, problem = path+":"+line, what
	}
	return fmt.Errorf("%s: not valid YAML: %s", path, problem)
}
