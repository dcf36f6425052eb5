//go:build linux

package hosttest

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// machine is a new user's home and project. None of the XDG folders is the default one.
type machine struct {
	*kerneltest.Sandbox
	t       *testing.T
	root    string
	home    string
	environ []string
}

func newMachine(t *testing.T) *machine {
	m := &machine{Sandbox: kerneltest.NewSandbox(t), t: t}
	m.root = filepath.Dir(m.Workspace)
	m.home, m.RuntimeDir = m.path("home"), m.path("xdg-data/jupyter/runtime")
	for _, dir := range []string{m.home, m.RuntimeDir, m.path("tmp")} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	m.environ = []string{
		"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + m.home, "TMPDIR=" + m.path("tmp"), "KERNELTAP_SEARCH_DIR=" + m.root,
		"XDG_CONFIG_HOME=" + m.path("xdg-config"), "XDG_STATE_HOME=" + m.path("xdg-state"), "XDG_DATA_HOME=" + m.path("xdg-data"),
		"DO_NOT_TRACK=1",
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) write(name, content string) {
	m.t.Helper()
	must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	must(m.t, os.WriteFile(m.path(name), []byte(content), 0o600))
}

func (m *machine) read(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.path(name))
	must(m.t, err)
	return string(data)
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.Workspace, slices.Clone(m.environ)
	return cmd
}

// binary is built by the Makefile, since Go has no cache in here.
func (m *machine) binary() string { return filepath.Join(kerneltest.Root(m.t), "bin", "kerneltap") }

// kerneltap runs a command in the user's terminal.
func (m *machine) kerneltap(args ...string) string {
	m.t.Helper()
	out, err := m.command(m.binary(), args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("kerneltap %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// process is a program that runs until the test ends. Its output is shown if the test fails.
type process struct {
	stdin  io.WriteCloser
	exited chan struct{}
}

// start calls onLine with each line that the program prints.
func (m *machine) start(cmd *exec.Cmd, onLine func(p *process, line []byte)) *process {
	log, err := os.CreateTemp(m.root, "log")
	must(m.t, err)
	p := &process{exited: make(chan struct{})}
	p.stdin, err = cmd.StdinPipe()
	must(m.t, err)
	stdout, err := cmd.StdoutPipe()
	must(m.t, err)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true}
	must(m.t, cmd.Start())
	go func() {
		defer close(p.exited)
		lines := bufio.NewScanner(io.TeeReader(stdout, log))
		for lines.Buffer(nil, 16<<20); lines.Scan(); {
			onLine(p, lines.Bytes())
		}
	}()
	m.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		<-p.exited
		_ = log.Close()
		if text, _ := os.ReadFile(log.Name()); m.t.Failed() {
			m.t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), text[max(0, len(text)-5000):])
		}
	})
	return p
}

// send writes a line of JSON. A program that has exited shows in the wait that follows.
func (p *process) send(message object) { _ = json.NewEncoder(p.stdin).Encode(message) }

type object = map[string]any

// at follows keys into decoded JSON, and returns the zero value if there is no T there.
func at[T any](value any, keys ...string) T {
	for _, key := range keys {
		members, _ := value.(object)
		value = members[key]
	}
	found, _ := value.(T)
	return found
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
