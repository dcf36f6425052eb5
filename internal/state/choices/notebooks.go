package choices

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

// VS Code restarts a kernel under a new connection file, so a choice about one of its kernels
// is also stored for the kernel's notebook, and later kernels of that notebook take it from there.

const (
	editorFile   = "editor.json"
	notebooksDir = "notebooks"
)

// storedEditor is what has been learnt of a kernel of VS Code.
type storedEditor struct {
	Format         int    `json:"format"`
	ConnectionFile []byte `json:"connectionFile"`
	File           []byte `json:"file,omitzero"` // the notebook, or an Interactive window's script
	// ByKernelspec connects this kernel alone, and yields to the user's choice.
	ByKernelspec bool `json:"byKernelspec,omitzero"`
	// Carried is how many of the kernel's disconnects have been stored for File.
	Carried int `json:"carried,omitzero"`
}

// storedNotebook is the choice for a notebook, or for the folder of a kernel that named none.
type storedNotebook struct {
	Format    int    `json:"format"`
	Path      []byte `json:"path"`
	Connected bool   `json:"connected"`
}

func (e Entry) editor() (stored storedEditor) {
	if e.Dir == "" || readStored(filepath.Join(e.Dir, editorFile), formats.Editor, &stored) != nil {
		return storedEditor{}
	}
	return stored
}

func (e Entry) updateEditor(change func(*storedEditor)) error {
	if e.Dir == "" {
		return errNoState
	}
	if err := formats.Editor.CheckFile(filepath.Join(e.Dir, editorFile)); err != nil {
		return err
	}
	stored := e.editor()
	stored.Format, stored.ConnectionFile = formats.Editor.Version, []byte(e.ConnectionFile)
	change(&stored)
	return writeStored(filepath.Join(e.Dir, editorFile), stored)
}

func (e Entry) store() *Store { return &Store{filepath.Dir(e.Dir)} }

// File returns the absolute path for which VS Code started the kernel, or "" if that is not known.
func (e Entry) File() string { return string(e.editor().File) }

// SetFile stores File. A choice that was made while it was unknown now holds for the notebook.
func (e Entry) SetFile(path string) error {
	own, disconnects := e.readOwn()
	if vscode.Launched(e.ConnectionFile) && e.Dir != "" && (own == Disconnected || own == Connected && e.store().ofNotebook(path) == Unset) {
		if err := e.store().ChooseNotebook(path, own); err != nil {
			return err
		}
	}
	return e.updateEditor(func(stored *storedEditor) { stored.File, stored.Carried = []byte(path), disconnects })
}

// CarryOver stores for the notebook a disconnect that is stored only for its kernel, as release 0.1.0 leaves it.
// The kernel may have ended. If this fails, the next call tries again.
func (e Entry) CarryOver() {
	if !vscode.Launched(e.ConnectionFile) {
		return
	}
	editor := e.editor()
	if own, disconnects := e.readOwn(); len(editor.File) > 0 && own == Disconnected && disconnects > editor.Carried {
		_ = e.SetFile(string(editor.File))
	}
}

// ConnectByKernelspec connects a kernel that is about to start, unless the user has chosen.
func (e Entry) ConnectByKernelspec() error {
	switch {
	case vscode.Launched(e.ConnectionFile):
		return e.updateEditor(func(stored *storedEditor) { stored.ByKernelspec = true })
	case e.Choice() == Unset:
		return e.Choose(Connected)
	}
	return nil
}

// ChooseThroughRestarts is Choose, and for a kernel of VS Code also stores the choice for its notebook.
// With no known notebook, a disconnect is stored for dir, the kernel's folder.
func (e Entry) ChooseThroughRestarts(choice Choice, dir string) error {
	if err := e.Choose(choice); err != nil || !vscode.Launched(e.ConnectionFile) {
		return err
	}
	switch file := e.File(); {
	case file != "" && choice == Disconnected:
		return e.SetFile(file)
	case file != "":
		return e.store().ChooseNotebook(file, choice)
	case choice == Connected:
		return e.store().Unhide(dir)
	case dir != "":
		return e.store().ChooseNotebook(dir, choice)
	}
	return nil
}

// withNotebook adds to a VS Code kernel's own choice what is stored for its notebook.
func (e Entry) withNotebook(own Choice) Choice {
	editor, notebook := e.editor(), Unset
	if len(editor.File) > 0 {
		notebook = e.store().ofNotebook(string(editor.File))
	} else if own == Unset && len(e.store().hidden()) > 0 {
		notebook = Disconnected // it may be one of those
	}
	switch {
	case own == Disconnected || notebook == Disconnected:
		return Disconnected
	case editor.ByKernelspec:
		return Connected
	}
	return cmp.Or(own, notebook)
}

// AwaitsName reports whether the kernel is hidden only because it may belong to a disconnected notebook.
func (e Entry) AwaitsName() bool {
	own, _ := e.readOwn()
	return own == Unset && e.File() == "" && e.Choice() == Disconnected
}

func (s *Store) notebookFile(path string) string {
	return filepath.Join(filepath.Dir(s.dir), notebooksDir, digest(path)+".json")
}

func (s *Store) notebookFiles() (files []string) {
	if s == nil {
		return nil
	}
	dir := filepath.Join(filepath.Dir(s.dir), notebooksDir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// readNotebook takes a damaged or newer file for a disconnect.
func readNotebook(file string) (path string, choice Choice) {
	var stored storedNotebook
	switch err := readStored(file, formats.NotebookChoice, &stored); {
	case errors.Is(err, fs.ErrNotExist):
		return "", Unset
	case err != nil:
		return "", Disconnected
	case stored.Connected:
		return string(stored.Path), Connected
	}
	return string(stored.Path), Disconnected
}

func (s *Store) ofNotebook(path string) Choice {
	_, choice := readNotebook(s.notebookFile(path))
	if choice != Disconnected && s.Hides(path) { // under another spelling
		return Disconnected
	}
	return choice
}

// ChooseNotebook stores a choice for the kernels that VS Code starts for a notebook.
func (s *Store) ChooseNotebook(path string, choice Choice) error {
	file := s.notebookFile(path)
	if err := formats.NotebookChoice.CheckFile(file); err != nil {
		return err
	}
	if choice == Connected {
		if err := s.Unhide(path); err != nil {
			return err
		}
	}
	return writeStored(file, storedNotebook{formats.NotebookChoice.Version, []byte(path), choice == Connected})
}

// hidden returns the disconnected paths, with "" for each that cannot be read.
func (s *Store) hidden() (all []string) {
	for _, file := range s.notebookFiles() {
		if path, choice := readNotebook(file); choice == Disconnected {
			all = append(all, path)
		}
	}
	return all
}

// HasNotebooks reports whether a choice is stored for any notebook.
func (s *Store) HasNotebooks() bool { return len(s.notebookFiles()) > 0 }

// Hides reports whether the user has disconnected a notebook in VS Code. It need have no kernel now.
func (s *Store) Hides(notebook string) bool {
	return notebook != "" && slices.ContainsFunc(s.hidden(), func(path string) bool { return paths.Same(path, notebook) })
}

// Connects reports whether the user has connected a notebook in VS Code.
func (s *Store) Connects(notebook string) bool {
	return s != nil && s.ofNotebook(notebook) == Connected
}

// Unhide forgets that a notebook was disconnected.
func (s *Store) Unhide(notebook string) (err error) {
	for _, path := range s.hidden() {
		if path != "" && paths.Same(path, notebook) {
			err = errors.Join(err, os.Remove(s.notebookFile(path)))
		}
	}
	return err
}

// readStored fails with fs.ErrNotExist, errNewer or errDamaged.
func readStored(path string, format formats.Format, into any) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	data, err := atomicfile.Read(path)
	if newer := format.Check(path, data); newer != nil {
		return fmt.Errorf("%w: %w", errNewer, newer)
	}
	var header struct {
		Format int `json:"format"`
	}
	if err != nil || json.Unmarshal(data, &header, formats.Lenient) != nil || header.Format < 1 || json.Unmarshal(data, into, formats.Lenient) != nil {
		return errDamaged
	}
	return nil
}

func writeStored(path string, stored any) error {
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
