package launch

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/frugal"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const keptOutput, keptLines = 2000, 20

// process is one life of a kernel.
type process struct {
	command *exec.Cmd
	group   group
	exited  chan struct{} // closed once it has ended, and its children have been killed

	mu     sync.Mutex
	output []byte // the end of its stdout and stderr
}

func (k *Kernel) spawn() (*process, error) {
	argv := make([]string, len(k.Spec.Argv))
	for i, arg := range k.Spec.Argv {
		argv[i] = strings.ReplaceAll(arg, fileHolder, k.ConnectionFile)
	}
	p := &process{command: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	p.command.Dir = k.options.Dir
	p.command.Env = k.Spec.environ(append([]string{"JPY_SESSION_NAME=" + k.options.Notebook, "PWD=" + k.options.Dir}, k.options.Env...))
	p.command.Stdout, p.command.Stderr = p, p
	return p, p.start(k.guard)
}

func (p *process) start(guard *guard) error {
	p.command.WaitDelay = 100 * time.Millisecond // a child may hold the pipe
	started := make(chan error)
	go func() {
		// Linux sends the parent's death signal when the thread ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := frugal.Spawning(func() error { return p.group.start(p.command, guard) })
		if started <- err; err == nil {
			_ = p.command.Wait()
			p.group.close()
			close(p.exited)
		}
	}()
	return <-started
}

// Write keeps the end of the process's output.
func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data[max(0, len(data)-keptOutput):]...)
	p.output = p.output[max(0, len(p.output)-keptOutput):]
	return len(data), nil
}

func (p *process) stderr() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(termtext.Clean(strings.ToValidUTF8(string(p.output), ""))), "\n")
	return strings.Join(lines[max(0, len(lines)-keptLines):], "\n")
}

// state is nil while it runs.
func (p *process) state() *os.ProcessState {
	select {
	case <-p.exited:
		return p.command.ProcessState
	default:
		return nil
	}
}

// endsWithin reports whether the process ends before the time is up or ctx ends.
func (p *process) endsWithin(ctx context.Context, limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}
