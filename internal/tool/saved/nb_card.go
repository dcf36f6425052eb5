package saved

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/notebook"
)

// Card writes a page on a notebook for a reviewer.
var Card = tool.Define(tool.Definition[cardArguments, Review]{
	Spec: tool.Spec{
		Name: "nb_card", Title: "Write a reproducibility card", Effect: tool.Reads, Notebook: true, AnswersJSON: true,
		Description: "Make a Markdown reproducibility card and a SARIF log for a saved notebook. Pass path or capture.",
	},
	Run: notebookCard,
})

type cardArguments struct {
	Path    string         `json:"path" help:"A notebook in the workspace"`
	Capture jsontext.Value `json:"capture" help:"What nb_capture returned"`
}

// Review is what Card returns.
type Review struct {
	Fitted
	Note     string `json:"note,omitempty"`
	Markdown string `json:"markdown"`
	SARIF    any    `json:"sarif"`
}

// Text is JSON.
func (r Review) Text(tool.Audience) string { return tool.JSON(r) }

func notebookCard(ctx context.Context, c *tool.Call, arguments cardArguments) (Review, error) {
	hasCapture := arguments.Capture.Kind() == '{'
	if err := tool.RequireOne("path", "capture", arguments.Path != "", hasCapture); err != nil {
		return Review{}, err
	}
	var capture evidence.Capture
	var book *notebook.Notebook
	if hasCapture {
		var err error
		if capture, err = decodeCapture(arguments.Capture); err != nil {
			return Review{}, err
		}
		book = capturedNotebook(c, capture.Notebook)
	} else {
		file, err := c.OpenNotebook(arguments.Path)
		if err != nil {
			return Review{}, err
		}
		capture, book = CaptureOf(file), file.Notebook
	}
	if store, err := evidence.OpenStore(c.Settings.Workspace, c.Settings.Notebook); err == nil {
		defer store.Close()
		capture.Replay = store.LastReplay(capture)
	}

	whole := report.Card(capture, report.NewAudited(capture.Notebook.Path, book, capture.Analysis))
	if book != nil {
		graph, _ := book.Graph() // empty for another language
		whole += report.GraphSection(graph)
	}
	note := unsavedNote(ctx, c, arguments.Path)
	return fit(c.Audience, func(lists *shortener) Review {
		shown := capture.Analysis
		shown.Issues = lists.issues(shown.Issues)
		audited := report.NewAudited(capture.Notebook.Path, book, shown)
		// The SARIF is shortened first. The card follows only when it would leave that no room.
		markdown := whole
		if c.Audience == tool.Agent && len(whole) > page.MaxChars/2 {
			markdown = report.Card(capture, audited)
		}
		return Review{lists.fitted(), note, markdown, report.SARIF([]report.Audited{audited}, "")}
	})
}

// decodeCapture takes nb_capture's whole answer, or the capture in it.
func decodeCapture(given jsontext.Value) (evidence.Capture, error) {
	var whole struct {
		Capture jsontext.Value `json:"capture"`
	}
	if json.Unmarshal(given, &whole) == nil && whole.Capture != nil {
		given = whole.Capture
	}
	var capture evidence.Capture
	problem := "it has no notebook.path and notebook.sha256"
	if err := json.Unmarshal(given, &capture); err != nil {
		problem = termtext.Line(secrets.Redact(err.Error()), 200)
	} else if capture.Notebook.Path != "" && capture.Notebook.SHA256 != "" {
		return capture, nil
	}
	return capture, fault.New(fault.InvalidInput, "capture is not what nb_capture returned: %s. Pass that unchanged, or pass path.", problem)
}

// capturedNotebook finds the captured bytes, which give the findings their lines in the file.
// It returns nil if neither the file nor the store has them.
func capturedNotebook(c *tool.Call, captured evidence.NotebookFile) *notebook.Notebook {
	if c.Settings.WorkspaceTooWide() {
		return nil
	}
	if file, err := c.OpenNotebook(captured.Path); err == nil {
		if sum := sha256.Sum256(file.Data); hex.EncodeToString(sum[:]) == captured.SHA256 {
			return file.Notebook
		}
	}
	store, err := evidence.OpenStore(c.Settings.Workspace, c.Settings.Notebook)
	if err != nil {
		return nil
	}
	defer store.Close()
	data, err := store.Object(captured.SHA256)
	if err != nil {
		return nil
	}
	book, _ := notebook.Parse(data)
	return book
}
