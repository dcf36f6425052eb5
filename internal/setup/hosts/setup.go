package hosts

import "github.com/kerneltap/kerneltap/internal/base/fault"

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
// the file is as it was, and the error holds the entry to paste.
func (h Host) Setup(l Launch) (Action, error) {
	snippet, err := h.Snippet(l)
	if err != nil {
		return "", err
	}
	path := h.File(l.Workspace)
	action, err := h.write(path, l)
	if err != nil {
		cause := fault.Of(err, fault.InvalidInput)
		return "", fault.New(cause.Code, "%s was left untouched: %s. Correct that and try again, or put this entry in it yourself:\n%s",
			path, cause.Message, snippet)
	}
	return action, nil
}

func (h Host) write(path string, l Launch) (Action, error) {
	f, err := readFile(path)
	if err != nil {
		return "", err
	}
	text, err := h.edit(f.text, l)
	if err != nil || text == f.text {
		return Unchanged, err
	}
	if err := f.replace(text); err != nil {
		return "", fault.Of(err, fault.StoreError)
	}
	if before, _ := h.parse(f.text); before.root.find(h.servers, entryName) == nil {
		return Added, nil
	}
	return Updated, nil
}
