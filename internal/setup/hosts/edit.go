package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxEdits is more than any command line or setting needs.
const maxEdits = 256

var errUnsafeEdit = errors.New("it cannot be edited without changing something else")

// parse reads a file's text, and checks the shape of all that leads to our entry.
func (h Host) parse(text string) (document, error) {
	d, err := parse(h.syntax, text)
	if err != nil {
		return d, err
	}
	entry := d.root.find(h.servers, entryName)
	command := shape{entry.find("command"), stringKind, "command should be a string"}
	if h.oneList {
		command.kind, command.problem = listKind, "command should be a list"
	}
	words := entry.find(h.wordsKey())
	shapes := []shape{
		{d.root.find(h.servers), tableKind, h.servers + " should map names to servers"},
		{entry, tableKind, entryName + " should hold keys such as command"},
		command,
		{words, listKind, h.wordsKey() + " should be a list"},
	}
	if err := d.require(shapes...); err != nil {
		return d, err
	}
	if words != nil && slices.ContainsFunc(words.children, func(n *node) bool { return n.kind != stringKind }) {
		return d, d.errorAt(words, "%s should hold only strings", h.wordsKey())
	}
	return d, nil
}

// wordsKey is the key of the list that holds the arguments.
func (h Host) wordsKey() string {
	if h.oneList {
		return "command"
	}
	return "args"
}

// commandLine returns an entry's program, which may be nil, and its arguments.
func (h Host) commandLine(entry *node) (program *node, args []*node) {
	if words := entry.find(h.wordsKey()); words != nil {
		args = words.children
	}
	switch {
	case !h.oneList:
		return entry.find("command"), args
	case len(args) == 0:
		return nil, nil
	}
	return args[0], args[1:]
}

// members are the keys that start the server.
func (h Host) members(l Launch) []member {
	members := []member{{"command", l.Binary}, {"args", l.args()}}
	if h.oneList {
		members = []member{{"command", append([]string{l.Binary}, l.args()...)}}
	}
	if h.transport != "" {
		return append([]member{{"type", h.transport}}, members...)
	}
	return members
}

// edit returns the text with our entry as it should be.
func (h Host) edit(original string, l Launch) (string, error) {
	d, err := h.parse(original)
	if err != nil {
		return "", err
	}
	if entry := d.root.find(h.servers, entryName); entry != nil && h.indirect(entry, l.Binary) {
		return "", d.errorAt(entry, "the %s entry has another type, names a URL or starts another program, so it is yours to change", entryName)
	}
	var ours [][]string
	for _, m := range h.members(l) {
		ours = append(ours, []string{h.servers, entryName, m.name})
	}
	text, err := settle(h.syntax, d, ours, func(d document) string { return h.nextEdit(d, l) })
	if err != nil {
		return "", err
	}
	return apply(h.syntax, text, h.settings(l)...)
}

// settle makes the edits that next gives, until it has none. It parses anew after each, so that no
// position is ever out of date. Only the values at the paths in ours may change.
func settle(s syntax, d document, ours [][]string, next func(document) string) (_ string, err error) {
	original := d.text
	for range maxEdits {
		text := next(d)
		if text == d.text {
			return text, verify(s, original, text, ours)
		}
		if d, err = parse(s, text); err != nil {
			break
		}
	}
	return "", errUnsafeEdit
}

// nextEdit mends the first thing that is missing or wrong in the command line, if there is one.
func (h Host) nextEdit(d document, l Launch) string {
	path, members := []string{h.servers, entryName}, h.members(l)
	entry := d.root.find(path...)
	if entry == nil {
		return put(h.syntax, d, path, members)
	}
	for _, m := range members {
		if entry.find(m.name) == nil {
			return h.syntax.add(d, path, m)
		}
	}
	words := entry.find(h.wordsKey())
	program, args := h.commandLine(entry)
	switch {
	case program == nil:
		return d.push(words, l.Binary)
	case program.text != l.Binary:
		return d.replace(program, l.Binary)
	case len(args) == 0:
		return d.push(words, subcommand)
	case !serves(args):
		return d.insert(args[0].start, quote(subcommand)+", ")
	}
	for _, f := range l.flags() {
		switch holder, prefix := flagValue(args, f.name); {
		case holder == nil && args[len(args)-1].text == f.name:
			return d.push(words, f.value)
		case holder == nil:
			return d.push(words, f.name)
		case holder.text != prefix+f.value:
			return d.replace(holder, prefix+f.value)
		}
	}
	return d.text
}

// put adds a value that is missing, with the tables that lead to it.
func put(s syntax, d document, path []string, value any) string {
	parent, m := path[:len(path)-1], member{path[len(path)-1], value}
	if d.root.find(parent...) == nil {
		return put(s, d, parent, []member{m})
	}
	return s.add(d, parent, m)
}

func serves(args []*node) bool {
	return slices.ContainsFunc(args, func(n *node) bool { return n.text == subcommand })
}

// flagValue returns the argument that holds a flag's last value, and what precedes the value in it.
func flagValue(args []*node, name string) (holder *node, prefix string) {
	for i, arg := range args {
		switch {
		case i > 0 && args[i-1].text == name && !strings.HasPrefix(arg.text, "--"):
			holder, prefix = arg, ""
		case strings.HasPrefix(arg.text, name+"="):
			holder, prefix = arg, name+"="
		}
	}
	return holder, prefix
}

// indirect reports whether an entry reaches the server by a URL or through a program such as uvx
// or ssh, whose arguments are not ours.
func (h Host) indirect(entry *node, binary string) bool {
	transport := entry.find("type")
	if entry.find("url") != nil || entry.find("httpUrl") != nil || transport != nil && transport.text != cmp.Or(h.transport, "stdio") {
		return true
	}
	command, args := h.commandLine(entry)
	if command == nil || command.text == binary || len(args) == 0 || args[0].text == subcommand {
		return false
	}
	// The file may have been written on another system.
	program := command.text[strings.LastIndexAny(command.text, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(program), ".exe") != entryName
}

// verify checks that two texts mean the same, but for the values at the paths in ours.
func verify(s syntax, before, after string, ours [][]string) error {
	if before == after {
		return nil
	}
	var rest [2]string
	for i, text := range []string{before, after} {
		values, err := s.decode(text)
		if err != nil {
			return errUnsafeEdit
		}
		for _, path := range ours {
			prune(values, path)
		}
		// Compared as text, because TOML's nan does not equal itself.
		rest[i] = fmt.Sprintf("%q", values)
	}
	if rest[0] != rest[1] {
		return errUnsafeEdit
	}
	return nil
}

// prune deletes the value at a path, and the tables that this leaves empty.
func prune(table map[string]any, path []string) {
	inner, _ := table[path[0]].(map[string]any)
	if len(path) > 1 {
		prune(inner, path[1:])
	}
	if len(path) == 1 || len(inner) == 0 {
		delete(table, path[0])
	}
}
