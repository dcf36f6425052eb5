package e2e

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestKernelsOnHubsAndGateways(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	for name, start := range afarServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, kerneltest.NewSandbox(t))
			if found := runCommand(t, f.laptop, 0, "kernels", "--json").stdout.String(); strings.Contains(found, f.tab.ID) {
				t.Fatalf("the laptop sees the kernel without the server: %s", found)
			}
			f.connect()
			a := f.listen()

			// Each step leaves the kernel idle, with the tab and the agent connected.
			f.readsInMidCell(a)
			f.getsAPlot(a)
			f.survivesACut(a)
			f.hearsWhatTheBrowserMisses(a)
			f.leavesTheBrowserItsReplay(a)
			f.runsAndInterrupts()
			f.followsARestart(a)

			// A server culls only a kernel that has no websocket.
			f.tab.Drop()
			f.awaitConnections(0)
			a.call("list_variables", nil).has("fresh: int = 1")
			f.awaitConnections(0)

			f.owner.API("DELETE", "/api/kernels/"+f.tab.ID, nil, nil)
			kerneltest.Eventually(t, "the kernel to be given up", func() bool {
				text := a.call("list_variables", nil).text
				return strings.Contains(text, "targets: []") || strings.Contains(text, "shut down or culled")
			})
		})
	}
}

// The first look of all comes in mid-cell.
func (f *afar) readsInMidCell(a *agent) {
	before := f.tab.MustRun("pass").Count
	cell := f.tab.Hold("progress = 41; print('before')", "progress += 1; print('after'); progress")
	a.call("list_variables", nil).has("progress: int = 41")
	a.call("inspect_variable", args{"name": "progress"}).has("Value: 41")
	a.call("get_stack", nil).has("sleep")
	if state := f.model().State; state != "busy" {
		f.t.Errorf("after looking, the server has the busy kernel as %s", state)
	}
	cell.Release()
	if got := cell.Wait(); got.Status != "ok" || got.Count != before+1 || got.Stdout != "before\nafter\n" || got.Stderr != "" || got.Value != "42" {
		f.t.Errorf("the user's cell, after In[%d], ended as %+v", before, got)
	}
}

func (f *afar) getsAPlot(a *agent) {
	shown := f.tab.MustRun("import matplotlib.pyplot as plt\nplt.plot([1, 4, 9]); plt.show()")
	pictures := a.until("Captured 1 image(s)", "get_images", nil).pictures
	if len(shown.Displays) != 1 || len(pictures) != 1 || pictures[0].Bounds().Dx() < 300 {
		f.t.Errorf("the user got %d display(s), and the agent %d picture(s)", len(shown.Displays), len(pictures))
	}
}

func (f *afar) survivesACut(a *agent) {
	cell := f.tab.Hold("stage = 'across the cut'", "print('the end', 'came')")
	a.until("across the cut", "get_activity", nil)
	f.relay.Cut()
	f.awaitConnections(1)
	a.until("out of reach", "list_variables", nil)

	f.relay.Mend()
	f.awaitConnections(2) // with no call
	a.call("list_variables", nil).has("stage: str = 'across the cut'")
	cell.Release()
	if got := cell.Wait(); got.Stdout != "the end came\n" {
		f.t.Errorf("the user's cell ended as %+v", got)
	}
	a.until("the end came", "get_activity", args{"limit": 1}).has("output may be missing")
	a.call("get_images", nil).has("Had before, and kept")
}

func (f *afar) runsAndInterrupts() {
	requireParts(f.t, runCommand(f.t, f.laptop, 0, "exec", "print('twice', 2 * progress)").stdout.String(), "twice 84")
	cell := f.tab.Hold("", "")
	runCommand(f.t, f.laptop, 0, "interrupt")
	if got := cell.Wait(); got.ErrorName != "KeyboardInterrupt" {
		f.t.Errorf("the interrupted cell ended as %+v", got)
	}
}

func (f *afar) followsARestart(a *agent) {
	f.server.API("POST", "/api/kernels/"+f.tab.ID+"/restart", args{}, nil)
	// JupyterLab connects anew, too.
	f.tab.Drop()
	f.tab.Return()
	f.tab.MustRun("fresh = 1")
	a.until("fresh: int = 1", "list_variables", nil).lacks("progress")
}

func TestChoosingAGatewaysKernel(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	start := func(t *testing.T, flags ...string) *afar {
		t.Parallel()
		gateway := kerneltest.NewSandbox(t).StartKernelGateway(t, flags...)
		f := newAfar(t, gateway, gateway.OpenKernel(), "")
		f.tab.MustRun("mine = 1")
		return f
	}
	t.Run("unlisted", func(t *testing.T) {
		f := start(t)
		requireParts(t, f.connectWith("not-the-token", 2).stderr.String(), "refuses the token")
		// The gateway refuses the list as it would a token.
		advice := f.connectWith(f.server.Token, 2).stderr.String()
		if !strings.Contains(advice, "/api/kernels/ID") || strings.Contains(advice, "refuses the token") {
			t.Errorf("with a good token and no list: %s", advice)
		}
		f.connect("--kernel", f.tab.ID)
		a := startAgent(t, f.laptop)
		a.call("list_variables", nil).has("mine: int = 1")
		a.call("check_state", nil).has("notebook").lacks("refuses the token")
	})
	t.Run("listed", func(t *testing.T) {
		f := start(t, kernelGatewayLists)
		other := f.server.OpenKernel()
		requireParts(t, f.connectWith(f.server.Token, 2).stderr.String(), f.tab.ID[:8], other.ID[:8])
		f.connect("--kernel", f.tab.ID[:8])
		startAgent(t, f.laptop).call("list_variables", nil).has("mine: int = 1").lacks(other.ID[:8])
	})
}
