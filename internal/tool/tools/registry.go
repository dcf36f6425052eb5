// Package tools is the registry of everything that kerneltap can be asked. The MCP server,
// the commands and the panel all go through Session.CallAs, so checks, limits, policy and
// the call log live in one place.
package tools

import (
	"fmt"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

// Audience is who reads a Registry's answers.
type Audience int

const (
	// Agent sees only targets, and is subject to the policy.
	Agent Audience = iota
	// Person may name any kernel of theirs, needs no approval, and is given hints as command-line flags.
	Person
)

// Options is what the flags add to the settings.
type Options struct {
	ReadOnly bool
	Execute  policy.Verdict // "" leaves it to the settings
	Warn     func(message string)
}

// Registry holds what all clients of one process share.
type Registry struct {
	Targets  *targets.Set
	settings settings.Settings
	audience Audience
	options  Options
	policy   policy.Policy

	charts    *charts.Renderer
	tickets   tickets
	logFailed sync.Once
}

// all is filled by each tool's definition.
var all []*Tool

// NewRegistry returns a Registry that has touched no kernel yet. Close it when done.
func NewRegistry(config settings.Settings, audience Audience, options Options) *Registry {
	workspace := catalog.Workspace(config.Workspace)
	if audience == Agent {
		workspace = catalog.WorkspaceOf(config)
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	for _, glob := range config.Security.Globs() {
		if !slices.ContainsFunc(all, func(tool *Tool) bool { return policy.Matches([]string{glob}, tool.Name) }) {
			options.Warn(fmt.Sprintf("%q in the security settings matches no tool, so it restricts nothing.", glob))
		}
	}
	store, _ := choices.Open() // without a state directory, no kernel is connected
	set := targets.NewSet(targets.Options{
		Workspace: workspace, Probe: inspect.Mode(config.Probe), Finder: discovery.NewFinder(discovery.RuntimeDirs()), Store: store,
	})
	registry := &Registry{
		Targets: set, settings: config, audience: audience, options: options,
		policy: policy.Policy{Security: config.Security, Execute: options.Execute},
	}
	registry.charts = charts.New(config.Workspace, registry.redactWhole)
	return registry
}

// Close stops listening to kernels.
func (r *Registry) Close() {
	r.Targets.Close()
}

// Tools returns the tools on offer.
func (r *Registry) Tools() []*Tool {
	return slices.DeleteFunc(slices.Clone(all), func(tool *Tool) bool {
		return tool.offline && !r.settings.Notebook.Enabled || r.options.ReadOnly && (tool.ActsInKernel || tool.Overwrites)
	})
}
