package naming

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// restartWait is how long VS Code gets to start a notebook's next kernel.
const restartWait = time.Minute

// AwaitRestart is for a recorder whose kernel has ended. If that was VS Code's, it waits for the
// notebook's next kernel to be named, which has that recorded although no agent is running.
// It only listens, since it does not know which probe mode the workspace allows.
func AwaitRestart(ctx context.Context, store *choices.Store, endedFile, notebook string) {
	if !vscode.Launched(endedFile) || !store.Connects(notebook) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, restartWait)
	defer cancel()
	var namer Namer
	defer namer.Close()
	finder := discovery.NewFinder(append(discovery.RuntimeDirs(), filepath.Dir(endedFile)))
	list := func(ctx context.Context) []catalog.KernelInfo { return catalog.List(ctx, finder, store) }
	finder.Watch(ctx, func() {
		kernels := namer.List(ctx, list, inspect.Off, Any)
		if !store.Connects(notebook) || slices.ContainsFunc(kernels, func(k catalog.KernelInfo) bool { return k.Running && k.File == notebook }) {
			cancel()
		}
	})
}
