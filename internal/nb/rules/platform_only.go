package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

var _ = register(Rule{
	Code:     "platform_only",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "The notebook needs Colab, Kaggle or Databricks, and does not guard for it",
	Why: "Only that platform has the module, magic or name, so the cell fails in any other Jupyter. " +
		"The rule leaves alone what is in a `try` that catches the failure, in a branch or in a function, " +
		"and Databricks' own names in a project that has a `databricks.yml`. Python only.",
	Example: "from google.colab import files\nuploaded = files.upload()",
	Fix:     "Put it under `try:` with a fallback, or ignore this rule if the notebook is meant for that platform alone.",
	Check:   checkPlatformOnly,
})

func checkPlatformOnly(n *Notebook) (findings []Finding) {
	databricks := n.Platform == "databricks" && (n.Folder == nil || !n.Folder.InDatabricksBundle())
	for i := range n.Code {
		cell := &n.Code[i]
		report := func(platform, subject string, line int, exceptions string) {
			if around := n.guardsAt(cell, line); !around.maySkip() && !around.handle(exceptions) {
				findings = append(findings, Finding{Problem: "Available only on " + platform, Subject: subject, Cell: cell.Number, Line: line})
			}
		}
		for _, imported := range cell.Facts.Imports {
			platform, module := "", imported.Module
			switch {
			case cell.Facts.Language != "python":
			case module == "google" && importsPath(imported, "google.colab"):
				platform, module = "Colab", "google.colab"
			case module == "kaggle_secrets" || module == "kaggle_datasets" || module == "kaggle_web_client":
				platform = "Kaggle"
			case databricks && (module == "dlt" || module == "dbruntime"):
				platform = "Databricks"
			}
			if platform != "" {
				report(platform, module, imported.Line, " ImportError ModuleNotFoundError ")
			}
		}
		for _, magic := range cell.Facts.Magics {
			switch {
			case magic.Name == "tensorflow_version" && !strings.HasPrefix(magic.Arguments, "1"): // which not even Colab has now
				report("Colab", "%tensorflow_version", magic.Line, " UsageError ")
			case magic.Name == "shell" && magic.Cell && n.Platform == "colab":
				report("Colab", "%%shell", magic.Line, "")
			case (magic.Name == "load_ext" || magic.Name == "reload_ext") && strings.HasPrefix(magic.Arguments, "google.colab"):
				report("Colab", "google.colab", magic.Line, " ImportError ModuleNotFoundError ")
			case magic.Name == "fs" && databricks:
				report("Databricks", "%fs", magic.Line, "")
			}
		}
		// Once the notebook binds one of these names itself, it has provided for other places.
		for j := 0; databricks && j < len(cell.Scope.Effects); j++ {
			if effect := &cell.Scope.Effects[j]; effect.Name == "dbutils" || effect.Name == "displayHTML" {
				if databricks = effect.Kind != scope.Define; effect.Kind == scope.Use {
					report("Databricks", effect.Name, int(effect.Line), " NameError ")
				}
			} else if effect.Kind == scope.Open && strings.Contains(cell.Source, "databricks.sdk.runtime") {
				databricks = false
			}
		}
	}
	return findings
}
