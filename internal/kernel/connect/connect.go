// Package connect lists all of a user's kernels, and connects or disconnects one for agents.
// The commands and the panel use it. No tool does.
package connect

import (
	"cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// Stale is the State of a connection file whose kernel has gone.
const Stale = "stale"

// Row is one kernel, as `kernels --json` prints it.
type Row struct {
	ID               string `json:"id"`
	Notebook         string `json:"notebook"`
	Server           string `json:"server,omitempty"`
	Problem          string `json:"problem,omitempty"` // why Server cannot be used
	Directory        string `json:"directory"`
	Language         string `json:"language"`
	State            string `json:"state"`
	Target           bool   `json:"target"`
	Connected        bool   `json:"connected"`
	Disconnected     bool   `json:"disconnected,omitzero"`
	Recorded         bool   `json:"recorded"`
	RecordingProblem string `json:"recordingProblem,omitempty"`
	PID              int    `json:"pid,omitzero"`
	ConnectionFile   string `json:"connectionFile"`
}

// RowOf takes the state from the kernel's server, since listing dials no kernel.
func RowOf(info catalog.KernelInfo, workspace catalog.Workspace) Row {
	row := Row{
		ID: info.ID, Notebook: workspace.Display(info.Notebook), Directory: info.Dir, Language: info.Language,
		State: Stale, PID: info.PID, ConnectionFile: info.ConnectionFile, Server: info.Server,
	}
	if info.Running {
		row.State, row.Target = cmp.Or(info.ServerState, "running"), info.IsTarget(workspace)
		row.Connected, row.Disconnected = info.Choice == choices.Connected, info.Choice == choices.Disconnected
		recording := recorder.StatusOf(info.Entry)
		row.Recorded, row.RecordingProblem = recording.Running && recording.Problem == "", recording.Problem
	}
	if info.Problem != nil {
		row.State, row.Problem = string(kernel.Unreachable), fault.Of(info.Problem, fault.Timeout).Message
	}
	return row
}
