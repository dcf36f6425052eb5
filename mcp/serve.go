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
	"strings"
	"sync"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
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
	warn := func(message string) { logger.Warn(message) }
	checkRules := func(config settings.Settings) error {
		_, err := nbfile.IgnoredRules(config, nil)
		return err
	}
	current, err := settings.Follow(settings.Options{Workspace: options.Workspace, ConfigFile: options.ConfigFile}, checkRules, warn)
	if err != nil {
		return err
	}
	config := current()
	registry, err := builtin.NewRegistry(current, catalog.WorkspaceOf(config), tool.Options{ReadOnly: options.ReadOnly, Execute: execute, Warn: warn})
	if err != nil {
		return err
	}
	defer registry.Close()
	if config.WorkspaceTooWide() {
		logger.Warn(registry.NoTargetAdvice())
	}
	clients := &clients{registry: registry, identify: identify}
	mcpServer, err := newServer(clients)
	if err != nil {
		return err
	}
	if !options.ReadOnly {
		defer serveMounts(mcpServer, clients, config, warn)()
	}

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { registry.Targets.Watch(ctx) })
	watching.Go(func() { serveStatus(ctx, registry) })
	return listen(ctx, mcpServer)
}

func newServer(clients *clients) (*server.MCPServer, error) {
	mcpServer := server.NewMCPServer("kerneltap", version.String(),
		server.WithInstructions(instructions),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithRecovery(),
		server.WithToolFilter(func(_ context.Context, declared []protocol.Tool) []protocol.Tool {
			offered := clients.registry.Offered()
			return slices.DeleteFunc(slices.Clone(declared), func(t protocol.Tool) bool {
				return !slices.Contains(offered, t.Name) && !strings.Contains(t.Name, settings.MountSeparator)
			})
		}),
	)
	for _, t := range clients.registry.Tools() {
		declaration, err := declare(t)
		if err != nil {
			return nil, err
		}
		mcpServer.AddTool(declaration, handler(clients, t))
	}
	mcpServer.AddResource(targetsResource, readTargets(clients))
	return mcpServer, nil
}
