package hosts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const (
	subcommand    = "mcp"
	workspaceFlag = "--workspace"
	configFlag    = "--config"
)

// Launch is how a host should start the server. All paths are absolute.
type Launch struct {
	Binary     string
	Workspace  string
	ConfigFile string // "" leaves the choice to the server

	Variables []string // those that the user's settings refer to
	AskOnce   bool     // the host should leave the asking to the server
}

type flag struct{ name, value string }

func (l Launch) flags() []flag {
	flags := []flag{{workspaceFlag, l.Workspace}}
	if l.ConfigFile != "" {
		flags = append(flags, flag{configFlag, l.ConfigFile})
	}
	return flags
}

func (l Launch) args() []string {
	args := []string{subcommand}
	for _, f := range l.flags() {
		args = append(args, f.name, f.value)
	}
	return args
}

func (h Host) substitutes(text string) bool {
	return h.variable != nil && h.variable.MatchString(text)
}

// accept refuses paths that would not reach the server as they are, and what the host cannot do.
func (h Host) accept(l Launch) error {
	for _, path := range []string{l.Binary, l.Workspace, l.ConfigFile} {
		switch {
		case !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl):
			return fault.New(fault.InvalidInput, "the path %q holds a control character or is not UTF-8; rename it", path)
		case h.substitutes(path):
			return fault.New(fault.InvalidInput, "%s would read the %s in the path %q as a variable; rename it", h.Name, h.variable.FindString(path), path)
		}
	}
	if l.AskOnce && h.asking == (asking{}) {
		return fault.New(fault.InvalidInput, "--ask-once knows no setting of %s; leave it out, and allow kerneltap's tools in the host itself", h.Name)
	}
	return nil
}

// Binary returns the absolute path by which this program was started. Symlinks stay: package
// managers keep the link through an upgrade, and delete what it led to.
func Binary() (string, error) {
	resolved, err := os.Executable()
	if err != nil {
		return "", fault.New(fault.NotFound, "cannot find this program's own file (%v); start it by its full path", err)
	}
	if found, err := exec.LookPath(os.Args[0]); err == nil {
		if path, err := filepath.Abs(found); err == nil && SameFile(path, resolved) {
			return path, nil
		}
	}
	return resolved, nil
}

// SameFile reports whether two paths lead to one existing file or directory.
func SameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
