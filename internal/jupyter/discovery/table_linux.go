package discovery

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// processTable reads /proc directly: a rescan runs every two seconds for days, and through
// gopsutil it costs several reads for every process.
type processTable struct {
	boot    time.Time
	entries map[int]tableEntry
	buffer  []byte
}

type tableEntry struct {
	process *process
	inode   uint64 // of /proc/PID; a reused pid gets another
	expires time.Time
}

const (
	clockTick       = time.Second / 100 // USER_HZ, which is fixed in the ABI
	flagForkNoExec  = 0x40              // PF_FORKNOEXEC
	maxCommandBytes = 64 << 10
)

// refresh returns this user's live processes by pid.
func (t *processTable) refresh() map[int]*process {
	if t.buffer == nil {
		t.buffer = make([]byte, maxCommandBytes)
		t.boot = bootTime()
	}
	now, uid := time.Now(), int64(os.Geteuid())
	entries := make(map[int]tableEntry, len(t.entries))
	processes := make(map[int]*process, len(t.entries))
	for _, name := range procNames() {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, err := strconv.Atoi(name)
		var stat syscall.Stat_t
		if err != nil || syscall.Stat("/proc/"+name, &stat) != nil || int64(stat.Uid) != uid {
			continue
		}
		entry := t.entries[pid]
		if entry.process == nil || entry.inode != stat.Ino || entry.process.mayMatter() || !now.Before(entry.expires) {
			p := t.read(pid, entry.process)
			if p == nil {
				continue
			}
			entry = tableEntry{process: p, inode: stat.Ino, expires: now.Add(p.trustedFor(now))}
		}
		entries[pid], processes[pid] = entry, entry.process
	}
	t.entries = entries
	return processes
}

func procNames() []string {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(-1)
	return names
}

// read returns nil for a process that has ended, even if it has not been reaped.
func (t *processTable) read(pid int, previous *process) *process {
	dir := "/proc/" + strconv.Itoa(pid)
	// The flags are read first: a fork's command line with its flags after exec would pass for a kernel.
	stat := t.contents(dir + "/stat")
	// The name, in parentheses, may hold anything. proc_pid_stat(5) numbers what follows from 3.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return nil
	}
	commandLine := t.contents(dir + "/cmdline")
	if len(commandLine) == 0 {
		return nil
	}
	parent, _ := strconv.Atoi(fields[1])
	flags, _ := strconv.ParseUint(fields[6], 10, 64)
	ticks, _ := strconv.ParseInt(fields[19], 10, 64)
	args := strings.Split(string(bytes.TrimRight(commandLine, "\x00")), "\x00")
	p := renew(previous, pid, t.boot.Add(time.Duration(ticks)*clockTick), args)
	p.parent, p.forked = parent, flags&flagForkNoExec != 0
	return p
}

// contents returns the start of a file of /proc, valid until the next call.
func (t *processTable) contents(path string) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	n, _ := syscall.Read(fd, t.buffer)
	return t.buffer[:max(n, 0)]
}

// bootTime is read once, so that a start time stays the same when the clock is set.
func bootTime() time.Time {
	stat, _ := os.ReadFile("/proc/stat")
	_, rest, _ := strings.Cut(string(stat), "\nbtime ")
	text, _, _ := strings.Cut(rest, "\n")
	seconds, _ := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0)
}
