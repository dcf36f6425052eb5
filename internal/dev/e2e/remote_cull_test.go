package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// An open websocket stops any cull, so the busy kernel is at risk each time that ours has closed.
func TestABusyRemoteKernelIsKeptAndAnIdleOneCulled(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		f := afarNotebook(t, cullStartServer(t, sb, env), "long.ipynb")
		cullAwaitFollowing(t, f.server, f.tab.Kernel)
		cell := f.tab.Hold("progress = 41", "print('ended at', progress + 1)")
		f.tab.Drop()
		cullWriteFile(t, sb, "cull", nil)
		requireSurvival := func(after string) {
			t.Helper()
			f.awaitConnections(0)
			cullRequireSurvival(t, f.server, f.tab.ID, after)
		}

		f.connect()
		requireParts(t, runCommand(t, f.laptop, 0, "vars").stdout.String(), "progress: int = 41")
		requireSurvival("first contact in mid-cell")

		a := startAgent(t, f.laptop)
		cullLook(a)
		f.relay.Cut()
		requireSurvival("a second process looked, and was cut off")

		f.relay.Mend()
		a.until("progress: int = 41", "list_variables", nil)
		cell.Release()
		a.until("ended at 42", "get_activity", nil)
		cullWaitUntilGone(t, f.server, f.tab.ID) // with the agent still attached
	})
}
