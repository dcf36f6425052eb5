package main

import (
	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/localhttp"
	"github.com/kerneltap/kerneltap/internal/panel"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

var _ = register((*app).panelCommand)

func (a *app) panelCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "panel",
		Short: "Watch kernels, plots and agents in a browser, and approve what agents ask",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			current, err := settings.Follow(a.options, func(settings.Settings) error { return nil }, a.warn)
			if err != nil {
				return err
			}
			server, err := panel.New(current)
			if err != nil {
				return err
			}
			defer server.Close()
			listener, err := localhttp.Listen(address)
			if err != nil {
				return err
			}
			defer listener.Close()
			token := localhttp.NewToken()
			if err := a.println("http://" + listener.Addr().String() + "/#token=" + token); err != nil {
				return err
			}
			a.warn("open this address in a browser, and keep it to yourself: it can approve code. Press Ctrl-C to stop")
			return server.Serve(command.Context(), listener, token)
		},
	}
	command.Flags().StringVar(&address, "http", "127.0.0.1:0", "the loopback `address` to serve on, as PORT or HOST:PORT; port 0 takes a free one")
	return command
}
