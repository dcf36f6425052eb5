package discovery

import (
	"os"
	"runtime"
	"slices"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// portableTable lists processes through gopsutil. It builds on Linux too, so that it is tested there.
type portableTable struct {
	entries map[int]portableEntry
}

type portableEntry struct {
	process *process
	mine    bool
	expires time.Time
}

// refresh returns this user's live processes by pid.
func (t *portableTable) refresh() map[int]*process {
	now := time.Now()
	pids, _ := ps.Pids()
	entries := make(map[int]portableEntry, len(pids))
	processes := make(map[int]*process, len(pids))
	for _, pid := range pids {
		handle := &ps.Process{Pid: pid}
		millis, err := handle.CreateTime()
		if err != nil {
			continue
		}
		started, entry := time.UnixMilli(millis), t.entries[int(pid)]
		if p := entry.process; p == nil || !p.started.Equal(started) || entry.mine && (p.mayMatter() || !now.Before(entry.expires)) {
			entry = readPortable(handle, p, started, now)
		}
		entries[int(pid)] = entry
		if entry.mine && len(entry.process.args) > 0 { // a zombie has no command line
			processes[int(pid)] = entry.process
		}
	}
	t.entries = entries
	// Windows has no fork: a twin there is the real interpreter under a virtual environment's stub.
	for _, p := range processes {
		if parent := processes[p.parent]; runtime.GOOS != "windows" && parent != nil && slices.Equal(parent.args, p.args) {
			p.forked = true
		}
	}
	return processes
}

func readPortable(handle *ps.Process, previous *process, started, now time.Time) portableEntry {
	var args []string
	mine := isMine(handle)
	if mine {
		args, _ = handle.CmdlineSlice()
	}
	p := renew(previous, int(handle.Pid), started, args)
	if mine && p != previous {
		parent, _ := handle.Ppid()
		p.parent = int(parent)
	}
	return portableEntry{process: p, mine: mine, expires: now.Add(p.trustedFor(now))}
}

func isMine(handle *ps.Process) bool {
	if runtime.GOOS == "windows" {
		name, err := handle.Username()
		own, _ := (&ps.Process{Pid: int32(os.Getpid())}).Username()
		return err == nil && name == own
	}
	uids, _ := handle.Uids()
	return len(uids) > 0 && int64(uids[0]) == int64(os.Getuid())
}
