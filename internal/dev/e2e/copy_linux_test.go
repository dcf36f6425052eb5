package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// dropRoot makes a kernel that runs as root an ordinary user's. Its Python may then be out of its reach, so it imports first.
const dropRoot = `
import ctypes, encodings.idna, fcntl, mmap, os, resource, select, sqlite3
if os.getuid() == 0:
    NOBODY, PR_SET_DUMPABLE = 65534, 4
    os.chmod('..', 0o711)
    for folder in ('.', OUTSIDE):
        os.chown(folder, NOBODY, NOBODY)
    os.setgroups([]); os.setresgid(NOBODY, NOBODY, NOBODY); os.setresuid(NOBODY, NOBODY, NOBODY)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)  # as a process that this user started would be
`

func TestCopyGuards(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel, a := startForCopies(t, sb, kerneltest.Current(t))
	if a == nil {
		return
	}
	outside := filepath.Join(filepath.Dir(sb.Workspace), "outside")
	must(t, os.Mkdir(outside, 0o700))
	a.inCopy("1").succeeds()
	kernel.MustRun(fmt.Sprintf("OUTSIDE = %q", outside) + dropRoot)
	runFile(t, kernel, "copy_guards.py")
	before := kernel.MustRun("state()").Value

	a.inCopy("os.getuid() > 0, sorted(set(ACTS) - set(refused()))").succeeds().has("result: (True, [])")
	a.inCopy("in_private()").succeeds().has("result: (b'original', b'original', b'igi', [(1,)])")
	if after := kernel.MustRun("state()").Value; after != before {
		t.Errorf("the kernel had\n%s\nand now has\n%s", before, after)
	}
	// It was the guards that refused: the same user may do it all in the kernel.
	if refused := kernel.MustRun("refused()").Value; refused != "[]" {
		t.Errorf("the kernel itself cannot do %s", refused)
	}
}

func (a *agent) copyPID() int {
	a.t.Helper()
	pid, err := strconv.Atoi(a.inCopy("__import__('os').getpid()").succeeds().find(`result: (\d+)`))
	must(a.t, err)
	return pid
}

// awaitEnd waits until a process is gone, or a zombie.
func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	kerneltest.Eventually(t, "the copy to end", func() bool {
		_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		return err != nil
	})
}

// awaitSpinning waits until code in a process has given it that name, by prctl 15.
func awaitSpinning(t *testing.T, pid int) {
	t.Helper()
	kerneltest.Eventually(t, "the code to start", func() bool {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		return string(name) == "spinning\n"
	})
}

func TestCopyEnds(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel, a := startForCopies(t, sb, kerneltest.Current(t))
	if a == nil {
		return
	}
	first, second := a.copyPID(), a.copyPID()
	awaitEnd(t, first) // one at a time

	// Its time limit needs no client.
	a.begin("tools/call", args{"name": "execute_in_copy", "arguments": args{
		"keep": true, "timeout_seconds": 3, "code": "import ctypes; ctypes.CDLL(None).prctl(15, b'spinning')\nwhile True: pass",
	}})
	awaitSpinning(t, second)
	must(t, a.cmd.Process.Kill())
	awaitEnd(t, second)

	// A copy that hangs at its start is made again. Each takes four sockets, which lets the hook tell the first.
	a = startAgent(t, sb, "--execute", "allow")
	kernel.MustRun(`import os, sys, threading
held, copies = threading.Lock(), []
held.acquire()
sys.addaudithook(lambda event, _: event == 'socket.__new__' and threading.current_thread().name == 'kerneltap' and copies.append(1))
os.register_at_fork(after_in_child=lambda: len(copies) <= 4 and held.acquire())`)
	a.inCopy("len(copies) > 4").succeeds().has("result: True")

	pid := a.copyPID()
	runCommand(t, sb, 0, "disconnect", kernel.ConnectionFile)
	awaitEnd(t, pid)
	runCommand(t, sb, 0, "connect", kernel.ConnectionFile)
	t.Cleanup(func() { runCommand(t, sb, 0, "disconnect", kernel.ConnectionFile) })
	pid = startAgent(t, sb, "--execute", "allow").copyPID()
	kernel.Signal(os.Kill)
	awaitEnd(t, pid)
}

// withoutLandlock has the kernel's threads get ENOSYS from landlock_create_ruleset, as on an older Linux.
const withoutLandlock = `
import ctypes, struct, os
LOAD_CALL, IF_EQUAL, RETURN, ENOSYS, ALLOW = 0x20, 0x15, 0x06, 0x50026, 0x7fff0000
code = ctypes.create_string_buffer(struct.pack('HBBI' * 4, LOAD_CALL, 0, 0, 0, IF_EQUAL, 0, 1, 444, RETURN, 0, 0, ENOSYS, RETURN, 0, 0, ALLOW))
libc, SYS_SECCOMP = ctypes.CDLL(None), {'x86_64': 317, 'aarch64': 277}[os.uname().machine]
PR_SET_NO_NEW_PRIVS, SET_FILTER, ALL_THREADS = 38, 1, 1
libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
assert libc.syscall(SYS_SECCOMP, SET_FILTER, ALL_THREADS, struct.pack('HP', 4, ctypes.addressof(code))) == 0`

func TestNoCopyWithoutLandlock(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	if kernel, a := startForCopies(t, sb, kerneltest.Current(t)); a != nil {
		kernel.MustRun(withoutLandlock)
		startAgent(t, sb).inCopy("1").fails("UNSUPPORTED").has("lacks Landlock", "execute_code") // and not APPROVAL_REQUIRED
	}
}

// The kernel sees a /proc/meminfo of the test's own, so the machine never runs short.
func TestCopyWithTooLittleMemory(t *testing.T) {
	kerneltest.RequireFull(t)
	if !inOwnNamespaces(t) {
		return
	}
	meminfo, err := os.Create(filepath.Join(t.TempDir(), "meminfo"))
	must(t, err)
	defer meminfo.Close()
	setAvailable := func(mib int) {
		_, err := meminfo.WriteAt(fmt.Appendf(nil, "MemTotal: %9d kB\nMemFree: 1 kB\nMemAvailable: %9d kB\n", 2048<<10, mib<<10), 0)
		must(t, err)
	}
	setAvailable(600)
	skipIfRefused(t, syscall.Mount(meminfo.Name(), "/proc/meminfo", "", syscall.MS_BIND, ""))
	sb := kerneltest.NewSandbox(t)
	kernel, a := startForCopies(t, sb, kerneltest.Current(t))
	if a == nil {
		return
	}
	kernel.MustRun("import ctypes, os\nwork = 'kept'\nos.mkfifo('gate')")
	a.inCopy("len(bytearray(500 << 20))").succeeds().has("MemoryError", "Work on a sample")

	pid := a.copyPID()
	setAvailable(100)
	awaitEnd(t, pid)
	kerneltest.Eventually(t, "the kernel to notice", func() bool { return strings.Contains(a.inCopy("1", "keep", true).text, "NOT_FOUND") })
	a.inCopy("1", "keep", true).has("enough memory")
	setAvailable(300)
	startAgent(t, sb).inCopy("1").fails("TOO_LARGE") // before anyone is asked

	// While the copy holds its GIL, the kernel's watchdog ends it.
	setAvailable(600)
	pid = a.copyPID()
	_, answer := a.begin("tools/call", args{"name": "execute_in_copy", "arguments": args{
		"keep": true, "code": "libc = ctypes.PyDLL(None); libc.prctl(15, b'spinning'); libc.pause()",
	}})
	awaitSpinning(t, pid)
	setAvailable(100)
	a.parse(a.await(answer)).fails("TOO_LARGE")

	// While a cell holds the kernel's GIL, the copy's own does.
	setAvailable(600)
	pid = a.copyPID()
	cell := kernel.Start("libc = ctypes.PyDLL(None); libc.prctl(15, b'spinning'); libc.open(b'gate', os.O_RDONLY)")
	awaitSpinning(t, kernel.PID())
	setAvailable(100)
	awaitEnd(t, pid)
	writeFile(t, filepath.Join(sb.Workspace, "gate"), "")
	if cell.Wait().Status != "ok" || kernel.MustRun("work").Value != "'kept'" {
		t.Error("the kernel suffered")
	}
}
