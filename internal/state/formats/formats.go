// Package formats numbers what kerneltap stores, and refuses what a later release wrote.
// A number goes up only when an older release would misread the file. A new field needs none.
package formats

import (
	"bytes"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// Format is one kind of stored file.
type Format struct {
	Version int    // what this release writes, and the highest that it reads
	Field   string // the top-level JSON member that holds it
}

// The formats that are JSON.
var (
	Choice         = Format{1, "format"}
	NotebookChoice = Format{1, "format"}
	Editor         = Format{1, "format"}
	RecorderStatus = Format{1, "format"}
	Remote         = Format{1, "format"}
	Approval       = Format{1, "format"}
	Call           = Format{1, "format"}
	Kernelspec     = Format{1, "format"}
	Undo           = Format{1, "format"}
	MountTools     = Format{1, "format"}
	Evidence       = Format{1, "schemaVersion"}
)

// Lenient lets a stray byte or a repeated name cost a stored file no more than that one value.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Settings is the version of the settings files, which are YAML.
const Settings = 1

// Check fails for data of a newer version. It reads nothing else, since all else may have changed.
// Damage is for the caller to find.
func (f Format) Check(name string, data []byte) error {
	var members map[string]jsontext.Value
	var found int
	if json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(data), Lenient), &members) != nil || json.Unmarshal(members[f.Field], &found) != nil || found <= f.Version {
		return nil
	}
	return fault.New(fault.Unsupported, "%s", Newer(name, found, f.Version))
}

// CheckFile is Check for a file that need not exist.
func (f Format) CheckFile(path string) error {
	data, _ := os.ReadFile(path)
	return f.Check(path, data)
}

// Newer words a refusal.
func Newer(name string, found, known int) string {
	return fmt.Sprintf("%s is from a newer kerneltap (format %d, and this one reads up to %d), and was left as it is. Upgrade kerneltap.", name, found, known)
}
