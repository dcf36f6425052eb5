package audit

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kerneltap/kerneltap/internal/base/paths"
)

// Found is what some paths hold.
type Found struct {
	Notebooks []string // in order, each once; a path that cannot be read is here too, to be reported
	Folders   []string // those whose content can change the result
	Warnings  []string

	textFiles []string // those that may be notebooks
}

// Find lists the files named, and the notebooks in the folders named.
func Find(ctx context.Context, named []string) Found {
	var w walker
	w.repositories.SetLimit(maxWorkers)
	for _, path := range named {
		path = filepath.Clean(path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			w.walk(ctx, path, true, nil)
		} else {
			w.add(&w.found.Notebooks, path)
			w.add(&w.found.Folders, filepath.Dir(path))
		}
	}
	_ = w.repositories.Wait() // no task fails
	found := w.found
	slices.Sort(found.Warnings)
	slices.SortFunc(found.Notebooks, func(a, b string) int { return strings.Compare(filepath.ToSlash(a), filepath.ToSlash(b)) })
	found.Notebooks = slices.Compact(found.Notebooks)
	return found
}

type walker struct {
	repositories errgroup.Group // each waits for git, so they go side by side

	mu    sync.Mutex
	found Found
}

func (w *walker) add(list *[]string, item string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, item)
}

func (w *walker) walk(ctx context.Context, dir string, named bool, ignored map[string]bool) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.add(&w.found.Warnings, "skipped a folder: "+err.Error())
		return
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch {
	case ctx.Err() != nil, !named && (holds("pyvenv.cfg") || holds("conda-meta")):
	case holds(".git") || named && inRepository(dir):
		visit := func() error {
			w.visit(ctx, dir, entries, w.ignoredByGit(ctx, dir))
			return nil
		}
		if !w.repositories.TryGo(visit) {
			_ = visit()
		}
	default:
		w.visit(ctx, dir, entries, ignored)
	}
}

func (w *walker) visit(ctx context.Context, dir string, entries []fs.DirEntry, ignored map[string]bool) {
	w.add(&w.found.Folders, dir)
	for _, entry := range entries {
		isText := entry.Type().IsRegular() && mayBeTextNotebook(entry.Name())
		if !entry.IsDir() && !isText && !isNotebookName(entry.Name()) {
			continue
		}
		switch path := filepath.Join(dir, entry.Name()); {
		case ignored[path]:
		case isText:
			w.add(&w.found.textFiles, path)
		case !entry.IsDir():
			w.add(&w.found.Notebooks, path)
		case !slices.Contains([]string{".git", ".ipynb_checkpoints", ".virtual_documents", "node_modules"}, entry.Name()):
			w.walk(ctx, path, false, ignored)
		}
	}
}

// isNotebookName leaves out Jupyter's copy during a save, and macOS's resource forks.
func isNotebookName(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".ipynb") && !strings.HasPrefix(name, ".~") && !strings.HasPrefix(name, "._")
}

func inRepository(dir string) bool {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return false
	}
	_, found := paths.Repository(absolute)
	return found
}

// ignoredByGit asks git itself, which alone knows the global patterns and what is tracked in spite of them.
func (w *walker) ignoredByGit(ctx context.Context, dir string) map[string]bool {
	// A repository's own configuration can name a program as its fsmonitor.
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	git.Dir = dir
	// Inside a git hook these would point every folder at the hook's repository.
	git.Env = slices.DeleteFunc(git.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	listing, err := git.Output()
	if err != nil {
		w.add(&w.found.Warnings, "git could not say what it ignores in "+dir+", so that is audited too: "+err.Error())
		return nil
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(listing), "\x00") {
		ignored[filepath.Join(dir, path)] = true
	}
	return ignored
}
