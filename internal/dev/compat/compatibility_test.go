package compat

import (
	"fmt"
	"go/types"
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/formats"
)

func TestCompatibilityPage(t *testing.T) {
	rows := [][]string{{"What", "Where", "Version", "Given by", "If it is newer"}}
	add := func(what, where string, version any, givenBy, newer string) {
		rows = append(rows, []string{what, where, fmt.Sprint(version), givenBy, newer})
	}
	addJSON := func(what, where string, format formats.Format, newer string) {
		add(what, where, format.Version, "`"+format.Field+"`", newer)
	}
	journal := load(t, "internal/kernel/recorder/journal").Scope().Lookup("version").(*types.Const).Val()
	add("[Recording](#the-recording)", "`kernels/*/journal`", journal, "Its header", "It is not read or continued")
	addJSON("Recorder's status", "`kernels/*/recorder`", formats.RecorderStatus, "No recorder starts")
	addJSON("Connected or not", "`kernels/*/choice.json`", formats.Choice, "The kernel is hidden, and `connect` and `disconnect` fail")
	addJSON("A [VS Code](vscode.md) kernel's notebook", "`kernels/*/editor.json`", formats.Editor, "The notebook is unknown")
	addJSON("Connected or not, for a notebook in VS Code", "`notebooks/*.json`", formats.NotebookChoice, "Its kernels are hidden, and `connect` and `disconnect` fail")
	addJSON("Remote kernel", "`remote/*.remote`", formats.Remote, "The kernel is not reached, and `connect` fails")
	addJSON("Approval, single or standing", "`approvals/*`", formats.Approval, "It is not listed, decided or used")
	addJSON("Call log, each line", "`calls.jsonl`", formats.Call, "The panel leaves the line out")
	addJSON("[Copy for undo](editing.md#undoing-an-edit-to-a-file)", "`undo/*`", formats.Undo, "`undo` fails")
	addJSON("[A mount's last known tools](mounts.md#when-a-server-is-slow-or-fails)", "`mounts/*.json`", formats.MountTools, "It is not used or replaced")
	addJSON("[Evidence](audit.md#evidence)", "`records/*.rep.json` under `notebook.root`", formats.Evidence, "`verify` and `capture` fail")
	add("[Settings](settings.md)", "Both files", formats.Settings, "`format`, which may be left out", "Commands that read settings fail")
	add("Kernelspec", "`kernel.json`, from `install-kernel`", formats.Kernelspec.Version, "`metadata.kerneltap.format`", "`install-kernel` fails")
	RequireSection(t, "compatibility.md", "formats", Table(rows))
}
