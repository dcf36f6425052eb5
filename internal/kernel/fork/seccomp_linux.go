//go:build amd64 || arm64

package fork

import (
	"encoding/binary"
	"slices"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The verdicts.
const (
	allow   = unix.SECCOMP_RET_ALLOW
	refuse  = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	pretend = unix.SECCOMP_RET_ERRNO // does nothing, and succeeds
	// absent makes libc use an older call, whose arguments a filter can see.
	absent     = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	noTerminal = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOTTY)
)

const (
	openToChange = unix.O_ACCMODE | unix.O_CREAT | unix.O_TRUNC
	wholeValue   = ^uint32(0)
)

// rule gives a verdict on a call if the low half of one argument, masked, has a value. The zero mask always matches.
type rule struct {
	call, argument, mask, value, verdict uint32
}

func always(verdict uint32, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, rule{call: call, verdict: verdict})
	}
	return rules
}

func when(verdict, call, argument uint32, values ...uint32) (rules []rule) {
	for _, value := range values {
		rules = append(rules, rule{call, argument, wholeValue, value, verdict})
	}
	return rules
}

// rules are tried in order, and all else is refused. A copy starts with no descriptor but its two
// sockets and can open files only to read, so calls on descriptors are harmless.
func rules() []rule {
	return slices.Concat(
		// Memory.
		when(refuse, unix.SYS_MADVISE, 2, unix.MADV_HWPOISON, unix.MADV_HWPOISON+1), // and MADV_SOFT_OFFLINE
		always(allow, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_BRK,
			unix.SYS_MINCORE, unix.SYS_MSYNC, unix.SYS_MEMBARRIER),
		// Threads, but no processes.
		[]rule{{unix.SYS_CLONE, 0, unix.CLONE_THREAD, unix.CLONE_THREAD, allow}},
		always(absent, unix.SYS_CLONE3, unix.SYS_OPENAT2),
		always(allow, unix.SYS_FUTEX, unix.SYS_SET_ROBUST_LIST, unix.SYS_SET_TID_ADDRESS, unix.SYS_RSEQ, unix.SYS_SCHED_YIELD,
			unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETCPU, unix.SYS_EXIT, unix.SYS_EXIT_GROUP),
		always(pretend, unix.SYS_SCHED_SETAFFINITY), // LLVM's OpenMP aborts if it fails
		// Descriptors.
		always(allow, unix.SYS_READ, unix.SYS_READV, unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_WRITE, unix.SYS_WRITEV,
			unix.SYS_LSEEK, unix.SYS_CLOSE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FADVISE64, unix.SYS_PIPE2, unix.SYS_EVENTFD2,
			unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT),
		when(allow, unix.SYS_FCNTL, 1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL, unix.F_GETLK),
		when(allow, unix.SYS_IOCTL, 1, fionbio, fioclex, fionclex),
		always(noTerminal, unix.SYS_IOCTL),
		// Even a read lock would hold up the user's writes.
		when(pretend, unix.SYS_FCNTL, 1, unix.F_SETLK, unix.F_SETLKW, unix.F_OFD_SETLK, unix.F_OFD_SETLKW),
		always(pretend, unix.SYS_FLOCK),
		// An event loop's pair of sockets, which can be given no address.
		when(allow, unix.SYS_SOCKETPAIR, 0, unix.AF_UNIX),
		when(allow, unix.SYS_SENDTO, 5, 0),
		always(allow, unix.SYS_RECVFROM, unix.SYS_GETSOCKNAME),
		// Files, which Landlock narrows further.
		[]rule{{call: unix.SYS_OPENAT, argument: 2, mask: openToChange, verdict: allow}},
		always(allow, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_FACCESSAT,
			unix.SYS_FACCESSAT2, unix.SYS_READLINKAT, unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR),
		// Time, and its own signals.
		always(allow, unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_NANOSLEEP,
			unix.SYS_GETTIMEOFDAY, unix.SYS_TIMES, unix.SYS_SETITIMER, unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK,
			unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL),
		// Facts about itself, and its own limits.
		always(allow, unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID,
			unix.SYS_GETEGID, unix.SYS_GETGROUPS, unix.SYS_GETRUSAGE, unix.SYS_GETRLIMIT, unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM),
		when(allow, unix.SYS_PRLIMIT64, 0, 0),
		when(allow, unix.SYS_PRCTL, 0, unix.PR_SET_NAME, unix.PR_GET_NAME),
		olderCalls(),
	)
}

// Requests of ioctl that x/sys does not name. They are the same on both architectures.
const (
	fionbio  = 0x5421
	fionclex = 0x5450
	fioclex  = 0x5451
)

// The layout of struct seccomp_data. Both architectures are little-endian.
const (
	callOffset      = 0
	archOffset      = 4
	argumentsOffset = 16
	argumentBytes   = 8
	wordBytes       = 4
)

func program() []bpf.Instruction {
	code := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: wordBytes},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipTrue: 1},
		bpf.RetConstant{Val: refuse},
	}
	for _, r := range rules() {
		var body []bpf.Instruction
		if r.mask != 0 {
			body = []bpf.Instruction{
				bpf.LoadAbsolute{Off: argumentsOffset + argumentBytes*r.argument, Size: wordBytes},
				bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: r.mask},
				bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.value, SkipFalse: 1},
			}
		}
		body = append(body, bpf.RetConstant{Val: r.verdict})
		code = append(code,
			bpf.LoadAbsolute{Off: callOffset, Size: wordBytes},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(body))})
		code = append(code, body...)
	}
	return append(code, bpf.RetConstant{Val: refuse})
}

var thisSystem = sync.OnceValues(func() (system, bool) {
	assembled, err := bpf.Assemble(program())
	if err != nil {
		return system{}, false
	}
	filter, err := binary.Append(nil, binary.LittleEndian, assembled) // a RawInstruction is a struct sock_filter
	return system{Machine: machine, Filter: filter, Clone: unix.SYS_CLONE, Futex: unix.SYS_FUTEX}, err == nil
})
