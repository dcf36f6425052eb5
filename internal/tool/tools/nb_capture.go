package tools

import (
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
)

// CaptureNotebook records a notebook's state as evidence.
var CaptureNotebook = offlineTool[captureArguments]{
	Tool: Tool{
		Name: "nb_capture", Title: "Capture a notebook as evidence", AnswersJSON: true,
		Description: "Audit a saved notebook, hash it and its environment files, and store its bytes with an evidence record. The notebook is not changed.",
	},
	run: captureNotebook,
}.define()

type captureArguments struct {
	Path    string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Persist *bool  `json:"persist" help:"Write to the evidence store; default: the setting notebook.persist"`
}

func captureNotebook(s *Session, opener *nbfile.Opener, arguments captureArguments) (Result, error) {
	file, err := opener.Open(arguments.Path, nil)
	if err != nil {
		return Result{}, err
	}
	capture := captureOf(file)
	persist := s.settings.Notebook.Persist
	if arguments.Persist != nil {
		persist = *arguments.Persist
	}
	if persist && s.options.ReadOnly {
		persist, capture.Warnings = false, append(capture.Warnings, "Nothing was stored: this server is read-only.")
	}
	var saved evidence.Saved
	if persist {
		if saved, err = s.save(capture, file.Data); err != nil {
			return Result{}, err
		}
	}
	return s.fitJSON(func(lists *shortener) map[string]any {
		shown := capture
		shown.Analysis = lists.analysis(capture.Analysis)
		shown.Environment = shorten(lists, "environment", capture.Environment, lists.keep)
		shown.Warnings = shorten(lists, "warnings", capture.Warnings, 4*lists.keep)
		if !persist {
			return map[string]any{"capture": shown}
		}
		return map[string]any{"capture": shown, "evidenceId": saved.EvidenceID, "recordPath": saved.RecordPath}
	})
}

func captureOf(file *nbfile.File) evidence.Capture {
	return evidence.NewCapture(evidence.Source{
		Path: file.Path, Data: file.Data, Analysis: file.Analyze(),
		Files: file.Files, FilesPath: file.FilesPath, Declarations: file.Declarations(),
	}, time.Now())
}

func (s *Session) save(capture evidence.Capture, data []byte) (evidence.Saved, error) {
	store, err := evidence.OpenStore(s.settings.Workspace, s.settings.Notebook)
	if err != nil {
		return evidence.Saved{}, err
	}
	defer store.Close()
	return store.Save(capture, data)
}
