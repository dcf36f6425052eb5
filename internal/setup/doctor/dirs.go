package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Dir is a directory where connection files are looked for.
type Dir struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

func (r *Report) checkStateDir() {
	const elsewhere = "set KERNELTAP_STATE_DIR to a private folder"
	dir, err := settings.StateDir()
	if err != nil {
		r.problem(areaState, elsewhere, "%v", err)
		return
	}
	r.StateDir = dir
	// The directory is made at first use, below the nearest one that exists.
	nearest := dir
	info, err := os.Stat(nearest)
	for ; err != nil && filepath.Dir(nearest) != nearest; info, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if err != nil || !info.IsDir() {
		r.problem(areaState, "move it away, or "+elsewhere, "%s is not a directory, so nothing can be connected or recorded", nearest)
		return
	}
	if err := tryWriting(nearest); err != nil {
		r.problem(areaState, "make it writable and free some space, or "+elsewhere,
			"%s cannot be written (%v), so nothing can be connected or recorded", nearest, fault.Cause(err))
	}
	if nearest == dir && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		r.problem(areaState, "run `chmod 700 "+shellWord(dir)+"`", "the state directory is open to other users (mode %o)", info.Mode().Perm())
	}
}

// tryWriting finds what modes do not show: a full disk, a quota, a read-only mount.
func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".kerneltap-doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("\n")
	if closeErr := file.Close(); err == nil {
		return closeErr
	}
	return err
}

func (r *Report) checkRuntimeDirs(dirs []string) {
	const fix = "set JUPYTER_RUNTIME_DIR to the folder that `jupyter --runtime-dir` prints, and make it readable"
	if len(dirs) == 0 {
		r.problem(areaRuntime, fix, "Jupyter's runtime directory is unknown, since there is no home directory")
	}
	for _, dir := range dirs {
		_, err := os.ReadDir(dir)
		absent := errors.Is(err, fs.ErrNotExist)
		r.RuntimeDirs = append(r.RuntimeDirs, Dir{dir, !absent})
		if err != nil && !absent {
			r.problem(areaRuntime, fix, "%s cannot be listed (%v)", dir, fault.Cause(err))
		}
	}
}
