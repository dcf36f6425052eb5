package discovery

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/paths"
)

// Finder looks for kernels, and remembers enough to make the next scan cheap.
// It is safe for concurrent use.
type Finder struct {
	// Reach, if set before the first Scan, limits what a command line can lead to: a file outside
	// the Finder's directories is read, and its server asked, only if Reach accepts its path.
	Reach func(path string) bool

	dirs []string

	mu      sync.Mutex
	table   processTable
	files   map[string]*connectionFile // by path
	servers map[string]*localServer    // by the path of the server's file
}

// NewFinder returns a Finder for the given runtime directories, which need not exist. It also
// follows the command lines of the user's processes to connection files elsewhere, or only to
// those below KERNELTAP_SEARCH_DIR if that is set.
func NewFinder(dirs []string) *Finder {
	f := &Finder{files: map[string]*connectionFile{}, servers: map[string]*localServer{}}
	for _, dir := range dirs {
		if dir != "" && !slices.Contains(f.dirs, canonical(dir)) {
			f.dirs = append(f.dirs, canonical(dir))
		}
	}
	slog.Debug("searching runtime directories", "dirs", f.dirs, "KERNELTAP_SEARCH_DIR", os.Getenv("KERNELTAP_SEARCH_DIR"))
	if limit := os.Getenv("KERNELTAP_SEARCH_DIR"); limit != "" {
		limit = canonical(limit)
		f.Reach = func(path string) bool {
			_, inside := paths.Within(limit, path)
			return inside
		}
	}
	return f
}

// Scan returns every kernel found, stale ones too, in the order of their connection files' paths.
// It waits briefly for servers that answered promptly last time, or until ctx ends.
func (f *Finder) Scan(ctx context.Context) []Kernel {
	f.mu.Lock()
	requests := f.refresh(ctx)
	f.mu.Unlock()

	for _, r := range requests {
		r.wait(ctx)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	servers := sortedValues(f.servers)
	kernels := make([]Kernel, 0, len(f.files))
	for _, file := range sortedValues(f.files) {
		if file.id != "" {
			kernels = append(kernels, file.describe(servers))
		}
	}
	return kernels
}

// refreshLocal brings files, processes and servers up to date.
func (f *Finder) refreshLocal() {
	processes := f.table.refresh()
	connectionPaths, serverPaths := f.listDirs()
	f.refreshFiles(connectionPaths, processes)

	for _, file := range f.files {
		if path := file.launcherServerFile(); path != "" && f.reaches(path) {
			serverPaths = append(serverPaths, path)
		}
	}
	f.refreshServers(serverPaths, processes)
}

// refresh also asks the servers, and returns the requests under way.
func (f *Finder) refresh(ctx context.Context) []*request {
	f.refreshLocal()
	var requests []*request
	if len(f.files) > 0 && ctx.Err() == nil {
		for _, s := range f.servers {
			if r := s.askIfDue(ctx); r != nil {
				requests = append(requests, r)
			}
		}
	}
	return requests
}

func (f *Finder) inDirs(path string) bool { return slices.Contains(f.dirs, filepath.Dir(path)) }

func (f *Finder) reaches(path string) bool { return f.Reach == nil || f.inDirs(path) || f.Reach(path) }

func sortedValues[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
