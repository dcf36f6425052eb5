package saved

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// Capture records a notebook's state as evidence.
var Capture = tool.Define(tool.Definition[captureArguments, Captured]{
	Spec: tool.Spec{
		Name: "nb_capture", Title: "Capture a notebook as evidence", Effect: tool.Writes, OnlyAdds: true, Notebook: true, AnswersJSON: true,
		Description: "Audit a saved notebook, hash it and its environment files, and store its bytes with an evidence record. The notebook is not changed.",
	},
	Run: captureNotebook,
})

type captureArguments struct {
	Path    string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Persist *bool  `json:"persist" help:"Write to the evidence store; default: the setting notebook.persist"`
}

// Captured is what Capture returns.
type Captured struct {
	Fitted
	Capture    evidence.Capture `json:"capture"`
	EvidenceID string           `json:"evidenceId,omitempty"` // if it was stored
	RecordPath string           `json:"recordPath,omitempty"`
}

// Text is JSON.
func (c Captured) Text(tool.Audience) string { return tool.JSON(c) }

func captureNotebook(ctx context.Context, c *tool.Call, arguments captureArguments) (Captured, error) {
	file, err := c.OpenNotebook(arguments.Path)
	if err != nil {
		return Captured{}, err
	}
	capture := CaptureOf(file)
	persist := c.Settings.Notebook.Persist
	if arguments.Persist != nil {
		persist = *arguments.Persist
	}
	if persist && c.ReadOnly {
		persist, capture.Warnings = false, append(capture.Warnings, "Nothing was stored: this server is read-only.")
	}
	var saved evidence.Saved
	if persist {
		if saved, err = Store(c.Settings, capture, file.Data); err != nil {
			return Captured{}, err
		}
	}
	if note := unsavedNote(ctx, c, arguments.Path); note != "" {
		capture.Warnings = append(capture.Warnings, note)
	}
	return fit(c.Audience, func(lists *shortener) Captured {
		shown := capture
		shown.Analysis = lists.analysis(capture.Analysis)
		shown.Environment = shorten(lists, "environment", capture.Environment, lists.keep)
		shown.Warnings = shorten(lists, "warnings", capture.Warnings, 4*lists.keep)
		return Captured{lists.fitted(), shown, saved.EvidenceID, saved.RecordPath}
	})
}

// CaptureOf audits and hashes a file, and stores nothing.
func CaptureOf(file *nbfile.File) evidence.Capture {
	return evidence.NewCapture(evidence.Source{
		Path: file.Path, Data: file.Data, Analysis: file.Analyze(),
		Files: file.Files, FilesPath: file.FilesPath, Declarations: file.Declarations(),
	}, time.Now())
}

// Store puts a capture in the store that the settings name.
func Store(config settings.Settings, capture evidence.Capture, data []byte) (evidence.Saved, error) {
	store, err := evidence.OpenStore(config.Workspace, config.Notebook)
	if err != nil {
		return evidence.Saved{}, err
	}
	defer store.Close()
	return store.Save(capture, data)
}
