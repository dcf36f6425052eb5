package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kernel is a running kernel.
type Kernel struct {
	ID          string `json:"id"`
	Notebook    string `json:"notebook"`
	Server      string `json:"server,omitempty"` // of a remote kernel
	Target      bool   `json:"target"`
	Reason      string `json:"reason"`
	Recorded    bool   `json:"recorded"`
	Encrypted   bool   `json:"encrypted"`
	Probe       string `json:"probe"` // a value of the setting, probeNone or probeUnknown
	ProbeReason string `json:"probeReason"`
	Tab         string `json:"tab,omitempty"` // of a target's notebook: tabAnswers, tabSilent or tabNone
	TabProblem  string `json:"tabProblem,omitempty"`

	label string
	pid   int
}

const (
	probeNone    = "none"
	probeUnknown = "unknown"
)

func (r *Report) checkKernels(ctx context.Context, workspace catalog.Workspace) {
	store, _ := choices.Open() // checkStateDir has said why, if there is none
	finder := discovery.NewFinder(discovery.RuntimeDirs())
	tabs := lab.NewWith(finder)
	defer tabs.Close()
	found := catalog.AskServers(ctx, catalog.List(ctx, finder, store))
	var ids []string
	for _, kernel := range found {
		ids = append(ids, kernel.ID)
	}
	for _, kernel := range found {
		if kernel.Running {
			r.checkKernel(kernel, catalog.ShortID(kernel.ID, ids), workspace, recorder.StatusOf(kernel.Entry))
			r.Kernels[len(r.Kernels)-1].checkTab(ctx, tabs, kernel)
		} else {
			r.StaleFiles++
		}
	}
}

func (r *Report) checkKernel(kernel catalog.KernelInfo, shortID string, workspace catalog.Workspace, recording recorder.Status) {
	connect := "`kerneltap connect " + shellWord(shortID) + "`"
	row := Kernel{
		ID: kernel.ID, Notebook: workspace.Display(kernel.Notebook), Target: kernel.IsTarget(workspace),
		Reason: kernel.Reason(workspace), Recorded: recording.Running && recording.Problem == "",
		Server: kernel.Server, pid: kernel.PID,
	}
	row.label = catalog.Label(shortID, row.Notebook)
	row.Probe, row.ProbeReason = probeRoute(r.Probe, kernel.Kernel)
	var blocked, fix string
	row.Encrypted, blocked, fix = transport(kernel, connect)
	if !row.Target {
		row.Reason += "; " + connect + " makes it one"
	}
	switch {
	case blocked != "":
		row.Probe, row.ProbeReason = probeNone, blocked
		if row.Target {
			r.problem(areaKernel, fix, "%s cannot be reached: %s", row.label, blocked)
		}
	case kernel.Choice != choices.Connected:
	case recording.Problem != "":
		r.problem(areaKernel, "remove the cause, then run `kerneltap disconnect "+shellWord(shortID)+"`, which deletes the recording, and "+connect,
			"%s is not being recorded: %s", row.label, recording.Problem)
	case !recording.Running && !kernel.IsRemote(): // a remote one is recorded only on request
		r.problem(areaKernel, "run "+connect, "%s is connected, but its recorder is not running", row.label)
	}
	r.Kernels = append(r.Kernels, row)
}

// transport goes by the connection file, or the server's answer. The obstacle says why not even listening would work.
func transport(kernel catalog.KernelInfo, connect string) (encrypted bool, obstacle, fix string) {
	if kernel.IsRemote() {
		if kernel.Problem != nil {
			obstacle, fix = kernel.Problem.Error(), "do as that says, or forget the kernel with `kerneltap disconnect "+shellWord(kernel.ID)+"`"
		}
		return strings.HasPrefix(kernel.Server, "https:"), obstacle, fix
	}
	info, err := kernelproto.ReadConnectionFile(kernel.ConnectionFile)
	switch {
	case err != nil:
		obstacle, fix = "its connection file cannot be read", "restart the kernel, so that "+kernel.ConnectionFile+" is written again"
	case !info.Local() && kernel.Choice != choices.Connected:
		obstacle, fix = "it listens on "+info.IP+", which is not loopback", "if you trust that address, run "+connect
	}
	return info.CurvePublicKey != "", obstacle, fix
}

func probeRoute(setting string, kernel discovery.Kernel) (route, reason string) {
	switch {
	case setting == "":
		return probeUnknown, "the settings cannot be loaded"
	case setting == settings.ProbeOff:
		return setting, "by your settings; only output and plots are seen"
	case kinds.Of(kernel.Kind).Live && setting == settings.ProbeLive:
		return setting, "hooks the control channel, and answers in mid-cell"
	case kinds.Of(kernel.Kind).Probe:
		return settings.ProbeIdle, "asks on the shell channel, between cells"
	case kernel.Kind == "" && slices.Contains([]string{"", "python", "r"}, kernel.Language):
		return probeUnknown, "the kernel is asked what it is at first use; ipykernel, IRkernel and xeus-python take a probe"
	}
	return probeNone, "there is none for " + cmp.Or(kernel.Kind, kernel.Language) +
		"; images, activity and execution work, and inspect_variable gives the kernel's own help"
}
