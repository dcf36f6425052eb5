// Package catalog lists the kernels that exist, and finds one by name. It attaches to none.
package catalog

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// KernelInfo is a kernel that was found, and whether the user has connected or disconnected it.
type KernelInfo struct {
	discovery.Kernel
	Entry  choices.Entry
	Choice choices.Choice
	// File is what a kernel of VS Code said that it was started for: its notebook, or a script.
	File string
	// Server is the base URL of a remote kernel's server, and Problem why that cannot be used, if it is known.
	Server  string
	Problem error
}

// IsTarget reports whether an agent in the workspace may see the kernel.
func (k KernelInfo) IsTarget(workspace Workspace) bool {
	return k.Running && (k.Choice == choices.Connected || k.Choice == choices.Unset && workspace.Holds(k.Kernel))
}

// Reason says why the kernel is a target, or why not.
func (k KernelInfo) Reason(workspace Workspace) string {
	switch {
	case !k.Running:
		return "its connection file is stale: no process or server has it"
	case k.Choice == choices.Connected && k.Server != "":
		return "you connected it, at " + k.Server
	case k.Choice == choices.Connected:
		return "you connected it"
	case k.Choice == choices.Disconnected && k.Entry.AwaitsName():
		return "it has not named its notebook, which may be one that you disconnected in VS Code"
	case k.Choice == choices.Disconnected:
		return "you disconnected it"
	case workspace.Holds(discovery.Kernel{Notebook: k.Notebook}):
		return "its notebook is in the workspace"
	case workspace.Holds(k.Kernel):
		return "its working directory is in the workspace"
	case workspace == "":
		return "there is no workspace"
	case k.Dir != "":
		return "it runs outside the workspace, in " + k.Dir
	case k.Notebook != "":
		return "its notebook is outside the workspace"
	}
	return "its notebook and working directory are unknown"
}

// List returns every kernel that discovery finds, stale ones too, and those connected by
// their file or by URL. A connected kernel with no visible process, as through a tunnel, counts
// as running while its recorder runs.
func List(ctx context.Context, finder *discovery.Finder, store *choices.Store) []KernelInfo {
	kernels, entries := finder.Scan(ctx), store.Entries()
	for _, entry := range entries {
		entry.CarryOver()
	}
	var all []KernelInfo
	for _, kernel := range kernels {
		info := KernelInfo{Kernel: kernel, Entry: store.Of(kernel.ConnectionFile)}
		if kernel.InVSCode {
			info.readFile()
		}
		if kernel.Running {
			info.Choice = info.Entry.Choice()
		}
		all = append(all, info)
	}
	for _, entry := range entries {
		if remote.IsFile(entry.ConnectionFile) {
			continue
		}
		i := slices.IndexFunc(all, func(k KernelInfo) bool { return k.ConnectionFile == entry.ConnectionFile })
		if i >= 0 && all[i].Running || entry.Choice() != choices.Connected || !recorder.StatusOf(entry).Running {
			continue
		}
		if i < 0 {
			i, all = len(all), append(all, infoOfFile(entry))
		}
		all[i].Running, all[i].Choice = true, choices.Connected
	}
	return withRemote(all, store)
}

// readFile prefers what the kernel said to a guess from its session's name.
func (k *KernelInfo) readFile() {
	if k.File = k.Entry.File(); k.File == "" {
		return
	}
	k.Notebook = ""
	_, err := os.Stat(k.File) // VS Code may reach a server from another machine
	if strings.EqualFold(filepath.Ext(k.File), ".ipynb") && (err == nil || vscode.Launched(k.ConnectionFile)) {
		k.Notebook = k.File
	}
}

// VSCodeMayHave reports whether the kernel is VS Code's and belongs to a local notebook, or has named none and could.
func (k KernelInfo) VSCodeMayHave(notebook string) bool {
	if name, found := vscode.SessionName(k.Notebook); found && k.IsRemote() {
		return filepath.Base(name) == filepath.Base(notebook)
	}
	if k.File == "" && k.Notebook == "" {
		return k.InVSCode && paths.Same(k.Dir, filepath.Dir(notebook))
	}
	return k.InVSCode && paths.Same(k.Notebook, notebook)
}

func infoOfFile(entry choices.Entry) KernelInfo {
	id := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(entry.ConnectionFile), ".json"), "kernel-")
	return KernelInfo{Kernel: discovery.Kernel{ID: id, ConnectionFile: entry.ConnectionFile}, Entry: entry}
}
