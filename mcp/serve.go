// Package mcp serves kerneltap's tools over the Model Context Protocol.
//
// The exported API is stable: a program written against it keeps working in later releases.
package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

//go:embed instructions.md
var instructions string

// Options configures a server. The zero value behaves as `kerneltap mcp` does.
type Options struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	Workspace  string       // the directory whose kernels may be seen; by default from the settings, else the current one
	ConfigFile string       // the user's settings file, if not the usual one
	ReadOnly   bool         // removes the tools that change a kernel or a file, and writes no evidence
	Execute    string       // "ask", "allow" or "deny" for running code and interrupting; by default from the settings
	Logger     *slog.Logger // for warnings; by default slog.Default()
}

func (o Options) logger() *slog.Logger {
	return cmp.Or(o.Logger, slog.Default())
}

// serve watches for targets while listen runs a transport. identify tells that transport's clients apart.
func serve(ctx context.Context, options Options, identify func(context.Context) string, listen func(context.Context, *server.MCPServer) error) error {
	logger := options.logger()
	execute := policy.Verdict(options.Execute)
	if !slices.Contains([]policy.Verdict{"", policy.Ask, policy.Allow, policy.Deny}, execute) {
		return fmt.Errorf("execute is %q: use ask, allow or deny", execute)
	}
	config, err := settings.Load(settings.Options{Workspace: options.Workspace, ConfigFile: options.ConfigFile})
	if err != nil {
		return err
	}
	for _, warning := range config.Warnings {
		logger.Warn(warning)
	}
	if _, err := nbfile.IgnoredRules(config, nil); err != nil {
		return err
	}
	registry := tools.NewRegistry(config, tools.Agent, tools.Options{
		ReadOnly: options.ReadOnly, Execute: execute, Warn: func(message string) { logger.Warn(message) },
	})
	defer registry.Close()
	if config.WorkspaceTooWide() {
		logger.Warn(registry.NoTargetAdvice())
	}
	mcpServer, err := newServer(&clients{registry: registry, identify: identify})
	if err != nil {
		return err
	}

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { registry.Targets.Watch(ctx) })
	return listen(ctx, mcpServer)
}

func newServer(clients *clients) (*server.MCPServer, error) {
	mcpServer := server.NewMCPServer("kerneltap", version.String(),
		server.WithInstructions(instructions),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithRecovery(),
	)
	for _, tool := range clients.registry.Tools() {
		declaration, err := declare(tool)
		if err != nil {
			return nil, err
		}
		mcpServer.AddTool(declaration, handler(clients, tool))
	}
	mcpServer.AddResource(targetsResource, readTargets(clients))
	return mcpServer, nil
}
