// Package connect is a user's view of all their kernels, and their say in which ones agents see.
// The commands and the panel share it; no agent reaches it.
package connect

import (
	"cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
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
func RowOf(kernel targets.Sighting, workspace targets.Workspace) Row {
	row := Row{
		ID: kernel.ID, Notebook: workspace.Display(kernel.Notebook), Directory: kernel.Dir, Language: kernel.Language,
		State: Stale, PID: kernel.PID, ConnectionFile: kernel.ConnectionFile, Server: kernel.Server,
	}
	if kernel.Running {
		row.State, row.Target = cmp.Or(kernel.ServerState, "running"), kernel.IsTarget(workspace)
		row.Connected, row.Disconnected = kernel.Choice == choices.Connected, kernel.Choice == choices.Disconnected
		recording := recorder.StatusOf(kernel.Entry)
		row.Recorded, row.RecordingProblem = recording.Running && recording.Problem == "", recording.Problem
	}
	if kernel.Problem != nil {
		row.State, row.Problem = string(targets.Unreachable), fault.Of(kernel.Problem, fault.Timeout).Message
	}
	return row
}
