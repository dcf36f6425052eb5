package discovery

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// maxSearched bounds the files and folders that notebookNamed looks at.
const maxSearched = 20_000

// notebookNamed returns the only file under root that a session of VS Code can mean, or "".
// Such a session gives the notebook's name and not its folder.
func notebookNamed(root, name string) string {
	if !filepath.IsAbs(root) {
		return ""
	}
	var found []string
	root, name, seen := canonical(root), filepath.Base(name), 0
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxSearched || len(found) > 1:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "site-packages"):
			return fs.SkipDir
		case entry.Name() == name && isFile(path):
			found = append(found, path)
		}
		return nil
	})
	if len(found) != 1 || seen > maxSearched {
		return ""
	}
	return canonical(found[0])
}

func isVSCodeSession(path string) bool {
	_, found := vscode.SessionName(path)
	return found
}

// notebookOfSessions returns the notebook that a server's sessions give a kernel, or "".
func notebookOfSessions(root string, sessions []server.Session) string {
	if !filepath.IsAbs(root) {
		return ""
	}
	missing := ""
	for _, wantNotebook := range []bool{true, false} {
		for _, s := range sessions {
			// A console's path is made up, unless the console was opened for a notebook.
			if isNotebook := s.Type == "notebook"; isNotebook != wantNotebook || !isNotebook && !hasNotebookName(s.Path) || isVSCodeSession(s.Path) {
				continue
			}
			for _, path := range spellings(s.Path) {
				if path = filepath.Join(root, path); isFile(path) {
					return canonical(path)
				}
			}
			if wantNotebook && hasNotebookName(s.Path) {
				missing = cmp.Or(missing, canonical(filepath.Join(root, s.Path))) // deleted, or never saved
			}
		}
	}
	return missing
}

// spellings returns the file paths that a session's path may stand for.
func spellings(path string) []string {
	paths := []string{path}
	if rest, ok := strings.CutPrefix(path, "RTC:"); ok { // the drive of jupyter-collaboration
		paths = append(paths, rest)
	}
	return paths
}

// startingNotebook resolves the session name that the kernel was started with.
func (c *connectionFile) startingNotebook(servers []*localServer) string {
	name, root, dir := c.sessionName, "", ""
	if c.owner != nil {
		name, dir = cmp.Or(name, c.owner.getenv("JPY_SESSION_NAME")), c.owner.earliestDir()
	}
	if c.launcher != nil {
		// A kernel that a notebook's code starts inherits that notebook's name.
		if name == c.launcher.getenv("JPY_SESSION_NAME") {
			return ""
		}
		for _, s := range servers {
			if s.info.PID == c.launcher.pid {
				root = s.info.root()
			}
		}
	}
	return resolveSessionName(name, root, dir)
}

// resolveSessionName turns a session name into a notebook's path, or "". The name is a path on
// disk, a path under the server's root, or a mere label; root and the kernel's dir may be unknown.
func resolveSessionName(name, root, dir string) string {
	if name == "" || isVSCodeSession(name) {
		return ""
	}
	for _, path := range spellings(name) {
		places := []string{path}
		if !filepath.IsAbs(path) {
			places = []string{under(root, path), under(dir, path)}
			// A server starts a kernel in its notebook's folder.
			if folder := filepath.Dir(path); strings.HasSuffix(dir, string(filepath.Separator)+folder) {
				places = append(places, under(dir, filepath.Base(path)))
			}
		}
		for _, place := range places {
			if filepath.IsAbs(place) && isFile(place) {
				return canonical(place)
			}
		}
	}
	if filepath.IsAbs(name) && hasNotebookName(name) {
		return canonical(name) // renamed or deleted since, and nothing knows better
	}
	return ""
}

func hasNotebookName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
