package hosts

import (
	"os"
	"path/filepath"
	"strings"
)

// Entry is what a host's file says about us. It leaves out all that could hold a credential.
type Entry struct {
	Command   string // "" if there is none
	Workspace string // the value of --workspace; "" if there is none
	Serves    bool   // the arguments hold the mcp command
	Indirect  bool   // it names a URL, or starts the server through another program
	Disabled  bool
	Variables bool // Command or Workspace depends on a variable that only the host knows
}

// Read returns our entry in one of the host's files, as it applies to a workspace, or nil if there
// is none. An error does not name the file.
func (h Host) Read(path, workspace string) (*Entry, error) {
	f, err := h.readFile(path)
	if err != nil {
		return nil, err
	}
	d, err := h.parse(f.text)
	if err != nil {
		return nil, err
	}
	found := d.root.find(h.servers, entryName)
	if found == nil {
		return nil, nil
	}
	command, args := h.commandLine(found)
	entry := &Entry{Serves: serves(args), Indirect: h.indirect(found, "")}
	if command != nil {
		entry.Command = command.text
	}
	if holder, prefix := flagValue(args, workspaceFlag); holder != nil {
		entry.Workspace = strings.TrimPrefix(holder.text, prefix)
	}
	if enabled := found.find("enabled"); enabled != nil {
		entry.Disabled = d.text[enabled.start:enabled.end] == "false"
	}
	if h.variable == dollarBrace {
		entry.expand(workspace)
	}
	entry.Variables = h.substitutes(entry.Command) || h.substitutes(entry.Workspace)
	return entry, nil
}

// expand fills in the variables that name folders. Those of the environment may be secrets.
func (e *Entry) expand(workspace string) {
	home, _ := os.UserHomeDir()
	folders := strings.NewReplacer("${workspaceFolder}", workspace, "${userHome}", home,
		"${pathSeparator}", string(filepath.Separator), "${/}", string(filepath.Separator))
	e.Command, e.Workspace = folders.Replace(e.Command), folders.Replace(e.Workspace)
}
