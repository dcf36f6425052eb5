package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestOutputWhileTheBrowserIsAway(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		f := afarNotebook(t, kerneltest.NewSandbox(t).StartServer(t, env), "long.ipynb")
		f.connect()
		a := f.listen()
		f.hearsWhatTheBrowserMisses(a)
		f.leavesTheBrowserItsReplay(a)
	})
}

// longCell is a held cell that prints its words once released, and runs on until finish.
type longCell struct {
	*kerneltest.Cell
	t   *testing.T
	dir string
}

func (f *afar) startLongCell(a *agent, name string) longCell {
	dir := f.t.TempDir()
	// The words are apart in the code, so that only the output has them together.
	cell := f.tab.Hold(fmt.Sprintf("print(%q, 'seen', flush=True)", name), fmt.Sprintf(`print(%q, 'missed', flush=True)
import os, time
os.mkdir(%q)
while not os.path.exists(%q): time.sleep(0.01)`, name, filepath.Join(dir, "printed"), filepath.Join(dir, "finish")))
	cell.WaitOutput(name + " seen")
	a.until(name+" seen", "get_activity", nil)
	return longCell{cell, f.t, dir}
}

func (c longCell) print() {
	c.Release()
	kerneltest.Eventually(c.t, "the cell to print", func() bool {
		_, err := os.Stat(filepath.Join(c.dir, "printed"))
		return err == nil
	})
}

func (c longCell) finish() { writeFile(c.t, filepath.Join(c.dir, "finish"), "") }

// The server keeps nothing for a browser while our websocket is open, so we must.
func (f *afar) hearsWhatTheBrowserMisses(a *agent) {
	cell := f.startLongCell(a, "first")
	f.tab.Drop()
	f.awaitConnections(1)
	f.relay.AwaitRequests(f.t, outlastLinger)
	cell.print()
	a.until("first missed", "get_activity", args{"limit": 1}).has("first seen").lacks("interrupted")

	f.tab.Return()
	f.awaitConnections(2)
	cell.finish()
	f.awaitHeard(a)
}

// outlastLinger is more polls than a websocket stays open for with no reason to.
const outlastLinger = 8

func (f *afar) leavesTheBrowserItsReplay(a *agent) {
	cell := f.startLongCell(a, "second")
	f.relay.AwaitRequests(f.t, 2) // a poll has counted the browser
	f.relay.Cut()
	f.awaitConnections(1)
	f.tab.Drop()
	f.awaitConnections(0)
	cell.print()

	f.relay.Mend()
	f.relay.AwaitRequests(f.t, 3)
	a.until("browser has left", "list_variables", nil)
	requireParts(f.t, runCommand(f.t, f.laptop, 2, "vars").stderr.String(), "browser has left") // in another process too
	if count := f.model().Connections; count != 0 {
		f.t.Fatalf("%d websocket(s) opened ahead of the browser", count)
	}

	f.tab.Return()
	cell.WaitOutput("second missed")
	f.awaitConnections(2)
	a.call("list_variables", nil).succeeds()
	cell.finish()
	if got := cell.Wait(); got.Status != "ok" || got.Stdout != "second seen\nsecond missed\n" {
		f.t.Errorf("the user's cell ended as %+v", got)
	}
}
