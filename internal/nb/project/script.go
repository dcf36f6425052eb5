package project

import (
	"errors"
	"strings"
)

const scriptOpening = "# /// script"

// Script is the inline metadata of PEP 723, which a notebook holds in a code cell.
type Script struct {
	Source         int // the index of the source that holds it
	RequiresPython string
	Dependencies   []string // as PEP 508 spells them

	document table
}

// FindScript returns the one `# /// script` block among the sources of a notebook's cells, or nil.
// Give "" for a cell that is not code.
func FindScript(sources []string) (*Script, error) {
	var found *Script
	for i, source := range sources {
		for _, text := range scriptBlocks(source) {
			if found != nil {
				return nil, errors.New("there is more than one `# /// script` block")
			}
			document, ok := decodeTOML(text)
			if !ok {
				return nil, errors.New("the `# /// script` block is not valid TOML")
			}
			found = &Script{Source: i, Dependencies: texts(document, "dependencies"), document: document}
			found.RequiresPython, _ = document["requires-python"].(string)
			if listed, isList := document["dependencies"].([]any); document["dependencies"] != nil && (!isList || len(listed) != len(found.Dependencies)) {
				return nil, errors.New("the dependencies of the `# /// script` block are not a list of strings")
			}
		}
	}
	return found, nil
}

// Packages returns the names of the dependencies, as Environment.With takes them.
func (s *Script) Packages() []string {
	d := &declaration{packages: map[string][]string{}}
	for _, requirement := range s.Dependencies {
		requirement = strings.TrimSpace(requirement)
		if name := leadingName(requirement); name != "" {
			d.add(python, name)
			d.addExtras(name, strings.TrimSpace(requirement[len(name):]))
		}
	}
	return d.packages[python]
}

// scriptBlocks follows the PEP: a block ends at the last `# ///` of its run of comments, and an unclosed one is ignored.
func scriptBlocks(source string) (blocks []string) {
	if !strings.Contains(source, scriptOpening) {
		return nil
	}
	var content []string
	open, closedAt := false, -1
	for line := range strings.Lines(source + "\n\n") {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case !open:
			open, content, closedAt = line == scriptOpening, nil, -1
		case line == "#" || strings.HasPrefix(line, "# "):
			if line == "# ///" {
				closedAt = len(content)
			}
			content = append(content, line[min(2, len(line)):])
		default:
			if open = false; closedAt >= 0 {
				blocks = append(blocks, strings.Join(content[:closedAt], "\n"))
			}
		}
	}
	return blocks
}
