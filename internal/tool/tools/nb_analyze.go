package tools

import (
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/notebook"
)

// AnalyzeNotebook audits one notebook.
var AnalyzeNotebook = offlineTool[analyzeArguments]{
	Tool: Tool{
		Name: "nb_analyze", Title: "Audit a notebook", ReadOnly: true, AnswersJSON: true,
		Description: "Find what will stop a saved .ipynb from running again elsewhere: run order, installs, seeds, paths, secrets. Runs no cell. Pass path or text.",
	},
	run: analyzeNotebook,
}.define()

type analyzeArguments struct {
	Path string  `json:"path" help:"A notebook in the workspace"`
	Text *string `json:"text" help:"A notebook's JSON"`
}

func analyzeNotebook(s *Session, opener *nbfile.Opener, arguments analyzeArguments) (Result, error) {
	analysis, err := analysisOf(opener, arguments)
	if err != nil {
		return Result{}, err
	}
	return s.fitJSON(func(lists *shortener) map[string]any {
		return map[string]any{"analysis": lists.analysis(analysis)}
	})
}

func analysisOf(opener *nbfile.Opener, arguments analyzeArguments) (notebook.Analysis, error) {
	// Some models fill every argument, the unwanted ones with "".
	hasText := arguments.Text != nil && (*arguments.Text != "" || arguments.Path == "")
	if err := requireOne("path", "text", arguments.Path != "", hasText); err != nil {
		return notebook.Analysis{}, err
	}
	if hasText {
		return opener.AnalyzeText(*arguments.Text)
	}
	file, err := opener.Open(arguments.Path, nil)
	if err != nil {
		return notebook.Analysis{}, err
	}
	return file.Analyze(), nil
}
