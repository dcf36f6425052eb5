//go:build unix

package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// guard is a shell that cleans up when its input ends, which it does however this process ends.
// Each line names the kernel's process group, or none.
type guard struct {
	shell *exec.Cmd
	input io.WriteCloser
}

const guardScript = `trap '' INT TERM HUP
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
command -p rm -f -- "$FILE"`

func startGuard(connectionFile string) (*guard, error) {
	shell := exec.Command("/bin/sh", "-c", guardScript, "kerneltap-guard")
	// On the command line, the file would make the shell look like a kernel.
	shell.Env, shell.Dir = []string{"FILE=" + connectionFile}, "/"
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &guard{shell, input}, shell.Start()
}

func (g *guard) close() {
	_ = g.input.Close()
	_ = g.shell.Wait()
}

// group is a kernel and the processes that it starts.
type group struct {
	id    int
	guard *guard
}

func (g *group) start(command *exec.Cmd, guard *guard) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(command.SysProcAttr) // for the moment before the guard is told
	command.Env = append(command.Env, "JPY_PARENT_PID="+strconv.Itoa(os.Getpid()))
	if err := command.Start(); err != nil {
		return err
	}
	g.id, g.guard = command.Process.Pid, guard
	_, _ = fmt.Fprintln(guard.input, g.id)
	return nil
}

func (g *group) interrupt() error { return syscall.Kill(-g.id, syscall.SIGINT) }
func (g *group) terminate()       { _ = syscall.Kill(-g.id, syscall.SIGTERM) }
func (g *group) kill()            { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

// close kills what the kernel left. After that the group's id may become another's.
func (g *group) close() {
	g.kill()
	_, _ = fmt.Fprintln(g.guard.input)
}
