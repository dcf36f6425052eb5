// Package settings finds the workspace and merges the user's settings file with the
// workspace's. The workspace's file may come from a cloned repository, so it can only tighten.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// WorkspaceFileName is the name of the settings file in a workspace.
const WorkspaceFileName = "kerneltap.yaml"

// Options holds the command line's flags. Either may be empty.
type Options struct {
	Workspace  string
	ConfigFile string
}

// Settings is the result of the defaults, both files and the flags.
type Settings struct {
	Workspace         string // absolute, with symlinks resolved
	WorkspaceImplicit bool   // nobody named it: it is the current directory
	Probe             string // ProbeLive, ProbeIdle or ProbeOff
	Notebook          Notebook
	Security          Security
	Servers           []Server // from the user's file alone
	Mounts            []Mount  // likewise

	Variables     []string // the ${NAMES} in the user's file that a server needs
	Warnings      []string // what was ignored, each with its file and line
	UserFile      string   // "" if none was read
	WorkspaceFile string   // "" if none was read
}

// loader is the state of one Load.
type loader struct {
	Settings
	workspaceRoot *value // resolved only if no flag overrides it
	// pinned stands in for a file, and trees is what was used. Both are by whether the file is the user's own.
	pinned, trees map[bool]*yaml.Node
}

// topLevel lists a file's keys. Each has its defaults, checks and merge rule in its own source file.
var topLevel = keys{
	formatKey:       (*loader).checkFormat,
	"workspaceRoot": (*loader).setWorkspaceRoot,
	"probe":         (*loader).setProbe,
	"notebook":      notebookKeys.apply,
	"security":      securityKeys.apply,
	"servers":       (*loader).setServers,
	"mounts":        (*loader).setMounts,
}

// Load reads the user's file, settles the workspace, and then reads the workspace's file.
func Load(opts Options) (Settings, error) {
	return newLoader(nil).load(opts)
}

func newLoader(pinned map[bool]*yaml.Node) *loader {
	defaults := Settings{Probe: ProbeLive, Notebook: defaultNotebook(), Security: defaultSecurity()}
	return &loader{Settings: defaults, pinned: pinned, trees: map[bool]*yaml.Node{}}
}

func (l *loader) load(opts Options) (Settings, error) {
	if err := l.readUserFile(opts.ConfigFile); err != nil {
		return Settings{}, err
	}
	if err := l.chooseWorkspace(opts.Workspace); err != nil {
		return Settings{}, err
	}
	if err := l.readWorkspaceFile(); err != nil {
		return Settings{}, err
	}
	l.Notebook.anchor(l.Workspace)
	l.Variables = variablesIn(l.trees[true])
	return l.Settings, nil
}

func (l *loader) readUserFile(flag string) error {
	path, namedBy := flag, "--config"
	if path == "" {
		path, namedBy = os.Getenv("KERNELTAP_CONFIG"), "KERNELTAP_CONFIG"
	}
	if path == "" {
		if path, err := defaultUserFile(); err == nil {
			l.UserFile, err = l.readOptional(source{path: path, trusted: true})
			return err
		}
		return nil // no home directory, so no file
	}
	path, err := absolute(path)
	if err != nil {
		return fmt.Errorf("%s: %w", namedBy, err)
	}
	err = l.read(source{path: path, trusted: true})
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s names %s, which does not exist; correct the path or leave it out", namedBy, path)
	}
	l.UserFile = path
	return err
}

func defaultUserFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "kerneltap", "config.yaml"), err
}

func (l *loader) readWorkspaceFile() (err error) {
	path := filepath.Join(l.Workspace, WorkspaceFileName)
	if sameFile(path, l.UserFile) {
		return nil
	}
	l.WorkspaceFile, err = l.readOptional(source{path: path})
	return err
}

// readOptional reads a file that need not exist, and returns its path if it did.
func (l *loader) readOptional(src source) (string, error) {
	info, err := os.Stat(src.path)
	switch _, pinned := l.pinned[src.trusted]; {
	case pinned:
	case isAbsent(err):
		l.warnOfOtherSpelling(src.path)
		return "", nil
	case err == nil && !info.Mode().IsRegular(): // opening a pipe would block
		return "", fmt.Errorf("%s is not a regular file; replace it with a YAML file or remove it", src.path)
	}
	return src.path, l.read(src)
}

func (l *loader) warnOfOtherSpelling(path string) {
	other := path[:len(path)-len(".yaml")] + ".yml"
	if _, err := os.Stat(other); err == nil && !sameFile(other, l.UserFile) {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s is not read; rename it to %s", other, filepath.Base(path)))
	}
}

func (l *loader) read(src source) (err error) {
	root, pinned := l.pinned[src.trusted]
	if !pinned {
		root, err = parseFile(src.path)
	}
	if l.trees[src.trusted] = root; err != nil || root == nil {
		return err
	}
	file := newValue(src, "", root)
	if err := l.checkFormatFirst(file); err != nil {
		return err
	}
	return topLevel.apply(l, file)
}

// ignore records that a well-formed key of the workspace's file has no effect.
func (l *loader) ignore(v value, reason string) {
	l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %s is ignored: %s", v.position(), v.name, reason))
}

// setSwitch applies a boolean that the workspace's file may turn off, but not back on.
func (l *loader) setSwitch(v value, current *bool) error {
	on, err := v.boolean()
	if err != nil {
		return err
	}
	if on && !*current && !v.trusted {
		l.ignore(v, "a workspace cannot turn on what your own settings turn off")
		return nil
	}
	*current = on
	return nil
}
