package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/notebook"
)

// Verification says whether evidence is sound, and whether the files that it describes are still the same.
type Verification struct {
	Record     string      `json:"record"`
	EvidenceID string      `json:"evidenceId,omitempty"`
	CapturedAt string      `json:"capturedAt,omitempty"`
	Intact     bool        `json:"intact"`    // the record and the stored notebook are sound
	Damage     []string    `json:"damage"`    // why they are not
	Unchanged  bool        `json:"unchanged"` // all files are as captured; false if the record cannot tell
	Files      []FileState `json:"files"`
	Replay     *Replay     `json:"replay,omitempty"`
}

// FileState compares one file with the record.
type FileState struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"` // "notebook" or "env"
	Status string `json:"status"`
}

// The values of FileState.Status.
const (
	Unchanged  = "unchanged"
	Changed    = "changed"
	Gone       = "gone"
	Appeared   = "appeared"
	Unreadable = "unreadable"
)

// Verify checks a record, given by its path or its evidence id, against the store and the files
// as they are now. Damage and changes are results: an error means that there is no record to read.
func Verify(workspace, recordPathOrID string, config settings.Notebook) (Verification, error) {
	store, err := OpenStore(workspace, config)
	if err != nil {
		return Verification{}, err
	}
	defer store.Close()
	location := locateRecord(workspace, recordPathOrID, config.Root)
	data, err := readRecordFile(os.DirFS(filepath.Dir(location)), filepath.Base(location))
	if err != nil {
		return Verification{}, recordError(recordPathOrID, store, err)
	}
	if err := formats.Evidence.Check(printable(recordPathOrID), data); err != nil {
		return Verification{}, err
	}
	result := Verification{Record: shownInWorkspace(workspace, location), Damage: []string{}, Files: []FileState{}}
	record, err := decodeRecord(data)
	if err != nil {
		result.Damage = append(result.Damage, printable(fmt.Sprintf("The record cannot be trusted: %v. Restore it, or capture the notebook again.", err)))
		return result, nil
	}
	result.EvidenceID, result.CapturedAt = record.id, record.capturedAt
	if isEvidenceID(recordPathOrID) {
		var damaged []string
		record.replay, damaged = store.replays(record.capture())
		for _, name := range damaged {
			result.Damage = append(result.Damage, printable(fmt.Sprintf("The replay in %s cannot be trusted. Restore it, or move it away and replay again.", name)))
		}
	}
	if replay := record.replay; replay != nil {
		result.Replay = &Replay{Verdict: printable(replay.Verdict), Detail: printable(replay.Detail)}
	}

	// A record in another store, such as a copy sent to a reviewer, is checked against that one.
	if dir := filepath.Dir(location); filepath.Base(dir) == recordsDir && filepath.Dir(dir) != config.Root {
		if info, err := os.Stat(filepath.Join(filepath.Dir(dir), objectsDir)); err == nil && info.IsDir() {
			store = &Store{dir: filepath.Dir(dir)}
		}
	}
	switch object, err := store.Object(record.notebook.SHA256); {
	case err != nil:
		result.Damage = append(result.Damage, printable(err.Error()))
	case int64(len(object)) != record.notebook.Bytes:
		result.Damage = append(result.Damage, fmt.Sprintf("The record gives the notebook %d bytes, but it has %d. Restore the record.", record.notebook.Bytes, len(object)))
	}
	result.Intact = len(result.Damage) == 0
	result.Files = compareFiles(workspace, record)
	result.Unchanged = !slices.ContainsFunc(result.Files, func(file FileState) bool { return file.Status != Unchanged })
	return result, nil
}

// locateRecord tries a path from the current directory, and then from the workspace, as captures give it.
func locateRecord(workspace, given, storeRoot string) string {
	if isEvidenceID(given) {
		return filepath.Join(storeRoot, recordName(given))
	}
	if absolute, err := filepath.Abs(given); err == nil {
		if _, err := os.Lstat(absolute); err == nil {
			return absolute
		}
	}
	return resolve(workspace, given)
}

func recordError(given string, store *Store, err error) error {
	code := fault.StoreError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = fault.NotFound
	case errors.Is(err, errNotRegular):
		code = fault.NotAFile
	case errors.Is(err, errTooLarge):
		code = fault.TooLarge
	}
	return fault.New(code, "Cannot read the record %s: %v. Give an evidence id, or the path of a file in %s.", printable(given), fault.Cause(err), store.shown(recordsDir))
}

func resolve(workspace, shown string) string {
	if name := filepath.FromSlash(shown); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(workspace, filepath.FromSlash(shown))
}

func shownInWorkspace(workspace, location string) string {
	if relative, inside := paths.Within(workspace, location); inside {
		location = relative
	}
	return printable(filepath.ToSlash(location))
}

func compareFiles(workspace string, record contents) []FileState {
	states := []FileState{{printable(record.notebook.Path), "notebook", compareFile(workspace, record.notebook)}}
	recorded := map[string]bool{}
	for _, file := range record.environment {
		recorded[resolve(workspace, file.Path)] = true
		states = append(states, FileState{printable(file.Path), "env", compareFile(workspace, file)})
	}
	for _, location := range currentDeclarations(workspace, resolve(workspace, record.notebook.Path)) {
		if !recorded[location] {
			states = append(states, FileState{shownInWorkspace(workspace, location), "env", Appeared})
		}
	}
	return states
}

func compareFile(workspace string, file File) string {
	location := resolve(workspace, file.Path)
	switch sum, _, err := digestFile(os.DirFS(filepath.Dir(location)), filepath.Base(location)); {
	case err == nil && sum == file.SHA256:
		return Unchanged
	case err == nil || errors.Is(err, errTooLarge):
		return Changed
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotRegular):
		return Gone
	}
	return Unreadable
}

// currentDeclarations returns the environment files that a new capture would hash.
func currentDeclarations(workspace, location string) []string {
	top := searchRoot(workspace, location)
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil
	}
	defer root.Close()
	relative, _ := filepath.Rel(top, location)
	var found []string
	for _, name := range notebook.NewProject(root.FS()).Declarations(filepath.ToSlash(relative)) {
		if _, _, err := digestFile(root.FS(), name); err == nil {
			found = append(found, resolve(top, name))
		}
	}
	return found
}

// searchRoot is how far up every kind of capture looks: to the workspace for a notebook inside it,
// else to its repository, else no further than its own folder.
func searchRoot(workspace, location string) string {
	tooWide := settings.Settings{Workspace: workspace, WorkspaceImplicit: true}.WorkspaceTooWide()
	if _, inside := paths.Within(workspace, location); inside && !tooWide {
		return workspace
	}
	if top, found := paths.Repository(filepath.Dir(location)); found {
		return top
	}
	return filepath.Dir(location)
}

// OK reports whether the evidence is intact and nothing has changed.
func (v Verification) OK() bool {
	return v.Intact && v.Unchanged
}
