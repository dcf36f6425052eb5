package kerneltest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gofrs/uuid/v5"
)

// KernelOptions says how to start a kernel. The zero value is the usual kernel.
type KernelOptions struct {
	Notebook        string            // written as given to jupyter_session; a server writes an absolute path
	Dir             string            // working directory; the workspace by default
	FileDir         string            // where the connection file goes; the runtime directory by default
	Transport       string            // "tcp" (default), "ipc", or "curve" for encrypted tcp
	SignatureScheme string            // "hmac-sha256" by default
	EmptyKey        bool              // leave messages unsigned
	Packer          string            // "msgpack", or JSON by default
	Args            []string          // more flags for ipykernel
	Spec            string            // the kernelspec's name; "python3" by default
	Variables       map[string]string // added to the kernel's environment
}

// Kernel is a running kernel with a user's client connected to it.
type Kernel struct {
	ID             string
	ConnectionFile string

	t       testing.TB
	sandbox *Sandbox
	user    *user
	server  *Server // nil unless a server owns the kernel
	spec    string
	pid     int
}

// StartKernel starts a kernel and returns once it answers.
func (sb *Sandbox) StartKernel(t testing.TB, env Env, options KernelOptions) *Kernel {
	t.Helper()
	dir, fileDir := cmp.Or(options.Dir, sb.Workspace), cmp.Or(options.FileDir, sb.RuntimeDir)
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.MkdirAll(fileDir, 0o700))
	id, err := uuid.NewV4()
	must(t, err)

	k := sb.newKernel(t, env, id.String(), fileDir)
	k.spec = cmp.Or(options.Spec, "python3")
	k.connect("start", arguments{
		"file":      k.ConnectionFile,
		"cwd":       dir,
		"notebook":  options.Notebook,
		"transport": cmp.Or(options.Transport, "tcp"),
		"scheme":    cmp.Or(options.SignatureScheme, "hmac-sha256"),
		"empty_key": options.EmptyKey,
		"packer":    options.Packer,
		"args":      options.Args,
		"spec":      k.spec,
		"variables": options.Variables,
	})
	return k
}

func (sb *Sandbox) newKernel(t testing.TB, env Env, id, fileDir string) *Kernel {
	t.Helper()
	return &Kernel{
		ID:             id,
		ConnectionFile: filepath.Join(fileDir, "kernel-"+id+".json"),
		t:              t,
		sandbox:        sb,
		user:           sb.startUser(t, env),
	}
}

// connect runs a command that leaves the user with a new kernel process.
func (k *Kernel) connect(command string, args arguments) {
	k.t.Helper()
	k.user.ask(command, args, nil)
	k.user.ask("pid", nil, &k.pid)
}

// PID returns the id of the kernel's process, which changes with a restart.
// It is 0 for a server's kernel that is not Python.
func (k *Kernel) PID() int { return k.pid }

// Messages returns every IOPub message that the user's client has seen.
func (k *Kernel) Messages() []Message { return slices.Clone(k.user.messages("iopub")) }

// Interrupt presses the stop button.
func (k *Kernel) Interrupt() {
	k.t.Helper()
	if k.server != nil {
		k.server.API("POST", "/api/kernels/"+k.ID+"/interrupt", nil, nil)
		return
	}
	k.user.ask("interrupt", nil, nil)
}

// Restart replaces the kernel's process, keeping its file, ports and key, and
// returns once the new one answers.
func (k *Kernel) Restart() {
	k.t.Helper()
	if k.server != nil {
		k.server.API("POST", "/api/kernels/"+k.ID+"/restart", nil, nil)
		k.connect("attach", arguments{"file": k.ConnectionFile})
		return
	}
	k.connect("restart", nil)
}

// Kill ends the kernel as a crash would: its connection file stays behind.
// A server restarts a kernel of its own soon after.
func (k *Kernel) Kill() {
	k.t.Helper()
	if k.server != nil {
		k.Signal(os.Kill)
		return
	}
	k.user.ask("kill", nil, nil)
}

// Shutdown ends the kernel in good order and removes its connection file.
func (k *Kernel) Shutdown() {
	k.t.Helper()
	if k.server != nil {
		k.server.API("DELETE", "/api/kernels/"+k.ID, nil, nil)
		return
	}
	k.user.ask("shutdown", nil, nil)
}

// Signal sends a signal to the kernel's process.
func (k *Kernel) Signal(signal os.Signal) {
	k.t.Helper()
	process, err := os.FindProcess(k.pid)
	must(k.t, err)
	defer func() { _ = process.Release() }()
	must(k.t, process.Signal(signal))
}
