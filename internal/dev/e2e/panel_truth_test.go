package e2e

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const (
	newestPlot   = "#gallery li:first-child "
	selectedRow  = "#kernels li:has([aria-pressed=true]) "
	restartRow   = "#activity li:has-text('The kernel restarted')"
	displayWidth = "display(__import__('PIL.Image').Image.new('RGB', (%d, 30), 'teal'))\n"
)

// The cases share a browser, and those of a local kernel share that too, in an order that ends with its death.
func TestWhatThePanelSays(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	b := startBrowser(t)
	b.run("local", func(t *testing.T, b browserPage) {
		s := newPanelScene(t, b)
		b.run("a save is noticed", s.noticesASave)
		b.run("a chart is drawn, and saved only if it was", s.drawsCharts)
		b.run("a plot is saved as it is on screen", s.savesWhatIsOnScreen)
		b.run("a double click approves once", s.approvesOnce)
		b.run("a notice can be dismissed, and expires", s.clearsNotices)
		b.run("always, and withdraw", s.grantsAndWithdraws)
		b.run("a restart", s.followsARestart)
		b.run("a restart withdraws a request", s.withdrawsARequest)
		b.run("a disconnect warns first", s.warnsBeforeADisconnect)
		b.run("the selected kernel is shut down", s.saysWhichKernelIsShown)
		b.run("an idle kernel is killed", s.saysThatItDied)
		b.run("a dead kernel is disconnected", s.hidesADeadKernel)
	})
	b.run("R", panelOnR)
	b.run("remote", panelOnARemoteKernel)
}

type panelScene struct {
	sb            *kerneltest.Sandbox
	kernel, other *kerneltest.Kernel
	agent         *agent
	notebook      string
	gate          string // while this folder exists, a new kernel process accepts connections and answers nothing
}

func newPanelScene(t *testing.T, b browserPage) *panelScene {
	sb := kerneltest.NewSandbox(t)
	s := &panelScene{sb: sb, notebook: filepath.Join(sb.Workspace, "sales.ipynb"), gate: filepath.Join(t.TempDir(), "gate")}
	startup := filepath.Join(t.TempDir(), "startup.py")
	writeFile(t, startup, fmt.Sprintf("import os, time\nif os.path.exists(%q): os.mkdir(%[1]q + '/reached')\nwhile os.path.exists(%[1]q): time.sleep(0.01)", s.gate))
	s.kernel = sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Notebook: s.notebook, Args: []string{"--IPKernelApp.exec_files=" + startup}})
	s.other = startNotebook(t, sb, kerneltest.Current(t), "spare.ipynb")
	s.agent = startAgent(t, sb)
	b.do("open", startPanel(t, sb).url)
	b.has("#variables", "no variables")
	return s
}

func (s *panelScene) execute(code string) reply {
	return s.agent.call("execute_code", args{"code": code, "kernel": "sales"})
}

func (s *panelScene) noticesASave(t *testing.T, b browserPage) {
	const rate, tax = "rate = '<b>0.2</b>'", "tax = 2 * rate"
	s.kernel.MustRun(rate)
	s.kernel.MustRun(tax)
	b.has("#check", "never been saved")
	savedAs(t, s.notebook, 1, rate, 2, tax)
	b.has("#check", "agrees")
	savedAs(t, s.notebook, 2, tax)
	b.has("#check", "Run All will fail in cell 1")
	b.has("#check", rate)
	b.lacks("#check", "agrees")
}

func (s *panelScene) drawsCharts(t *testing.T, b browserPage) {
	count := s.kernel.MustRun(`display({"application/vnd.plotly.v1+json": {"data": [{"type": "bar", "y": [2, 5], "marker": {"color": "blue"}}]}}, raw=True)`).Count
	b.shows(1, newestPlot+"img[src^='data:image/png']")
	hasColour(t, readPNG(t, b.saves(newestPlot+".save", fmt.Sprintf("sales-In%d.png", count))), color.RGBA{B: 255, A: 255})

	s.kernel.MustRun(`display({"application/vnd.vegalite.v6+json": {"mark": "bar", "data": {"url": "sales.csv"}}}, raw=True)`)
	b.has(newestPlot, "its data is at sales.csv")
	b.shows(0, newestPlot+"button")
}

func (s *panelScene) savesWhatIsOnScreen(t *testing.T, b browserPage) {
	count := s.kernel.MustRun(fmt.Sprintf(displayWidth+displayWidth, 41, 42)).Count
	b.shows(2, fmt.Sprintf("#gallery li:has-text('In[%d]') img[src]", count))
	b.click(newestPlot + ".enlarge")
	defer b.click("#enlarged-close")
	s.kernel.MustRun(strings.Repeat(fmt.Sprintf(displayWidth, 45), 20))
	b.lacks("#gallery", fmt.Sprintf("In[%d]", count))
	if width := readPNG(t, b.saves("#enlarged-save", fmt.Sprintf("sales-In%d-2.png", count))).Bounds().Dx(); width != 42 {
		t.Errorf("the plot of width %d was saved", width)
	}
}

func (s *panelScene) approvesOnce(t *testing.T, b browserPage) {
	id := s.execute("once = 1").waitingID()
	b.do("evaluate", "performance.setResourceTimingBufferSize(1e6)")
	b.do("double click", "#approvals .approve")
	b.shows(0, "#approvals")
	b.has("#notice", id+" is approved")
	if sent := b.do("evaluate", "performance.getEntriesByType('resource').filter(r => r.name.endsWith('/approve')).length"); sent != 1.0 {
		t.Errorf("the answer was sent %v times", sent)
	}
	s.execute("once = 1").succeeds()
}

func (s *panelScene) clearsNotices(t *testing.T, b browserPage) {
	b.do("resize", 320, 480)
	defer b.do("resize", 1280, 900)
	deny := func(code string) {
		id := s.execute(code).waitingID()
		b.click("#approvals .deny")
		b.has("#notice", id+" is denied")
	}
	deny("first = 1")
	b.do("point at", "#notice") // which keeps it
	if height := b.do("evaluate", "document.querySelector('#notice').offsetHeight").(float64); height > 480/4 {
		t.Errorf("the notice is %v pixels high", height)
	}
	b.click("#notice button")
	b.lacks("#notice", "denied")
	deny("second = 2")
	b.do("point at", "h1")
	b.lacks("#notice", "denied")
}

func (s *panelScene) grantsAndWithdraws(_ *testing.T, b browserPage) {
	s.execute("a = 1").waitingID()
	b.click("#approvals .always")
	b.has("#standing", "may call execute_code in sales.ipynb")
	s.execute("b = 2").succeeds()
	b.do("double click", "#standing button")
	b.shows(0, "#standing")
	b.has("#notice", "The approval is withdrawn")
	s.execute("c = 3").waitingID()
	b.click("#approvals .deny")
	b.shows(0, "#approvals")
}

func (s *panelScene) followsARestart(t *testing.T, b browserPage) {
	b.has("#variables", "tax")
	must(t, os.Mkdir(s.gate, 0o700))
	var restarting sync.WaitGroup
	finish := func() {
		must(t, os.RemoveAll(s.gate))
		restarting.Wait()
	}
	defer finish()
	restarting.Go(s.kernel.Restart)
	kerneltest.Eventually(t, "the new process", func() bool {
		_, err := os.Stat(filepath.Join(s.gate, "reached"))
		return err == nil
	})
	b.do("await answer", "/variables")
	b.everySectionHas("restarting")
	b.has(selectedRow, "restarting")
	b.shows(0, ":is(#variables tbody tr, #check li)")
	b.lacks("main", "busy")

	finish()
	b.has("#variables", "The kernel has no variables")
	b.lacks("main", "restarting")
	s.kernel.MustRun(fmt.Sprintf(displayWidth, 50))
	b.lacks(newestPlot, "before the restart")
	b.shows(19, "#gallery li:has-text('before the restart')")
	b.has("#activity li:has(+ li:has-text('The kernel restarted'))", "(50, 30)")
	b.has(restartRow+" + li", "before the restart")
}

func (s *panelScene) withdrawsARequest(_ *testing.T, b browserPage) {
	s.execute("late = 1").waitingID()
	b.has("#approvals", "late = 1")
	s.kernel.Restart()
	b.shows(0, "#approvals")
}

func (s *panelScene) warnsBeforeADisconnect(_ *testing.T, b browserPage) {
	const row = "#kernels li:has-text('spare.ipynb') "
	b.click(row + ".select")
	s.other.MustRun(fmt.Sprintf(displayWidth, 60))
	b.shows(1, "#gallery li")
	b.do("double click", row+".disconnect")
	b.has("#confirm", "plots and runs that kerneltap has kept of it are discarded")
	b.click("#confirm .cancel")
	s.agent.call("list_variables", args{"kernel": "spare"}).succeeds()
	b.shows(1, "#gallery li")

	b.click(row + ".disconnect")
	b.click("#confirm .attention")
	b.everySectionHas("This kernel is disconnected")
	b.shows(0, ":is(#gallery, #activity) li")
}

func (s *panelScene) saysWhichKernelIsShown(_ *testing.T, b browserPage) {
	defer b.has(selectedRow, "sales.ipynb")
	s.other.Shutdown()
	b.has("#ended", "The kernel of spare.ipynb has ended. Another kernel is shown.")
	b.has("#selected-title", "sales.ipynb")
	b.click(selectedRow + ".select")
	b.shows(0, "#ended")
}

func (s *panelScene) saysThatItDied(t *testing.T, b browserPage) {
	const code = "private = 7"
	s.agent.run(s.kernel, code)
	savedAs(t, s.notebook, 1, code)
	b.has("#variables", "private")
	b.has("#check", "agrees")
	s.kernel.Kill()
	b.everySectionHas("The kernel died")
	b.lacks("#variables", "private")
	b.lacks("#check", "agrees")
	b.has("#activity", code)
	b.shows(0, selectedRow+".connect")
}

func (s *panelScene) hidesADeadKernel(_ *testing.T, b browserPage) {
	s.agent.call("get_activity", nil).has("private = 7")
	b.click(selectedRow + ".disconnect")
	b.click("#confirm .attention")
	b.has("#notice", "is disconnected")
	b.lacks("#activity", "private")
	s.agent.call("get_activity", nil).lacks("private")
}

func panelOnR(t *testing.T, b browserPage) {
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{
		Spec: sb.InstallSpec(t, kerneltest.R), Notebook: filepath.Join(sb.Workspace, "fit.ipynb"),
	})
	b.do("open", startPanel(t, sb).url)
	b.has("#variables", "no variables")
	count := kernel.MustRun("heights <- c(171, 183); print(sum(heights)); plot(heights)").Count
	b.has("#variables", "171")
	b.has("#activity", "[1] 354")
	b.has("#check", "Only Python can be compared")
	readPNG(t, b.saves(newestPlot+".save", fmt.Sprintf("fit-In%d.png", count)))
	kernel.Restart()
	b.has("#variables", "no variables")
	b.shows(1, restartRow)
	b.has(newestPlot, "before the restart")
}

func panelOnARemoteKernel(t *testing.T, b browserPage) {
	host := kerneltest.NewSandbox(t)
	f := afarNotebook(t, host.StartServer(t, kerneltest.Current(t)), "far.ipynb")
	notebook, plot := filepath.Join(host.Workspace, "far.ipynb"), fmt.Sprintf(displayWidth, 70)
	first := f.tab.MustRun("depth = 41").Count
	f.connect()
	a := f.listen()
	b.do("open", startPanel(t, f.laptop).url)
	b.has("#selected-title", f.relay.URL)
	b.has("#variables", "41")
	count := f.tab.MustRun(plot).Count
	readPNG(t, b.saves(newestPlot+".save", fmt.Sprintf("far-In%d.png", count)))

	savedAs(t, notebook, first, "depth = 41", count, plot)
	b.has("#check", "agrees")
	savedAs(t, notebook, count, plot, 0, "print(depth)")
	b.has("#check", "depth")

	f.relay.Cut()
	b.everySectionHas("out of reach")
	b.shows(0, ":is(#variables tbody tr, #check li)")
	f.relay.Mend()
	b.has("#variables", "41")

	a.until("APPROVAL_REQUIRED", "execute_code", args{"code": "late = 1"})
	b.has("#approvals", "late = 1")
	f.server.API("POST", "/api/kernels/"+f.tab.ID+"/restart", nil, nil)
	b.has("#variables", "no variables")
	b.shows(1, restartRow)
	b.shows(0, "#approvals")
}
