package mount

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const notKept = "has tools that cannot be kept for the next start: "

// known is the file mounts/NAME.json: the tools that a mount had when it last answered.
type known struct {
	Format int           `json:"format"`
	Source string        `json:"source"`
	Tools  []Declaration `json:"tools"`
}

// source tells servers of one name apart. It leaves out env and headers, so that a new token keeps the tools.
func (d definition) source() string {
	return digestOf(d.endpoint.Command, d.endpoint.Args, d.endpoint.URL)
}

func (d definition) knownPath() (string, error) {
	state, err := settings.StateDir()
	return filepath.Join(state, "mounts", d.name+".json"), err
}

// lastKnown returns nothing if the file is missing, damaged, newer or another server's.
func (d definition) lastKnown() []Declaration {
	path, err := d.knownPath()
	if err != nil || d.startedUs() {
		return nil
	}
	var stored known
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &stored) != nil || stored.Format > formats.MountTools.Version || stored.Source != d.source() {
		return nil
	}
	return d.admit(stored.Tools).tools
}

func (d definition) remember(tools []Declaration) error {
	path, err := d.knownPath()
	if err != nil {
		return err
	}
	data, err := json.Marshal(known{formats.MountTools.Version, d.source(), tools}, formats.Lenient)
	if err != nil {
		return err
	}
	old, _ := os.ReadFile(path)
	if err := formats.MountTools.Check(path, old); err != nil || bytes.Equal(old, data) {
		return err
	}
	return atomicfile.Write(path, data)
}
