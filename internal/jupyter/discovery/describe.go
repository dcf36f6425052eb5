package discovery

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
)

// facts is what holds for as long as a connection file and its owner stay the same.
type facts struct {
	kind, language  string
	startedFor      string // the notebook that the kernel was started for, which a rename outdates
	searched, found string // see search
}

// search is notebookNamed, done once.
func (f *facts) search(root, name string) string {
	if f.searched != name {
		f.searched, f.found = name, notebookNamed(root, name)
	}
	return f.found
}

func (c *connectionFile) describe(servers []*localServer) Kernel {
	if c.facts == nil {
		c.facts = c.gatherFacts(servers)
	}
	k := Kernel{ID: c.id, ConnectionFile: c.path, SpecName: c.specName, Kind: c.facts.kind, Language: c.facts.language}
	k.InVSCode = vscode.Launched(c.path)
	if p := c.owner; p != nil {
		k.PID, k.Started, k.Dir, k.Running = p.pid, p.started, p.dir(), true
	}
	for _, s := range servers {
		// A copy of the file in another directory is not the server's kernel.
		if c.owner == nil && filepath.Dir(s.path) != filepath.Dir(c.path) {
			continue
		}
		sessions, current := s.sessionsOf(c.stem())
		if len(sessions) == 0 {
			continue
		}
		k.Notebook = notebookOfSessions(s.info.root(), sessions)
		for _, session := range sessions {
			if name, found := vscode.SessionName(session.Path); found && k.Notebook == "" {
				k.InVSCode, k.Notebook = true, c.facts.search(s.info.root(), name)
			}
		}
		k.SpecName = cmp.Or(k.SpecName, sessions[0].Kernel.Name)
		// An old answer still names the notebook, but says nothing of the kernel's state.
		if current {
			k.ServerState = sessions[0].Kernel.ExecutionState
			k.Running = k.Running || k.ServerState != "dead"
		}
		break
	}
	k.Notebook = cmp.Or(k.Notebook, c.facts.startedFor)
	switch {
	case c.owner != nil:
		c.reason.Log("connection file belongs to a running process", "file", c.path, "pid", k.PID, "dir", k.Dir)
	case k.Running:
		c.reason.Log("connection file belongs to a kernel that a server lists", "file", c.path)
	default:
		c.reason.Log("connection file is stale: no process of this user owns it, and no server lists it", "file", c.path)
	}
	return k
}

func (c *connectionFile) gatherFacts(servers []*localServer) *facts {
	f := &facts{startedFor: c.startingNotebook(servers)}
	if c.owner != nil {
		f.kind = c.owner.command.kind
	}
	if f.kind == "" {
		env, programs := environment(os.Getenv), []string{}
		for _, p := range []*process{c.launcher, c.owner} {
			if p != nil {
				env, programs = p.getenv, append(programs, p.args[0])
			}
		}
		spec := findKernelspec(c.specName, env, programs)
		f.kind, f.language = parseCommand(spec.Argv).kind, spec.Language
	}
	if f.kind == "" && c.specName == "" && c.owner != nil && c.owner.pid == c.namedPID() {
		f.kind = kinds.IPyKernel // embed_kernel
	}
	f.language = cmp.Or(kinds.Of(f.kind).Language, f.language)
	return f
}
