package saved

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// unsavedNote warns an agent whose answer is about a file that lacks the edits in the user's tab, its own among them.
func unsavedNote(ctx context.Context, c *tool.Call, path string) string {
	if path == "" || c.Audience != tool.Agent {
		return ""
	}
	d, err := c.Document(ctx, path, false)
	if err != nil || !d.InTab() || d.IsRemote() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	if content, err := d.Read(ctx, lab.ReadOptions{}); err != nil || !content.Dirty {
		return ""
	}
	return "This is the saved file, without the unsaved changes in the user's tab. Ask them to save it first."
}
