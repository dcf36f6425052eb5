package statecheck

import (
	"strings"
	"time"
)

var onScreen = strings.NewReplacer("saved cell", "cell", "saved output", "output", "the file", "the notebook", "The file", "The notebook")

// CheckOpen is Check for a notebook as it is on screen, where nothing can be merely unsaved.
func CheckOpen(notebookJSON []byte, kernel Kernel) (Report, error) {
	report, err := Check(notebookJSON, kernel, time.Now())
	report.Advice = onScreen.Replace(report.Advice)
	for i := range report.Findings {
		report.Findings[i].Detail = onScreen.Replace(report.Findings[i].Detail)
	}
	for i := range report.Notes {
		report.Notes[i] = onScreen.Replace(report.Notes[i])
	}
	return report, err
}
