package discovery

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/kerneltap/kerneltap/internal/base/debuglog"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// maxFileBytes is far above the size of any connection file, server file or kernelspec.
const maxFileBytes = 64 << 10

// connectionFile is a JSON file that is, or may turn out to be, a kernel's.
type connectionFile struct {
	path    string
	version fs.FileInfo // of the last read
	id      string      // "" until the file is known to be a kernel's

	// From the last read that succeeded, so that a kernel survives a rewrite of its file.
	valid       bool
	shell       endpoint
	specName    string
	sessionName string

	owner    *process // nil if stale
	launcher *process // what started the owner; nil if unknown
	facts    *facts   // nil when the file or its owner has changed

	reason debuglog.Reason
}

// listDirs returns the paths of the JSON files in the runtime directories.
func (f *Finder) listDirs() (connections, servers []string) {
	for i, dir := range f.dirs {
		// A directory that did not exist at first may have appeared as a symlink.
		dir = canonical(dir)
		f.dirs[i] = dir
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !strings.HasSuffix(name, ".json"):
			case strings.HasPrefix(name, "jpserver-"), strings.HasPrefix(name, "nbserver-"):
				servers = append(servers, filepath.Join(dir, name))
			default:
				connections = append(connections, filepath.Join(dir, name))
			}
		}
	}
	return connections, servers
}

// refreshFiles reads the listed files and those that command lines name, and finds their owners.
func (f *Finder) refreshFiles(listed []string, processes map[int]*process) {
	claims := f.claims(processes)
	for _, path := range listed {
		f.track(path)
	}
	for path := range claims {
		f.track(path)
	}
	for _, file := range sortedValues(f.files) {
		// A kernel found by its command line stays while its file does: it may be restarting.
		wanted := file.id != "" || len(claims[file.path]) > 0 || f.inDirs(file.path)
		if !wanted || !file.reload() {
			delete(f.files, file.path)
			continue
		}
		if file.valid {
			file.findOwner(claims[file.path], processes)
		}
	}
	f.assignIDs()
}

func (f *Finder) track(path string) {
	if f.files[path] == nil && !wire.IsPrivate(path) {
		f.files[path] = &connectionFile{path: path}
	}
}

// reload reads the file again if it has changed, and reports whether it exists.
func (c *connectionFile) reload() bool {
	version, err := os.Stat(c.path)
	if err != nil {
		return false
	}
	if sameVersion(c.version, version) {
		return true
	}
	c.version = version
	if !worthReading(version) {
		c.reason.Log("connection file is empty, too large or not a regular file", "file", c.path)
		return true
	}
	info, err := kernelproto.ReadConnectionFile(c.path)
	if err != nil {
		c.reason.Log("connection file not usable", "file", c.path, "error", err)
		return true
	}
	c.valid, c.facts = true, nil
	c.specName, c.sessionName = info.KernelName, info.Notebook
	c.shell = endpoint{port: info.ShellPort}
	if info.Transport == "ipc" {
		c.shell = endpoint{socket: fmt.Sprintf("%s-%d", info.IP, info.ShellPort)}
	}
	return true
}

// assignIDs names new kernels after their files. An id never changes: if two files have one
// name, the later gets a suffix, and in a tie the one outside the runtime directories.
func (f *Finder) assignIDs() {
	taken := make(map[string]bool, len(f.files))
	inside, outside := map[string]*connectionFile{}, map[string]*connectionFile{}
	for path, file := range f.files {
		switch {
		case file.id != "":
			taken[file.id] = true
		case file.valid && f.inDirs(path):
			inside[path] = file
		case file.owner != nil:
			outside[path] = file
		}
	}
	for _, file := range append(sortedValues(inside), sortedValues(outside)...) {
		id := unsafeInID.ReplaceAllString(file.stem(), "_")
		for id == "" || taken[id] {
			sum := sha256.Sum256([]byte(file.path))
			id = strings.TrimPrefix(fmt.Sprintf("%s-%x", id, sum[:3]), "-")
		}
		file.id, taken[id] = id, true
	}
}

var unsafeInID = regexp.MustCompile(`[^\pL\pN._-]`)

// stem is the ID of kernel-ID.json, which is how a server knows the kernel.
func (c *connectionFile) stem() string {
	return strings.TrimPrefix(strings.TrimSuffix(filepath.Base(c.path), ".json"), "kernel-")
}

// launcherServerFile is where the kernel's launcher has its file, if it is a Jupyter Server.
// Naming it saves listing a directory such as /tmp.
func (c *connectionFile) launcherServerFile() string {
	if c.launcher == nil {
		return ""
	}
	for _, pattern := range []string{"jpserver-%d.json", "nbserver-%d.json"} {
		if path := filepath.Join(filepath.Dir(c.path), fmt.Sprintf(pattern, c.launcher.pid)); isFile(path) {
			return path
		}
	}
	return ""
}

func sameVersion(a, b fs.FileInfo) bool {
	return a != nil && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}

func worthReading(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxFileBytes
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readJSON decodes a small regular file, and reports whether it could.
func readJSON(path string, into any) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	return err == nil && worthReading(info) && json.NewDecoder(io.LimitReader(file, maxFileBytes)).Decode(into) == nil
}
