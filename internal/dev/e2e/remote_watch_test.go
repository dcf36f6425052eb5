package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestWatchingARemoteKernel(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	host := kerneltest.NewSandbox(t)
	f := afarNotebook(t, host.StartServer(t, kerneltest.Current(t)), "unsaved.ipynb")
	f.tab.MustRun("progress = 41")
	must(t, os.Remove(filepath.Join(host.Workspace, "unsaved.ipynb")))
	f.connect()

	t.Run("following leaves no websocket on an idle kernel", func(t *testing.T) {
		following := startCommand(t, f.laptop, "activity", "--follow")
		following.awaitPrinted("following")
		f.tab.MustRun("print('heard', progress)")
		following.awaitPrinted("heard 41")
		f.tab.Drop()
		f.awaitConnections(0)
		f.tab.Return()
	})

	t.Run("the panel does not repeat a lasting failure", func(t *testing.T) {
		browser := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
		if printed, err := sdkScript(t, f.laptop, "panel_remote.py", browser, startPanel(t, f.laptop).url).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, printed)
		}
	})

	t.Run("what was missed is told", func(t *testing.T) {
		a := startAgent(t, f.laptop)
		f.awaitHeard(a)
		a.call("get_images", nil).has("connect URL --record").lacks("%load_ext")
		f.tab.MustRun("print('x' * 5_000_000)")
		a.until("rate limit dropped messages 1 time, so some runs lack", "get_activity", nil)
	})
}
