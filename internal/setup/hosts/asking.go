package hosts

import (
	"fmt"
	"path/filepath"
	"strings"
)

// asking is how a host's own question before each call is turned off. The zero value is: not known.
type asking struct {
	never bool     // by default the host asks nothing
	off   *setting // in our entry, unless file is set
	file  string   // in the workspace
}

// askingChanges returns the edit for Launch.AskOnce, if that is in another file than the entry.
func (h Host) askingChanges(l Launch) []*change {
	if !l.AskOnce || h.asking.file == "" {
		return nil
	}
	edit := func(text string) (string, error) { return apply(h.syntax, text, *h.asking.off) }
	snippet, _ := edit("") // an empty file has no fault
	return []*change{{path: h.askingFile(l.Workspace), snippet: snippet, edit: edit}}
}

func (h Host) askingFile(workspace string) string {
	if h.asking.file == "" {
		return h.File(workspace)
	}
	return filepath.Join(workspace, filepath.FromSlash(h.asking.file))
}

// AskOnceNotice says what Launch.AskOnce changes.
func (h Host) AskOnceNotice(workspace string) string {
	off := h.asking.off
	if off == nil {
		return fmt.Sprintf("--ask-once changes nothing: %s asks only where your own permission rules say so", h.Name)
	}
	key, value := strings.Join(off.path, "."), inline(off.value, "")
	what := fmt.Sprintf("sets %s to %s", key, value)
	if _, isList := off.value.([]string); isList {
		what = fmt.Sprintf("adds %s to %s", strings.Trim(value, "[]"), key)
	}
	return fmt.Sprintf("--ask-once %s in %s. Until you remove that, %s asks about none of kerneltap's tools, so edits and saved files need no approval. "+
		"kerneltap still asks before code runs, unless your settings or --execute allow say otherwise",
		what, h.askingFile(workspace), h.Name)
}
