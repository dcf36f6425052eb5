package kernelspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

const specFile = "kernel.json"

// spec is an installed kernel.json.
type spec struct {
	Argv        []string `json:"argv"`
	DisplayName string   `json:"display_name"`
	Metadata    struct {
		Mark *mark `json:"kerneltap"`
	} `json:"metadata"`

	dir    string
	fields map[string]any // all of it, known or not
}

// mark is the metadata by which we know our own specs.
type mark struct {
	Format   int    `json:"format"`
	Wraps    string `json:"wraps"`
	Packaged bool   `json:"packaged,omitempty"` // the wheel's, which is pip's to change
}

func readSpec(dir string) (*spec, error) {
	path := filepath.Join(dir, specFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &spec{dir: dir}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err = json.Unmarshal(data, s); err == nil {
		err = decoder.Decode(&s.fields)
	}
	if err == nil && len(s.Argv) == 0 {
		err = errors.New("it has no argv")
	}
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%s is not a usable kernelspec (%v); install that kernel again", path, err)
	}
	return s, nil
}

// refuseNewer reads only our mark's number, since a later release may change the rest.
func refuseNewer(dir string) error {
	path := filepath.Join(dir, specFile)
	var s struct {
		Metadata map[string]json.RawMessage `json:"metadata"`
	}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &s) // else it has no mark
	return formats.Kernelspec.Check(path, s.Metadata["kerneltap"])
}

func writtenByInstall(dir string) bool {
	s, err := readSpec(dir)
	return err == nil && s.Metadata.Mark != nil && !s.Metadata.Mark.Packaged
}

// wrap returns the kernel.json that starts s through binary.
func (j Jupyter) wrap(s *spec, request Request) ([]byte, error) {
	argv := make([]string, len(s.Argv))
	for i, arg := range s.Argv {
		argv[i] = strings.ReplaceAll(arg, "{resource_dir}", s.dir)
	}
	// Jupyter does this only for the first argument, which is now ours.
	if slices.Contains(j.Aliases, argv[0]) {
		if j.Python == "" {
			return nil, fault.New(fault.NotFound, "%s runs Jupyter's own Python, and no Python with Jupyter was found; activate its environment", request.Source)
		}
		argv[0] = j.Python
	}

	metadata := map[string]any{}
	if original, ok := s.fields["metadata"].(map[string]any); ok {
		maps.Copy(metadata, original)
	}
	metadata["kerneltap"] = mark{Format: formats.Kernelspec.Version, Wraps: request.Source}
	fields := maps.Clone(s.fields)
	fields["argv"], fields["display_name"], fields["metadata"] = append(launcher(request.Binary), argv...), request.DisplayName, metadata

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(fields)
	return out.Bytes(), err
}

// unlessUninstalled runs $0 with its arguments, or only the kernel's command if $0 has gone.
const unlessUninstalled = `[ -x "$0" ] && exec "$0" "$@"; echo "kerneltap: this kernel is not recorded: $0 is missing" >&2; shift 4; exec "$@"`

func launcher(binary string) []string {
	argv := []string{binary, "launch", "--connection-file", "{connection_file}", "--"}
	if runtime.GOOS == "windows" {
		return argv
	}
	return append([]string{"/bin/sh", "-c", unlessUninstalled}, argv...)
}

// Complete returns the connection file and the kernel's command, given what the launcher was.
// Our argv has the placeholder twice, and VS Code fills only the first. For a Python kernel
// it removes that one with its flag instead, and appends --f=FILE.
func Complete(connectionFile string, argv []string) (file string, command []string) {
	const placeholder = "{connection_file}"
	unfilled := slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, placeholder) })
	if !unfilled {
		return connectionFile, argv
	}
	for _, arg := range argv {
		if appended, found := strings.CutPrefix(arg, "--f="); found && connectionFile == "" && !strings.Contains(arg, placeholder) {
			connectionFile = strings.Trim(appended, `"`)
		} else {
			command = append(command, arg)
		}
	}
	for i, arg := range command {
		command[i] = strings.ReplaceAll(arg, placeholder, connectionFile)
	}
	return connectionFile, command
}
