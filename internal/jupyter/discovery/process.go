package discovery

import (
	"slices"
	"strings"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// process is a live process of this user. One value stands for one pid, start time and command line.
type process struct {
	pid     int
	parent  int
	started time.Time
	args    []string
	command command
	// forked says that it inherited its command line, like a multiprocessing worker.
	forked bool

	// Looked up on first use.
	variables map[string]string
	firstDir  string
	paths     []string
	listeners map[endpoint]listenerCheck
}

// renew returns previous if it is still the same process running the same command, or a new value.
func renew(previous *process, pid int, started time.Time, args []string) *process {
	if previous != nil && previous.started.Equal(started) && slices.Equal(previous.args, args) {
		return previous
	}
	return &process{pid: pid, started: started, args: args, command: parseCommand(args)}
}

// mayMatter says that a scan must notice at once when the process ends or runs another program.
func (p *process) mayMatter() bool {
	return p.command.isKernel || len(p.command.files) > 0 || p.listeners != nil
}

// trustedFor is how long something learnt of a process stays good. The young change quickly:
// they exec and open their sockets.
func (p *process) trustedFor(now time.Time) time.Duration {
	return min(now.Sub(p.started)/10, time.Minute)
}

func (p *process) handle() *ps.Process { return &ps.Process{Pid: int32(p.pid)} }

// dir is the current working directory, or "".
func (p *process) dir() string {
	dir, err := p.handle().Cwd()
	if err != nil || dir == "" {
		return ""
	}
	if strings.HasSuffix(dir, " (deleted)") && !isDir(dir) {
		return ""
	}
	return canonical(dir)
}

// earliestDir is the working directory when first seen, before any later %cd.
func (p *process) earliestDir() string {
	if p.firstDir == "" {
		p.firstDir = p.dir()
	}
	return p.firstDir
}

// keptVariables are the only variables kept of a process: the others may hold secrets.
var keptVariables = []string{
	"APPDATA", "CONDA_PREFIX", "HOME", "JPY_SESSION_NAME", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_PATH",
	"JUPYTER_PLATFORM_DIRS", "JUPYTER_RUNTIME_DIR", "LOCALAPPDATA", "PWD", "USERPROFILE", "VIRTUAL_ENV", "XDG_DATA_HOME",
}

func (p *process) getenv(name string) string {
	if p.variables == nil {
		p.variables = map[string]string{}
		entries, _ := p.handle().Environ()
		for _, entry := range entries {
			if name, value, _ := strings.Cut(entry, "="); slices.Contains(keptVariables, name) {
				p.variables[name] = value
			}
		}
	}
	return p.variables[name]
}
