package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keys maps each key of a section to the function that checks and merges its value.
type keys map[string]func(*loader, value) error

// apply merges a section. A key without a value counts as left out.
func (k keys) apply(l *loader, section value) error {
	if section.node.Kind != yaml.MappingNode {
		return section.mustBe(`lines of "key: value"`)
	}
	prefix := ""
	if section.name != "" {
		prefix = section.name + "."
	}
	firstLine := map[string]int{}
	for pair := range slices.Chunk(section.node.Content, 2) {
		key := newValue(section.source, "", pair[0])
		name := key.node.Value
		set, known := k[name]
		if !known {
			return key.errorf("unknown key %s; %s", quote(prefix+name), k.hint(name))
		}
		if line, repeated := firstLine[name]; repeated {
			return key.errorf("%s is already set on line %d; keep one of the two", prefix+name, line)
		}
		firstLine[name] = key.line
		v := newValue(section.source, prefix+name, pair[1])
		if isNull(v.node) && v.node.Value == "~" && name == "workspaceRoot" {
			return v.errorf("YAML reads a bare ~ as nothing; for the home directory, put it in quotes")
		}
		if isNull(v.node) {
			continue
		}
		if err := set(l, v); err != nil {
			return err
		}
	}
	return nil
}

func (k keys) hint(unknown string) string {
	names := slices.Sorted(maps.Keys(k))
	if section, rest, dotted := strings.Cut(unknown, "."); dotted && k[section] != nil {
		return fmt.Sprintf("indent %s on a line under %q", quote(rest), section+":")
	}
	if near := nearest(unknown, names); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "the keys here are " + strings.Join(names, ", ")
}

// nearest returns the name that word is most likely a slip for, or "".
func nearest(word string, names []string) string {
	fold := strings.NewReplacer("_", "", "-", "", " ", "")
	word = strings.ToLower(fold.Replace(word))
	best, bestDistance := "", min(3, len(word)/2+1)
	for _, name := range names {
		folded := strings.ToLower(name)
		distance := editDistance(word, folded)
		if len(word) >= 4 && strings.HasPrefix(folded, word) {
			distance = min(distance, 1)
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
