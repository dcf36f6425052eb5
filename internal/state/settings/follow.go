package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Follow loads the settings, and returns a function that gives them as the files are at that moment.
// The workspace stays the first one. While a file is invalid its last valid content holds, so that a
// slip loosens nothing, and the other file is still followed.
// check finds what Load cannot, and warn gets each problem once.
func Follow(opts Options, check func(Settings) error, warn func(string)) (current func() Settings, err error) {
	f := &follower{opts: opts, check: check, warn: warn}
	if err := f.load(nil); err != nil {
		return nil, err
	}
	f.opts.Workspace = f.last.Workspace
	userFile := f.last.UserFile
	if userFile == "" {
		userFile, _ = defaultUserFile()
	}
	f.files = []string{userFile, filepath.Join(f.last.Workspace, WorkspaceFileName)}
	return f.current, nil
}

type follower struct {
	opts  Options
	check func(Settings) error
	warn  func(string)
	files []string

	mu       sync.Mutex
	last     Settings
	contents []string            // of the files at the last load; their times are too coarse to go by
	trees    map[bool]*yaml.Node // as in loader
	problem  string
}

func (f *follower) current() Settings {
	f.mu.Lock()
	defer f.mu.Unlock()
	contents := make([]string, len(f.files))
	for i, path := range f.files {
		contents[i] = contentOf(path)
	}
	if !slices.Equal(contents, f.contents) {
		f.contents = contents
		f.reload()
	}
	return f.last
}

func (f *follower) reload() {
	err := f.load(nil)
	if err == nil {
		f.problem = ""
		return
	}
	if err.Error() != f.problem {
		f.problem = err.Error()
		f.warn(f.problem + "; that file's last valid settings stay in force")
	}
	for _, own := range []bool{false, true} {
		if f.load(map[bool]*yaml.Node{own: f.trees[own]}) == nil {
			return
		}
	}
}

func (f *follower) load(pinned map[bool]*yaml.Node) error {
	l := newLoader(pinned)
	loaded, err := l.load(f.opts)
	if err == nil {
		err = f.check(loaded)
	}
	if err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		if !slices.Contains(f.last.Warnings, warning) {
			f.warn(warning)
		}
	}
	loaded.WorkspaceImplicit = loaded.WorkspaceImplicit || f.last.WorkspaceImplicit
	f.last, f.trees = loaded, l.trees
	return nil
}

// contentOf returns something that differs whenever loading the file would.
func contentOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes { // opening a pipe would block
		return fmt.Sprint("unread: ", err)
	}
	data, err := os.ReadFile(path)
	return fmt.Sprint(err, string(data))
}

// Fixed is for a command, which ends before its settings could change.
func Fixed(config Settings) (current func() Settings) {
	return func() Settings { return config }
}
