package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// serverStartTimeout leaves a gateway time to schedule a container.
	serverStartTimeout = 3 * time.Minute
	removeTimeout      = 30 * time.Second
	readyPoll          = 250 * time.Millisecond
)

// OnServer starts kernels on a Jupyter Server, a Hub user's server or a gateway. The host's folder stands for
// the workspace. onLeft is told of each kernel that could not be removed.
func OnServer(host *remote.Host, workspace string, onLeft func(error)) Source {
	return func(_ context.Context, wanted Wanted) (Launcher, error) {
		name, err := host.Kernelspec(wanted.Name, wanted.Language)
		if err != nil {
			return Launcher{}, err
		}
		request := server.NewKernel{Name: name, Folder: host.Folder, Env: gatewayVariables()}
		if below, inside := paths.Within(workspace, filepath.Dir(wanted.Notebook)); inside {
			request.Folder = strings.TrimPrefix(path.Join("/", host.Folder, filepath.ToSlash(below)), "/")
		}
		return Launcher{
			Description: fmt.Sprintf("The kernel %s on %s", name, host.Access().URL),
			Note:        fmt.Sprintf("No file was uploaded: the kernel %s saw only the server's files.", name),
			Start: func(ctx context.Context, options kernelproto.Options) (Kernel, error) {
				k := &serverKernel{api: host.Client, onLeft: onLeft}
				if err := k.start(ctx, request, options); err != nil {
					k.Close()
					return nil, err
				}
				return k, nil
			},
		}, nil
	}
}

// gatewayVariables are those that Jupyter's own gateway client sends.
func gatewayVariables() map[string]string {
	variables := map[string]string{}
	if me, err := user.Current(); err == nil {
		variables["KERNEL_USERNAME"] = me.Username
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "KERNEL_") && name != "KERNEL_ID" {
			variables[name] = value
		}
	}
	return variables
}

type serverKernel struct {
	api    *server.Client
	onLeft func(error)
	id     string
	client *kernelproto.Client
	closed sync.Once
}

func (k *serverKernel) start(ctx context.Context, request server.NewKernel, options kernelproto.Options) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A cancelled request would still start a kernel, whose id we would never learn.
	if k.id, err = k.api.StartKernel(context.WithoutCancel(ctx), request); err != nil {
		if errors.Is(err, server.ErrUnreachable) && !server.IsRefusal(err) {
			k.onLeft(errors.New("a request for a kernel got no clear answer, so the server may have started one; look for it there"))
		}
		return err
	}
	hideIfLocal(k.id)
	k.client = kernelproto.AttachWebsocket(kernelproto.Websocket{URL: k.api.ChannelsURL(k.id), HTTPClient: k.api.HTTP}, options)
	limited, cancel := context.WithTimeout(ctx, serverStartTimeout)
	defer cancel()
	for {
		if _, err = k.client.Request(limited, kernelproto.Shell, "kernel_info_request", nil); err == nil && k.subscribed(limited) {
			return nil
		}
		if status := k.client.Status(); status.State == kernelproto.Dead || !pause.For(limited, readyPoll) {
			break
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.KernelDead, "The kernel %s did not start on %s (%v). See the server's log.", request.Name, k.api.Access().URL, err)
}

func (k *serverKernel) subscribed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, readyPoll)
	defer cancel()
	return k.client.Wait(ctx, func(status kernelproto.Status) bool { return status.Subscribed }) == nil
}

// hideIfLocal keeps the kernel of a server on this machine from becoming an agent's target.
func hideIfLocal(id string) {
	store, err := choices.Open()
	for _, dir := range discovery.RuntimeDirs() {
		file := filepath.Join(dir, filepath.Base("kernel-"+id+".json"))
		if _, missing := os.Stat(file); err == nil && missing == nil {
			_ = store.Of(file).Choose(choices.Disconnected) // the replay does not depend on it
		}
	}
}

// lostConnection tells, after a request was cut off, a failure of the network from one of the notebook.
func lostConnection(kernel Kernel) error {
	k, onServer := kernel.(*serverKernel)
	if !onServer {
		return nil
	}
	if status := k.client.Status(); status.Restarts > 0 || status.State == kernelproto.Restarting || status.State == kernelproto.Dead {
		return nil
	}
	return fault.New(fault.Timeout, "The connection to %s was lost while a cell ran, so there is no verdict. Check the network and the server, and replay again.", k.api.Access().URL)
}

func (k *serverKernel) Client() *kernelproto.Client         { return k.client }
func (k *serverKernel) Died() <-chan struct{}               { return nil }
func (k *serverKernel) Interrupt(ctx context.Context) error { return k.api.Interrupt(ctx, k.id) }

func (k *serverKernel) Close() {
	k.closed.Do(func() {
		if k.id == "" {
			return
		}
		k.client.Close()
		ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
		defer cancel()
		err := k.api.RemoveKernel(ctx, k.id)
		for tries := 1; err != nil && tries < 4 && !server.IsRefusal(err) && pause.For(ctx, time.Duration(tries)*time.Second); tries++ {
			err = k.api.RemoveKernel(ctx, k.id)
		}
		if err != nil {
			k.onLeft(fmt.Errorf("the kernel %s may still be running on the server; shut it down there. %w", k.id, err))
		}
	})
}
