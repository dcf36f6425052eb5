package saved

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/notebook"
)

// Analyze audits one notebook.
var Analyze = tool.Define(tool.Definition[analyzeArguments, Analysis]{
	Spec: tool.Spec{
		Name: "nb_analyze", Title: "Audit a notebook", Effect: tool.Reads, Notebook: true, AnswersJSON: true,
		Description: "Find what will stop a saved .ipynb from running again elsewhere: run order, installs, seeds, paths, secrets. Runs no cell. Pass path or text.",
	},
	Run: analyzeNotebook,
})

type analyzeArguments struct {
	Path string  `json:"path" help:"A notebook in the workspace"`
	Text *string `json:"text" help:"A notebook's JSON"`
}

// Analysis is what Analyze returns.
type Analysis struct {
	Fitted
	Note     string            `json:"note,omitempty"`
	Analysis notebook.Analysis `json:"analysis"`
}

// Text is JSON.
func (a Analysis) Text(tool.Audience) string { return tool.JSON(a) }

func analyzeNotebook(ctx context.Context, c *tool.Call, arguments analyzeArguments) (Analysis, error) {
	analysis, err := analysisOf(c, arguments)
	if err != nil {
		return Analysis{}, err
	}
	note := unsavedNote(ctx, c, arguments.Path)
	return fit(c.Audience, func(lists *shortener) Analysis { return Analysis{lists.fitted(), note, lists.analysis(analysis)} })
}

func analysisOf(c *tool.Call, arguments analyzeArguments) (notebook.Analysis, error) {
	// Some models fill every argument, the unwanted ones with "".
	hasText := arguments.Text != nil && (*arguments.Text != "" || arguments.Path == "")
	if err := tool.RequireOne("path", "text", arguments.Path != "", hasText); err != nil {
		return notebook.Analysis{}, err
	}
	if hasText {
		return nbfile.AnalyzeText(c.Settings, *arguments.Text)
	}
	file, err := c.OpenNotebook(arguments.Path)
	if err != nil {
		return notebook.Analysis{}, err
	}
	return file.Analyze(), nil
}
