package notebook

import (
	"io/fs"
	"path"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

// Project is the tree of files that notebooks lie in. It is safe for concurrent use. It
// remembers what it has read, so make a new one to see changes.
type Project struct {
	tree *project.Project
}

// NewProject returns a Project that reads nothing outside files.
func NewProject(files fs.FS) *Project {
	return &Project{project.New(files)}
}

// Declarations returns the files that declare a notebook's environment, such as
// requirements.txt: those beside it, and above it as far as the repository's root.
// All paths are paths in the Project's files.
func (p *Project) Declarations(notebookPath string) []string {
	return p.folderOf(notebookPath).Declarations()
}

func (p *Project) folderOf(notebookPath string) *project.Folder {
	if p == nil {
		return nil
	}
	return p.tree.Folder(path.Dir(notebookPath))
}
