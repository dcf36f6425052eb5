// Package builtin lists kerneltap's own tools, and wires a registry of them to the real world.
package builtin

import (
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/cells"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

// Tools is every tool that kerneltap has.
var Tools = []*tool.Tool{
	cells.Edit,
	cells.Open,
	cells.Restart,
	cells.Replay,
	cells.Run,
	live.CheckState,
	live.ExecuteCode,
	live.ExecuteInCopy,
	live.GetActivity,
	live.GetEnvironment,
	live.GetImages,
	live.GetStack,
	live.InspectVariable,
	live.InterruptKernel,
	live.ListVariables,
	live.SaveImage,
	saved.Analyze,
	saved.Capture,
	saved.Card,
	saved.Graph,
	saved.Read,
}

// NewRegistry returns a Registry of Tools that attaches to the kernels of a workspace. Close it when done.
func NewRegistry(current func() settings.Settings, workspace catalog.Workspace, options tool.Options) (*tool.Registry, error) {
	store, _ := choices.Open() // without a state directory, no kernel is connected
	finder := discovery.NewFinder(discovery.RuntimeDirs())
	return tool.NewRegistry(Tools, tool.Dependencies{
		Settings: current,
		Targets: targets.NewSet(targets.Options{
			Workspace: workspace, Probe: inspect.Mode(current().Probe), Finder: finder, Store: store,
		}),
		Tabs:      lab.NewWith(finder),
		Approvals: kernel.OpenApprovals,
		Log: func(entry calllog.Entry) error {
			log, err := calllog.Open()
			if err != nil {
				return err
			}
			return log.Add(entry)
		},
	}, options)
}
