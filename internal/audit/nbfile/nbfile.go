// Package nbfile opens notebooks on disk, within the limits that the settings give.
package nbfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/notebook"
)

// File is a notebook that was read once: its analysis, hash and stored copy all come from Data.
type File struct {
	Path     string // with forward slashes; relative to the workspace when inside it
	Data     []byte
	Notebook *notebook.Notebook
	// Files is the tree that the notebook lies in, and FilesPath its path there.
	Files     fs.FS
	FilesPath string

	project *notebook.Project
	ignore  []string
}

// Analyze runs the rules that the settings leave on.
func (f *File) Analyze() notebook.Analysis {
	return f.Notebook.Analyze(notebook.Options{Project: f.project, Path: f.FilesPath, Ignore: f.ignore})
}

// Declarations returns the paths in Files that declare the notebook's environment.
func (f *File) Declarations() []string {
	return f.project.Declarations(f.FilesPath)
}

// Opener opens notebooks. It is safe for concurrent use, and remembers the files around
// them, so use a new one for each request.
type Opener struct {
	config settings.Settings
	ignore []string
	root   *os.Root // the workspace, when nothing outside it may be read

	folders sync.Map // each folder's path without symlinks

	mu    sync.Mutex
	trees map[string]tree // by a notebook's directory, and by the tree's own
}

type tree struct {
	dir     string
	files   fs.FS
	project *notebook.Project
}

// Anywhere returns an Opener for a user, whose relative paths start at the current directory.
func Anywhere(config settings.Settings, alsoIgnore ...string) (*Opener, error) {
	ignore, err := IgnoredRules(config, alsoIgnore)
	return &Opener{config: config, ignore: ignore, trees: map[string]tree{}}, err
}

// InWorkspace returns an Opener for an agent, whose paths start at the workspace and must stay inside it.
func InWorkspace(config settings.Settings) (*Opener, error) {
	o, err := Anywhere(config)
	if err != nil {
		return nil, err
	}
	if o.root, err = os.OpenRoot(config.Workspace); err != nil {
		return nil, fault.New(fault.NotFound, "The workspace cannot be opened: %v.", err)
	}
	return o, nil
}

// Close ends the use of the Opener and of its Files.
func (o *Opener) Close() {
	if o.root != nil {
		_ = o.root.Close()
	}
}

// IgnoredRules returns the codes to ignore, and refuses one that no rule has.
func IgnoredRules(config settings.Settings, more []string) ([]string, error) {
	var known, ignore []string
	for _, rule := range notebook.Rules() {
		known = append(known, rule.Code)
	}
	given := slices.Clone(config.Notebook.Ignore)
	for _, code := range more {
		given = append(given, settings.IgnoredRule{Code: code})
	}
	for _, rule := range given {
		if !slices.Contains(known, rule.Code) {
			place := ""
			if rule.File != "" {
				place = fmt.Sprintf("%s:%d: ", rule.File, rule.Line)
			}
			return nil, fault.New(fault.InvalidInput, "%sNo rule has the code %q. The codes are %s.", place, rule.Code, strings.Join(known, ", "))
		}
		ignore = append(ignore, rule.Code)
	}
	return ignore, nil
}

// Open reads and parses a notebook. The File's Data takes over buffer, which may be nil, if it fits there.
func (o *Opener) Open(path string, buffer []byte) (*File, error) {
	resolved, info, err := o.resolve(path)
	if err != nil {
		return nil, err
	}
	home := o.treeOf(filepath.Dir(resolved))
	file := &File{Path: filepath.ToSlash(resolved), Files: home.files, project: home.project, ignore: o.ignore}
	file.FilesPath, _ = within(home.dir, resolved)
	if relative, inside := within(o.config.Workspace, resolved); inside {
		file.Path = relative
	}
	if file.Data, err = o.read(resolved, file.FilesPath, info, buffer); err != nil {
		return nil, describeReadError(path, err)
	}
	file.Notebook, err = Parse(file.Data)
	return file, err
}

// AnalyzeText analyses a notebook that has no file.
func AnalyzeText(config settings.Settings, text string) (notebook.Analysis, error) {
	o, err := Anywhere(config)
	if err == nil {
		err = o.checkSize(int64(len(text)))
	}
	if err != nil {
		return notebook.Analysis{}, err
	}
	parsed, err := Parse([]byte(text))
	if err != nil {
		return notebook.Analysis{}, err
	}
	return parsed.Analyze(notebook.Options{Ignore: o.ignore}), nil
}

// Parse is notebook.Parse with an error that has its code.
func Parse(data []byte) (*notebook.Notebook, error) {
	parsed, err := notebook.Parse(data)
	if err != nil {
		return nil, ipynb.Coded(err)
	}
	return parsed, nil
}

func (o *Opener) treeOf(dir string) tree {
	o.mu.Lock()
	defer o.mu.Unlock()
	if known, found := o.trees[dir]; found {
		return known
	}
	top := o.topOf(dir)
	home, found := o.trees[top]
	if !found || home.dir != top {
		home = tree{dir: top, files: os.DirFS(top)}
		if o.root != nil {
			home.files = o.root.FS()
		}
		home.project = notebook.NewProject(home.files)
	}
	if !found {
		o.trees[top] = home
	}
	o.trees[dir] = home
	return home
}

// topOf returns how far up the files around a notebook are looked for.
func (o *Opener) topOf(dir string) string {
	if o.root != nil {
		return o.config.Workspace
	}
	if top, found := paths.Repository(dir); found {
		return top
	}
	if _, inside := within(o.config.Workspace, dir); inside && !o.config.WorkspaceTooWide() {
		return o.config.Workspace
	}
	return dir
}
