//go:build unix

package compat

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

func TestKeptChoicesForVSCode(t *testing.T) {
	const notebook = "/example/sales.ipynb"
	kernel := func(dir, digit string) choices.Entry {
		return choices.In(dir).Of("/example/kernel-v3" + strings.Repeat(digit, 40) + ".json")
	}
	for _, dir := range Samples(t, "vscode", max(formats.Editor.Version, formats.NotebookChoice.Version), func(dir string) {
		for _, digit := range []string{"1", "2"} {
			must(t, kernel(dir, digit).SetFile(notebook))
		}
		must(t, kernel(dir, "1").ChooseThroughRestarts(choices.Disconnected, "/example"))
	}) {
		restarted := kernel(dir, "2")
		equal(t, restarted.File(), notebook)
		equal(t, restarted.Choice(), choices.Disconnected)
		requireRefusal(t, dir,
			func() error { return restarted.SetFile(notebook) },
			func() error { return kernel(dir, "1").ChooseThroughRestarts(choices.Connected, "/example") })
		equal(t, restarted.Choice(), choices.Disconnected)
	}
}
