package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// elsewhere holds the flags that take a replay out of the user's own environment.
type elsewhere struct {
	freshEnv                  bool
	server, tokenFile, caFile string
}

func (e *elsewhere) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&e.freshEnv, "fresh-env", false, "run in a clean environment, which uv builds from the notebook's declarations")
	flags.StringVar(&e.server, "server", "", "start the kernels on the Jupyter Server, JupyterHub or gateway at this `URL`; no file is uploaded")
	flags.StringVar(&e.tokenFile, "token-file", "", "read the server's token from this `file`; - for standard input")
	flags.StringVar(&e.caFile, "ca-file", "", "also trust the certificate authorities in this PEM `file`")
}

// reachServer checks the flags, and returns the server that they name, or nil.
func (r *replayer) reachServer(ctx context.Context, named bool) (_ *remote.Host, err error) {
	switch {
	case r.freshEnv && (named || r.kernelName != ""):
		return nil, fault.New(fault.InvalidInput, "--fresh-env brings its own kernel, on this machine. Leave out --server and --kernel-name.")
	case !named && r.tokenFile+r.caFile != "":
		return nil, fault.New(fault.InvalidInput, "--token-file and --ca-file go with --server.")
	case !named:
		return nil, nil
	}
	location, err := remote.ParseLocation(r.server)
	credentials := remote.Credentials{Servers: r.config.Servers}
	if store, err := choices.Open(); err == nil {
		credentials.Connected = remote.List(store.RemoteDir())
	}
	if err == nil && r.caFile != "" {
		credentials.CAFile, err = filepath.Abs(r.caFile)
	}
	if err == nil && r.tokenFile != "" {
		credentials.Token, err = r.readToken(ctx, r.tokenFile)
	}
	if err != nil {
		return nil, err
	}
	host, err := location.Host(ctx, credentials)
	if errors.Is(err, server.ErrDenied) {
		return nil, fault.New(fault.Denied, "The server needs a token, or refuses this one. --token-file takes one from `jupyter server list`, or from a Hub's Token page.")
	} else if err != nil {
		return nil, err
	}
	if host.Access().IsExposed() {
		r.warn("The token, the cells and their output cross the network unencrypted, since the URL is http. Use https or an SSH tunnel.")
	}
	return host, nil
}
