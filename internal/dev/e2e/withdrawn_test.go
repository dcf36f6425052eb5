package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestADisconnectDropsHeldCode(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	a := startAgent(t, sb, "--execute", "allow")
	a.execute("pass").succeeds()
	held := kernel.Hold("", "")
	_, answer := a.begin("tools/call", args{"name": "execute_code", "arguments": bump})
	a.call("execute_code", args{"code": "pass", "timeout_seconds": 0}).fails("KERNEL_BUSY") // time for the first to be held
	runCommand(t, sb, 0, "disconnect", kernel.ID)
	held.Release()
	a.parse(a.await(answer)).fails("NO_KERNEL").has("did not run")
	kernel.ran("0")
}

// A copy of the connection file stands in for a kernel in a container.
func TestARestartEndsAYesWhereNoProcessIsSeen(t *testing.T) {
	t.Parallel()
	sb, far := kerneltest.NewSandbox(t), kerneltest.NewSandbox(t)
	kernel := startCounting(t, far)
	connection, err := os.ReadFile(kernel.ConnectionFile)
	must(t, err)
	file := filepath.Join(sb.Workspace, "far.json")
	writeFile(t, file, string(connection))
	runCommand(t, sb, 0, "connect", file)
	defer runCommand(t, sb, 0, "disconnect", file)

	a := startAgent(t, sb)
	a.until("ran: list", "list_variables", nil)
	runCommand(t, sb, 0, "approve", a.call("execute_code", bump).waitingID())
	kernel.Restart()
	kernel.MustRun("ran, restarted = [], True")
	a.until("restarted: bool", "list_variables", nil)
	a.call("execute_code", bump).fails("APPROVAL_REQUIRED")
	kernel.ran("0")
}
