package targets

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// Sighting is a kernel that was found, and what its owner has said about it.
type Sighting struct {
	discovery.Kernel
	Entry  choices.Entry
	Choice choices.Choice
	// Server is the base URL of a remote kernel's server, and Problem why that cannot be used, if it is known.
	Server  string
	Problem error
}

// IsTarget reports whether an agent in the workspace may see the kernel.
func (s Sighting) IsTarget(workspace Workspace) bool {
	return s.Running && (s.Choice == choices.Connected || s.Choice == choices.Unset && workspace.Holds(s.Kernel))
}

// Survey returns every kernel that discovery finds, stale ones too, and those connected by
// their file or by URL. Where no process of such a kernel is in sight, as through a tunnel, its
// recorder vouches for it.
func Survey(ctx context.Context, finder *discovery.Finder, store *choices.Store) []Sighting {
	var all []Sighting
	for _, kernel := range finder.Scan(ctx) {
		sighting := Sighting{Kernel: kernel, Entry: store.Of(kernel.ConnectionFile)}
		if kernel.Running {
			sighting.Choice = sighting.Entry.Choice()
		}
		all = append(all, sighting)
	}
	for _, entry := range store.Entries() {
		if remote.IsFile(entry.ConnectionFile) {
			continue
		}
		i := slices.IndexFunc(all, func(s Sighting) bool { return s.ConnectionFile == entry.ConnectionFile })
		if i >= 0 && all[i].Running || entry.Choice() != choices.Connected || !recorder.StatusOf(entry).Running {
			continue
		}
		if i < 0 {
			i, all = len(all), append(all, sightingOfFile(entry))
		}
		all[i].Running, all[i].Choice = true, choices.Connected
	}
	return withRemote(all, store)
}

// Survey looks where the Set does.
func (s *Set) Survey(ctx context.Context) []Sighting {
	return Survey(ctx, s.options.Finder, s.options.Store)
}

func sightingOfFile(entry choices.Entry) Sighting {
	id := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(entry.ConnectionFile), ".json"), "kernel-")
	return Sighting{Kernel: discovery.Kernel{ID: id, ConnectionFile: entry.ConnectionFile}, Entry: entry}
}
