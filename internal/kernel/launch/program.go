package launch

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// Program is a process other than a kernel that likewise ends, with its children, when this process does.
type Program struct {
	process *process
	guard   *guard
}

// StartProgram starts a command whose Env is set, and keeps the end of its stderr. The caller must call Stop.
func StartProgram(command *exec.Cmd) (*Program, error) {
	guard, err := startGuard("")
	if err != nil {
		return nil, err
	}
	p := &process{command: command, exited: make(chan struct{})}
	command.Stderr = p
	if err := p.start(guard); err != nil {
		guard.close()
		return nil, err
	}
	return &Program{p, guard}, nil
}

// RunProgram runs a command as StartProgram does, and kills it and its children when ctx ends.
// If it fails, the end of its stderr is returned too, and is not redacted.
func RunProgram(ctx context.Context, command *exec.Cmd) (stderr string, err error) {
	p, err := StartProgram(command)
	if err != nil {
		return "", err
	}
	select {
	case <-p.Exited():
	case <-ctx.Done():
	}
	if p.Stop(100 * time.Millisecond); command.ProcessState.Success() {
		return "", nil
	}
	return p.process.stderr(), &exec.ExitError{ProcessState: command.ProcessState}
}

// Exited is closed once the process has ended.
func (p *Program) Exited() <-chan struct{} { return p.process.exited }

// Ending says how the process ended, and is "" while it runs. The last line of its stderr is whole or "", and is not redacted.
func (p *Program) Ending() (state, lastLine string) {
	ended := p.process.state()
	if ended == nil {
		return "", ""
	}
	stderr := p.process.stderr()
	start := strings.LastIndexByte(stderr, '\n') + 1
	if start == 0 && len(p.process.output) == keptOutput {
		return ended.String(), ""
	}
	return ended.String(), stderr[start:]
}

// Stop gives the process time to end by itself, then as long after a signal, and then kills it.
func (p *Program) Stop(grace time.Duration) {
	for _, force := range []func(){p.process.group.terminate, p.process.group.kill} {
		if !p.process.endsWithin(context.Background(), grace) {
			force()
		}
	}
	<-p.process.exited
	p.guard.close()
}
