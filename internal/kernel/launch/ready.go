package launch

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	portPoll = 5 * time.Millisecond
	// statusTimeout is how long the status that goes with a reply may take, before it counts as lost.
	statusTimeout = 50 * time.Millisecond
)

// waitReady returns the kernel_info_reply, once IOPub is proven to deliver too.
func (k *Kernel) waitReady(ctx context.Context, p *process) (*kernelproto.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, k.options.Timeout)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	// The client's own redial is slower than this.
	for port := k.firstPort; port < k.firstPort+3; {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port)); err == nil {
			_ = conn.Close()
			port++
		} else if !pause.For(ctx, portPoll) {
			return nil, ctx.Err()
		}
	}
	if k.Client == nil {
		k.Client = kernelproto.Attach(k.ConnectionFile, k.options.Client)
	}
	for {
		info, err := k.Client.Request(ctx, kernelproto.Shell, "kernel_info_request", nil)
		switch {
		case errors.Is(err, kernelproto.ErrUnsupported):
			return nil, err
		case err == nil && k.subscribed(ctx):
			return info, nil
		case !pause.For(ctx, portPoll):
			return nil, ctx.Err()
		}
	}
}

func (k *Kernel) subscribed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	return k.Client.Wait(ctx, func(status kernelproto.Status) bool { return status.Subscribed }) == nil
}

func (k *Kernel) startFailure(code fault.Code, cause, stderr string) error {
	fix := "Run its command in a terminal to see why: " + Spec{Argv: k.Spec.Argv}.Command()
	switch program := (Spec{Argv: k.Spec.Argv[:1]}).Command(); {
	case strings.Contains(stderr, "No module named ipykernel"), strings.Contains(stderr, "No module named 'ipykernel"):
		fix = "Install ipykernel: `" + program + " -m pip install ipykernel`, or `uv add --dev ipykernel` in a uv project."
	case strings.Contains(stderr, "no package called") && strings.Contains(stderr, "IRkernel"):
		fix = "Install IRkernel: `install.packages(\"IRkernel\")` in R."
	case strings.HasPrefix(cause, "chdir"):
		fix = "Check that the notebook's folder exists."
	case strings.HasPrefix(cause, "exec:"), strings.HasPrefix(cause, "fork/exec"):
		fix = "Install " + program + ", or choose another kernelspec."
	}
	if stderr != "" {
		stderr = "\nIts stderr ended:\n" + stderr
	}
	return fault.New(code, "The kernel %s did not start (%s). %s%s", k.Spec.Name, cause, fix, stderr)
}
