package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Session ties a notebook or console to a kernel.
type Session struct {
	Path   string `json:"path"`
	Type   string `json:"type"`
	Kernel Kernel `json:"kernel"`
}

// Sessions is the list of a server's sessions.
type Sessions []Session

// Sessions lists the sessions. A gateway has none.
func (s *Client) Sessions(ctx context.Context) (all Sessions, err error) {
	err = s.get(ctx, "/api/sessions", nil, maxAnswerBytes, &all)
	return all, err
}

// NotebookOf passes over a console, whose path is made up.
func (all Sessions) NotebookOf(kernelID string) string {
	for _, s := range all {
		if s.Kernel.ID == kernelID && s.Type == "notebook" {
			return APIPath(s.Path)
		}
	}
	return ""
}

// Joins reports whether a session ties the path to the kernel.
func (all Sessions) Joins(path, kernelID string) bool {
	return path != "" && slices.ContainsFunc(all, func(s Session) bool { return s.Kernel.ID == kernelID && APIPath(s.Path) == path })
}

// APIPath drops the drive that jupyter-collaboration puts before a path.
func APIPath(path string) string {
	return strings.TrimLeft(strings.TrimPrefix(path, "RTC:"), "/")
}

func contentsOf(path string) string {
	return "/api/contents/" + strings.ReplaceAll(url.PathEscape(path), "%2F", "/")
}

// LastModified returns when a file was saved, by the server's clock.
func (s *Client) LastModified(ctx context.Context, path string) (time.Time, error) {
	var model struct {
		LastModified time.Time `json:"last_modified"`
	}
	err := s.get(ctx, contentsOf(path), url.Values{"content": {"0"}}, maxAnswerBytes, &model)
	return model.LastModified, err
}

// Notebook returns a saved notebook's JSON, and when it was saved by this machine's clock.
// Anything over maxBytes is refused.
func (s *Client) Notebook(ctx context.Context, path string, maxBytes int64) (data []byte, saved time.Time, err error) {
	name, address := termtext.Line(path, 200), contentsOf(path)
	tooLarge := fault.New(fault.TooLarge, "%s is over the limit of %d bytes. Clear its outputs, or raise notebook.maxBytes.", name, maxBytes)
	var model struct {
		Size         int64           `json:"size"`
		LastModified time.Time       `json:"last_modified"`
		Content      json.RawMessage `json:"content"`
	}
	// The size comes first, so that the server is not made to load what we would refuse.
	err = s.get(ctx, address, url.Values{"content": {"0"}}, maxAnswerBytes, &model)
	if err == nil && model.Size > maxBytes {
		return nil, saved, tooLarge
	}
	saved = model.LastModified.Add(-s.clockLead())
	if err == nil {
		const escaping = 3 // the API spells all but ASCII as \u escapes
		err = s.get(ctx, address, url.Values{"type": {"notebook"}}, maxAnswerBytes+escaping*min(maxBytes, 1<<40), &model)
	}
	switch {
	case errors.Is(err, errTooLarge):
		err = tooLarge
	case errors.Is(err, ErrNoSuchPath):
		err = fault.New(fault.NotFound, "%s is not among the files of %s: it was never saved, or was moved. Save the notebook, then check again.", name, s.access.URL)
	case errors.Is(err, errRejected):
		err = fault.New(fault.NotNotebook, "The server cannot read %s as a notebook. Save it from the browser, then check again.", name)
	}
	return model.Content, saved, err
}
