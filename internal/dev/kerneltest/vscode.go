package kerneltest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// VSCode stands in for a notebook in VS Code: it starts, restarts and queries a real kernel
// as the Jupyter extension does. Restart, Interrupt, Kill and Shutdown of its Kernel are not for it.
type VSCode struct {
	*Kernel

	notebook string
	options  KernelOptions
}

// OpenInVSCode starts a kernel for a notebook, and stops short of the start-up code. Of the options it takes Spec and Variables.
func (sb *Sandbox) OpenInVSCode(t testing.TB, env Env, notebook string, options KernelOptions) *VSCode {
	t.Helper()
	v := &VSCode{Kernel: sb.newKernel(t, env, "", sb.RuntimeDir), notebook: notebook, options: options}
	v.Relaunch()
	return v
}

// Relaunch ends the kernel, if there is one, and starts another with a new connection file.
func (v *VSCode) Relaunch() {
	v.t.Helper()
	v.ID = fmt.Sprintf("v3%.20x", rand.Text())
	v.ConnectionFile = filepath.Join(v.sandbox.RuntimeDir, "kernel-"+v.ID+".json")
	v.connect("start_as_vscode", arguments{
		"file": v.ConnectionFile, "cwd": filepath.Dir(v.notebook), "spec": cmp.Or(v.options.Spec, "python3"), "variables": v.options.Variables,
	})
}

// Close ends the kernel and removes its file.
func (v *VSCode) Close() { v.user.ask("close", nil, nil) }

// StartUp sends the start-up code, which names the notebook.
func (v *VSCode) StartUp() *VSCode {
	v.t.Helper()
	v.RunUnnumbered("import sys as _VSCODE_sys\nprint(_VSCODE_sys.executable)\ndel _VSCODE_sys")
	v.RunUnnumbered(VSCodeStartUp(v.notebook))
	return v
}

// VSCodeStartUp returns code of the form that names a kernel's notebook.
func VSCodeStartUp(notebook string) string {
	return "def __VSCODE_setup(): pass\ndel __VSCODE_setup\n__vsc_ipynb_file__ = \"" + strings.ReplaceAll(notebook, `\`, `\\`) + "\"\n%config Completer.use_jedi = False"
}

// Query asks what the Variables view does, and then for a completion, whose answer comes from a thread.
func (v *VSCode) Query() {
	v.t.Helper()
	v.RunUnnumbered("_VSCODE_names = %who_ls\nprint(_VSCODE_names)\ndel _VSCODE_names")
	v.RunUnnumbered(`def __jupyter_exec_background__():
    import IPython.display, threading
    mime = "application/vnd.vscode.bg.execution.0"
    handle = IPython.display.display({mime: ""}, raw=True, display_id=True)
    threading.Timer(0.05, handle.update, [{mime + ".result": ["total"]}], {"raw": True}).start()
__jupyter_exec_background__()
del __jupyter_exec_background__`)
	v.user.waitFor("the completion", func() bool {
		return slices.ContainsFunc(v.Messages(), func(m Message) bool { return m.Type == "update_display_data" })
	})
}

// RunUnnumbered runs code that is broadcast like a cell's, and is kept out of the history.
func (k *Kernel) RunUnnumbered(code string) {
	k.t.Helper()
	cell := &Cell{user: k.user, earlier: map[string]int{}}
	k.user.ask("execute", arguments{"code": code, "store_history": false}, &cell.ID)
	if result := cell.Wait(); result.Status != "ok" {
		k.t.Fatalf("%s: %s\n%s", result.ErrorName, result.ErrorValue, code)
	}
}
