package catalog

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const heartbeatTimeout = 2 * time.Second

// Find returns the running kernel among all that a user names, by notebook, id, connection file or, once connected, URL.
func Find(ctx context.Context, all []KernelInfo, store *choices.Store, workspace Workspace, query string) (KernelInfo, error) {
	if remote.IsURL(query) {
		return findByURL(store, query)
	}
	matches := matching(all, workspace, query)
	if len(matches) == 0 && filepath.Ext(query) != ".json" {
		matches = matching(AskServers(ctx, slices.Clone(all)), workspace, query) // it may have been renamed
	}
	if len(matches) == 0 {
		return findByFile(ctx, store, query, all)
	}
	return only(Prefer(matches, func(k KernelInfo) bool { return k.IsRemote() || workspace.Holds(k.Kernel) }), workspace)
}

func matching(all []KernelInfo, workspace Workspace, query string) []KernelInfo {
	return matchingAmong(filter(all, func(k KernelInfo) bool { return k.Running }), workspace, query)
}

// FindStale returns the kernels that query names among those whose process has ended.
func FindStale(all []KernelInfo, workspace Workspace, query string) []KernelInfo {
	return matchingAmong(filter(all, func(k KernelInfo) bool { return !k.Running }), workspace, query)
}

func matchingAmong(kernels []KernelInfo, workspace Workspace, query string) []KernelInfo {
	matches := filter(kernels, func(k KernelInfo) bool {
		return isFileOf(k.Kernel, query) || k.IsRemote() && k.Notebook == query && query != ""
	})
	if len(matches) == 0 && query != "" {
		return Match(kernels, query, workspace, func(k KernelInfo) discovery.Kernel { return k.Kernel })
	}
	return matches
}

func only(matches []KernelInfo, workspace Workspace) (KernelInfo, error) {
	if len(matches) == 1 {
		return matches[0], nil
	}
	var candidates []discovery.Kernel
	for _, match := range matches {
		candidates = append(candidates, match.Kernel)
	}
	return KernelInfo{}, Ambiguous(candidates, workspace)
}

// isFileOf reports whether a path typed in the current directory is a kernel's notebook or connection file.
func isFileOf(kernel discovery.Kernel, path string) bool {
	if path == filepath.Base(kernel.ConnectionFile) {
		return true
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return err == nil && (paths.Same(path, kernel.Notebook) || paths.Same(path, kernel.ConnectionFile))
}

// findByFile dials a file whose kernel has no visible process, as nothing else can tell it from a stale one.
func findByFile(ctx context.Context, store *choices.Store, path string, all []KernelInfo) (KernelInfo, error) {
	if filepath.Ext(path) != ".json" {
		return KernelInfo{}, fault.New(fault.NoKernel, "No running kernel matches %q. `kerneltap kernels` lists them.", path)
	}
	entry := store.Of(path)
	if _, err := kernelproto.ReadConnectionFile(entry.ConnectionFile); err != nil {
		return KernelInfo{}, fault.New(fault.NoKernel, "%v. `kerneltap kernels` lists the running kernels.", err)
	}
	client := kernelproto.Attach(entry.ConnectionFile, kernelproto.Options{AllowRemote: true})
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	if err := client.Heartbeat(ctx); errors.Is(err, kernelproto.ErrUnsupported) {
		return KernelInfo{}, fault.Of(err, fault.Unsupported)
	} else if client.Status().Connection == 0 {
		return KernelInfo{}, fault.New(fault.KernelDead, "No kernel answers at the ports in %s. The file may have outlived its kernel.", path)
	}
	info := infoOfFile(entry)
	if i := slices.IndexFunc(all, func(k KernelInfo) bool { return k.ConnectionFile == entry.ConnectionFile }); i >= 0 {
		info = all[i]
	}
	info.Running, info.Choice = true, entry.Choice()
	return info, nil
}
