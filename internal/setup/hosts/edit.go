package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxEdits is more than any entry needs.
const maxEdits = 16

var errUnsafeEdit = errors.New("it cannot be edited without changing something else")

// parse reads a file's text, and checks the shape of all that leads to our entry.
func (h Host) parse(text string) (document, error) {
	root, err := h.syntax.parse(text)
	if err != nil {
		return document{}, err
	}
	d, entry := document{text, root}, root.find(h.servers, entryName)
	for _, want := range []struct {
		node    *node
		kind    kind
		problem string
	}{
		{root, tableKind, "the file should hold an object"},
		{root.find(h.servers), tableKind, h.servers + " should map names to servers"},
		{entry, tableKind, entryName + " should hold keys such as command"},
		{entry.find("command"), stringKind, "command should be a string"},
		{entry.find("args"), listKind, "args should be a list"},
	} {
		if want.node != nil && want.node.kind != want.kind {
			return d, d.errorAt(want.node, "%s", want.problem)
		}
	}
	if args := entry.find("args"); args != nil && slices.ContainsFunc(args.children, func(n *node) bool { return n.kind != stringKind }) {
		return d, d.errorAt(args, "args should hold only strings")
	}
	return d, nil
}

func (h Host) members(l Launch) []member {
	members := []member{{"command", l.Binary}, {"args", l.args()}}
	if h.typed {
		return append([]member{{"type", "stdio"}}, members...)
	}
	return members
}

// edit returns the text with our entry as it should be. It parses anew after each small change,
// so that no position is ever out of date.
func (h Host) edit(original string, l Launch) (string, error) {
	d, err := h.parse(original)
	if err != nil {
		return "", err
	}
	if entry := d.root.find(h.servers, entryName); entry != nil && indirect(entry, l.Binary) {
		return "", d.errorAt(entry, "the %s entry names a URL or starts another program, so it is yours to change", entryName)
	}
	for range maxEdits {
		text := h.nextEdit(d, l)
		if text == d.text {
			return text, h.verify(original, text)
		}
		if d, err = h.parse(text); err != nil {
			break
		}
	}
	return "", errUnsafeEdit
}

// nextEdit mends the first thing that is missing or wrong, if there is one.
func (h Host) nextEdit(d document, l Launch) string {
	path, members := []string{h.servers, entryName}, h.members(l)
	entry := d.root.find(path...)
	switch {
	case d.root.find(h.servers) == nil:
		return h.syntax.add(d, nil, member{h.servers, []member{{entryName, members}}})
	case entry == nil:
		return h.syntax.add(d, path[:1], member{entryName, members})
	}
	for _, m := range members {
		if entry.find(m.name) == nil {
			return h.syntax.add(d, path, m)
		}
	}
	if command := entry.find("command"); command.text != l.Binary {
		return d.replace(command, l.Binary)
	}
	return nextArgsEdit(d, entry.find("args"), l)
}

func nextArgsEdit(d document, args *node, l Launch) string {
	push := func(word string) string { return d.appendItem(args, quote(word), quote(word)) }
	switch {
	case len(args.children) == 0:
		return push(subcommand)
	case !serves(args):
		return d.insert(args.children[0].start, quote(subcommand)+", ")
	}
	for _, f := range l.flags() {
		switch holder, prefix := flagValue(args, f.name); {
		case holder == nil && args.children[len(args.children)-1].text == f.name:
			return push(f.value)
		case holder == nil:
			return push(f.name)
		case holder.text != prefix+f.value:
			return d.replace(holder, prefix+f.value)
		}
	}
	return d.text
}

func serves(args *node) bool {
	return args != nil && slices.ContainsFunc(args.children, func(n *node) bool { return n.text == subcommand })
}

// flagValue returns the argument that holds a flag's last value, and what precedes the value in it.
func flagValue(args *node, name string) (holder *node, prefix string) {
	if args == nil {
		return nil, ""
	}
	for i, arg := range args.children {
		switch {
		case i > 0 && args.children[i-1].text == name && !strings.HasPrefix(arg.text, "--"):
			holder, prefix = arg, ""
		case strings.HasPrefix(arg.text, name+"="):
			holder, prefix = arg, name+"="
		}
	}
	return holder, prefix
}

// indirect reports whether an entry reaches the server by a URL or through a program such as uvx
// or ssh, whose arguments are not ours.
func indirect(entry *node, binary string) bool {
	if transport := entry.find("type"); entry.find("url") != nil || transport != nil && transport.text != "stdio" {
		return true
	}
	command, args := entry.find("command"), entry.find("args")
	if command == nil || command.text == binary || args == nil || len(args.children) == 0 || args.children[0].text == subcommand {
		return false
	}
	// The file may have been written on another system.
	program := command.text[strings.LastIndexAny(command.text, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(program), ".exe") != entryName
}

// verify checks that two texts mean the same, but for the keys that we write.
func (h Host) verify(before, after string) error {
	if before == after {
		return nil
	}
	var rest [2]string
	for i, text := range []string{before, after} {
		values, err := h.syntax.decode(text)
		if err != nil {
			return errUnsafeEdit
		}
		servers, _ := values[h.servers].(map[string]any)
		entry, _ := servers[entryName].(map[string]any)
		for _, m := range h.members(Launch{}) {
			delete(entry, m.name)
		}
		delete(servers, entryName)
		delete(values, h.servers)
		// Compared as text, because TOML's nan does not equal itself.
		rest[i] = fmt.Sprintf("%q %q %q", values, servers, entry)
	}
	if rest[0] != rest[1] {
		return errUnsafeEdit
	}
	return nil
}
