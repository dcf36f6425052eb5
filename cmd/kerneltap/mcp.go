package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/frugal"
	"github.com/kerneltap/kerneltap/internal/base/localhttp"
	"github.com/kerneltap/kerneltap/mcp"
)

var _ = register((*app).mcpCommand)

func (a *app) mcpCommand() *cobra.Command {
	var options mcp.Options
	var execute *choice
	var address string
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an agent, over MCP on stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			frugal.GiveWay()
			go frugal.PaceCollector(command.Context())
			options.Workspace, options.ConfigFile = a.options.Workspace, a.options.ConfigFile
			options.Logger = slog.New(slog.NewTextHandler(a.stderr, nil))
			if command.Flags().Changed("execute") {
				options.Execute = execute.value
			}
			if command.Flags().Changed("http") {
				return a.serveHTTP(command.Context(), address, options)
			}
			return mcp.ServeStdio(command.Context(), os.Stdin, a.stdout, options)
		},
	}
	command.Flags().BoolVar(&options.ReadOnly, "read-only", false, "offer no tool that changes a kernel or a file")
	command.Flags().StringVar(&address, "http", "", "serve streamable HTTP at this loopback `address` instead, such as 127.0.0.1:8765")
	execute = addChoice(command, "execute", "whether the agent may use the tools that run code or act on a kernel; overrides the settings", "ask", "allow", "deny")
	return command
}

// serveHTTP prints the token only if it made one up. No flag takes it, since other users can read a command line.
func (a *app) serveHTTP(ctx context.Context, address string, options mcp.Options) error {
	listener, err := localhttp.Listen(address)
	if err != nil {
		return err
	}
	token := os.Getenv("KERNELTAP_HTTP_TOKEN")
	shown := "$KERNELTAP_HTTP_TOKEN"
	if token == "" {
		token = localhttp.NewToken()
		shown = token
	}
	_ = a.println(fmt.Sprintf("http://%s/mcp\nAuthorization: Bearer %s", listener.Addr(), shown))
	return mcp.ServeStreamableHTTP(ctx, listener, token, options)
}
