package hosts

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// Action is what Setup did.
type Action string

// The actions.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
)

// Snippet returns a file that holds our entry and nothing else.
func (h Host) Snippet(l Launch) (string, error) {
	if err := h.accept(l); err != nil {
		return "", err
	}
	return h.edit("", l)
}

// Setup adds our entry to the host's file in the workspace, or brings it up to date. If it fails,
// the file that it names is as it was, and the error holds what to paste.
func (h Host) Setup(l Launch) (Action, error) {
	snippet, err := h.Snippet(l)
	if err != nil {
		return "", err
	}
	entry := &change{path: h.File(l.Workspace), snippet: snippet, edit: func(text string) (string, error) { return h.edit(text, l) }}
	changes := append([]*change{entry}, h.askingChanges(l)...)
	// No file is written unless all can be edited.
	for _, step := range []func(*change) error{h.prepare, (*change).write} {
		for _, c := range changes {
			if err := step(c); err != nil {
				cause := fault.Of(err, fault.InvalidInput)
				return "", fault.New(cause.Code, "%s was left untouched: %s. Correct that and try again, or put this entry in it yourself:\n%s",
					c.path, cause.Message, c.snippet)
			}
		}
	}
	if before, _ := h.parse(entry.file.text); before.root.find(h.servers, entryName) == nil {
		return Added, nil
	}
	if slices.ContainsFunc(changes, (*change).alters) {
		return Updated, nil
	}
	return Unchanged, nil
}

// change is an edit to one file.
type change struct {
	path    string
	snippet string // what the edit makes of an empty file
	edit    func(text string) (string, error)

	file file
	text string
}

func (h Host) prepare(c *change) (err error) {
	if c.file, err = h.readFile(c.path); err == nil {
		c.text, err = c.edit(c.file.text)
	}
	return err
}

func (c *change) alters() bool { return c.text != c.file.text }

func (c *change) write() error {
	if !c.alters() {
		return nil
	}
	if err := c.file.replace(c.text); err != nil {
		return fault.Of(err, fault.StoreError)
	}
	return nil
}
