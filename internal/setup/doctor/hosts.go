package doctor

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
)

// Host is our entry in a host's file.
type Host struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Status string `json:"status"`
	Note   string `json:"note,omitempty"`
}

// The values of Host.Status.
const (
	hostOK        = "ok"
	hostProblem   = "problem"
	hostUnchecked = "unchecked"
)

func (r *Report) checkHosts(launch hosts.Launch) {
	workspace := launch.Workspace
	if workspace == "" {
		return
	}
	r.hostsChecked = true
	for _, host := range hosts.All {
		// The project's entry wins over the one for all projects.
		if !r.checkHostFile(host, host.File(workspace), launch) && host.UserFile() != "" {
			r.checkHostFile(host, host.UserFile(), launch)
		}
	}
}

// checkHostFile reports whether the file has our entry, or cannot be read.
func (r *Report) checkHostFile(host hosts.Host, file string, launch hosts.Launch) bool {
	workspace := launch.Workspace
	entry, err := host.Read(file, workspace)
	if entry == nil && err == nil {
		return false
	}
	row := Host{Name: host.Name, File: file, Status: hostOK}
	setup := "run `kerneltap setup " + host.Name + " --workspace " + shellWord(workspace)
	if launch.ConfigFile != "" {
		setup += " --config " + shellWord(launch.ConfigFile)
	}
	setup += "`"
	problem := func(fix, text string) {
		row.Status = hostProblem
		r.problem(areaHost, fix, "%s: %s", file, text)
	}
	switch {
	case err != nil:
		problem("correct the file, then "+setup, fault.Cause(err).Error())
	case entry.Disabled:
		problem("remove its enabled key", "the entry is turned off")
	case entry.Indirect:
		row.Status, row.Note = hostUnchecked, "it names a URL or starts another program"
		if entry.Command != "" {
			row.Note = strings.Join(append([]string{row.Note}, host.Lacks(file, launch)...), "; ")
		}
	case entry.Variables:
		row.Status, row.Note = hostUnchecked, "it uses the host's variables"
		for _, text := range host.Lacks(file, launch) {
			problem(setup, text)
		}
	default:
		for _, text := range append(entryFaults(entry, workspace), host.Lacks(file, launch)...) {
			problem(setup, text)
		}
		row.Note = entryNote(entry, workspace)
	}
	r.Hosts = append(r.Hosts, row)
	return true
}

func entryFaults(entry *hosts.Entry, workspace string) (faults []string) {
	switch _, err := program(entry.Command, workspace); {
	case entry.Command == "":
		faults = append(faults, "the entry has no command")
	case err != nil && (strings.Contains(entry.Command, "=") || strings.Contains(entry.Command, " -")):
		// A whole command line, whose arguments may hold a credential.
		faults = append(faults, "the entry's command is not the path of a program")
	case err != nil:
		faults = append(faults, "the entry's program "+entry.Command+" is missing or not executable")
	}
	if !entry.Serves {
		faults = append(faults, "the entry's args lack mcp")
	}
	if entry.Workspace != "" && !hosts.SameFile(from(workspace, entry.Workspace), workspace) {
		faults = append(faults, "the entry is for another workspace, "+entry.Workspace)
	}
	return faults
}

// entryNote tells of what works, but may surprise.
func entryNote(entry *hosts.Entry, workspace string) string {
	var notes []string
	self, _ := hosts.Binary()
	if path, err := program(entry.Command, workspace); err == nil && !hosts.SameFile(path, self) {
		notes = append(notes, "it starts another copy, "+path)
	}
	if entry.Workspace == "" {
		notes = append(notes, "it names no workspace, so that depends on where the host starts it")
	}
	return strings.Join(notes, "; ")
}

// program finds a command as a host that runs in the workspace would.
func program(command, workspace string) (string, error) {
	if filepath.Base(command) != command {
		command = from(workspace, command)
	}
	return exec.LookPath(command)
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
