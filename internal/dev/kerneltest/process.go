package kerneltest

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// process is a child whose log is shown if the test fails.
type process struct {
	exited chan struct{}
}

// start runs cmd until the test ends, then calls stop and waits for it to exit.
func (sb *Sandbox) start(t testing.TB, name string, cmd *exec.Cmd, stop func() error) *process {
	t.Helper()
	starters.Store(t.Name(), true)
	// A file, not a pipe: grandchildren would hold a pipe open.
	log, err := os.CreateTemp(sb.root, "log")
	must(t, err)
	cmd.Stderr = log
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	must(t, cmd.Start())
	p := &process{exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = stop()
		select {
		case <-p.exited:
		case <-time.After(patience):
			t.Errorf("%s did not exit when asked", name)
			_ = cmd.Process.Kill()
			<-p.exited
		}
		_ = log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() && len(text) > 0 {
			const tail = 4000
			t.Logf("log of %s:\n%s", name, text[max(0, len(text)-tail):])
		}
	})
	return p
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
