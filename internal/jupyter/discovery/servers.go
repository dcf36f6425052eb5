package discovery

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// Server is a running Jupyter server of this user.
type Server struct {
	Root string // the folder that it serves, with symlinks resolved
	// Client is the same from call to call. It is nil if the server takes only a password.
	Client *server.Client

	sessions []server.Session
}

// Servers returns the running servers, and sends them nothing.
func (f *Finder) Servers() []Server {
	f.mu.Lock()
	f.refreshLocal()
	f.mu.Unlock()
	return f.KnownServers()
}

// KnownServers is Servers as of the last Scan, which spares reading every process again.
func (f *Finder) KnownServers() []Server {
	f.mu.Lock()
	defer f.mu.Unlock()
	var servers []Server
	for _, s := range sortedValues(f.servers) {
		if root := s.info.root(); filepath.IsAbs(root) && (s.client != nil || s.passwordOnly) {
			s.mu.Lock()
			servers = append(servers, Server{canonical(root), s.client, s.sessions})
			s.mu.Unlock()
		}
	}
	return servers
}

// ServerOf returns the client of the local server that runs a kernel, or nil, and the kernel's id there.
func ServerOf(ctx context.Context, kernel Kernel) (api *server.Client, id string) {
	// A server keeps its own file beside those of its kernels.
	id = (&connectionFile{path: kernel.ConnectionFile}).stem()
	finder := NewFinder([]string{filepath.Dir(kernel.ConnectionFile)})
	finder.Reach = func(string) bool { return false }
	for _, s := range finder.Servers() {
		if s.Client == nil {
			continue
		}
		sessions, _ := s.Client.Sessions(ctx) // one that fails lists none
		if slices.ContainsFunc(sessions, func(session server.Session) bool { return session.Kernel.ID == id }) {
			return s.Client, id
		}
	}
	return nil, ""
}

// FileAt returns the file that a path of the server's API names, with symlinks resolved.
func (s Server) FileAt(apiPath string) string {
	return canonical(filepath.Join(s.Root, server.APIPath(apiPath)))
}

// PathsOf returns the names that a file has in the server's API: none if it does not serve the file.
// A name that leads through a symlink is known only from a session that the last Scan saw.
func (s Server) PathsOf(file string) []string {
	var names []string
	file = canonical(file)
	if relative, inside := paths.Within(s.Root, file); inside {
		names = append(names, filepath.ToSlash(relative))
	}
	for _, session := range s.sessions {
		if name := server.APIPath(session.Path); !slices.Contains(names, name) && paths.Same(s.FileAt(name), file) {
			names = append(names, name)
		}
	}
	return names
}
