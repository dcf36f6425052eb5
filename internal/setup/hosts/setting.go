package hosts

import (
	"regexp"
	"slices"
	"strings"
)

// setting is a value that a host's file should have, beside the command line.
type setting struct {
	path      []string
	value     any    // as a member's. A list's items are added to the user's
	overrides bool   // it replaces a value that the user chose
	without   string // what goes wrong if it is missing
}

// under returns the setting as it is inside a table.
func (s setting) under(table ...string) setting {
	s.path = slices.Concat(table, s.path)
	return s
}

// settings returns all that the entry should have, by their paths in the file.
func (h Host) settings(l Launch) (all []setting) {
	if h.needs != nil {
		all = h.needs(l)
	}
	if l.AskOnce && h.asking.off != nil && h.asking.file == "" {
		all = append(all, *h.asking.off)
	}
	for i, s := range all {
		all[i] = s.under(h.servers, entryName)
	}
	return all
}

// missing returns the items that the setting's list lacks. Codex also takes an item as {name = ...}.
func (s setting) missing(list *node) []string {
	items, _ := s.value.([]string)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		return slices.ContainsFunc(list.children, func(n *node) bool {
			return n.text == item || n.find("name") != nil && n.find("name").text == item
		})
	})
}

// check refuses a value of the wrong kind on the setting's path.
func (s setting) check(d document) error {
	for depth, name := range s.path[:len(s.path)-1] {
		if err := d.require(shape{d.root.find(s.path[:depth+1]...), tableKind, name + " should hold keys"}); err != nil {
			return err
		}
	}
	found, name := d.root.find(s.path...), s.path[len(s.path)-1]
	switch _, isList := s.value.([]string); {
	case found == nil:
	case isList:
		return d.require(shape{found, listKind, name + " should be a list"})
	case number.MatchString(inline(s.value, "")) && !number.MatchString(d.text[found.start:found.end]):
		return d.errorAt(found, "%s should be a number", name)
	case found.kind == listKind || found.kind == tableKind:
		return d.errorAt(found, "%s should be a single value", name)
	}
	return nil
}

var number = regexp.MustCompile(`^\+?\d`)

func (s setting) nextEdit(format syntax, d document) string {
	found := d.root.find(s.path...)
	if found == nil {
		return put(format, d, s.path, s.value)
	}
	if missing := s.missing(found); len(missing) > 0 {
		return d.push(found, missing[0])
	}
	if s.overrides && found.text != s.value {
		return d.replace(found, s.value)
	}
	return d.text
}

// apply returns the text with the settings in it.
func apply(format syntax, text string, settings ...setting) (string, error) {
	for _, s := range settings {
		d, err := parse(format, text)
		if err != nil {
			return "", err
		}
		if err := s.check(d); err != nil {
			return "", err
		}
		if text, err = settle(format, d, [][]string{s.path}, func(d document) string { return s.nextEdit(format, d) }); err != nil {
			return "", err
		}
	}
	return text, nil
}

// Lacks says what Setup would add to our entry in a file, beside its command line, and why.
// What keeps the file from being read is for Read to report.
func (h Host) Lacks(path string, l Launch) (lacks []string) {
	f, _ := readFile(path)
	d, err := h.parse(f.text)
	if err != nil || d.root.find(h.servers, entryName) == nil {
		return nil
	}
	for _, s := range h.settings(l) {
		found, name := d.root.find(s.path...), strings.Join(s.path[2:], ".")
		if err := s.check(d); err != nil {
			lacks = append(lacks, err.Error())
		} else if found == nil {
			lacks = append(lacks, "the entry lacks "+name+", so "+s.without)
		} else if missing := s.missing(found); len(missing) > 0 {
			lacks = append(lacks, "the entry's "+name+" lacks "+strings.Join(missing, ", ")+", so "+s.without)
		}
	}
	return lacks
}
