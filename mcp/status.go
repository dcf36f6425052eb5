package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/connect"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// serveStatus answers the status item in JupyterLab until ctx ends. Nothing of it reaches the agent.
func serveStatus(ctx context.Context, registry *tool.Registry) {
	// The tools' own connection, so that they know the pages before their first call.
	if tabs, ok := registry.Tabs.(*lab.Tabs); ok {
		tabs.Serve(ctx, status{registry})
	}
}

type status struct{ *tool.Registry }

func (s status) Visible(ctx context.Context, notebook lab.Notebook) bool {
	if slices.ContainsFunc(s.Targets.List(ctx), func(k *kernel.Kernel) bool { return k.ID == notebook.KernelID }) {
		return true
	}
	// Without a kernel, a notebook of the workspace can still be read and edited.
	return s.Settings().Notebook.Enabled && s.Targets.Workspace().Holds(discovery.Kernel{Notebook: notebook.File}) &&
		!slices.ContainsFunc(s.Targets.All(ctx), func(k catalog.KernelInfo) bool {
			return k.Choice == choices.Disconnected && (k.ID == notebook.KernelID || k.Notebook == notebook.File)
		})
}

func (s status) Choose(ctx context.Context, kernelID string, connected bool) error {
	choice := choices.Disconnected
	if connected {
		choice = choices.Connected
	}
	_, err := connect.Choose(ctx, s.Settings(), s.Targets, kernelID, choice)
	return err
}

func (s status) Version() string {
	var ids []string
	for _, target := range s.Targets.Current() {
		ids = append(ids, target.ID)
	}
	return strings.Join(ids, " ")
}
