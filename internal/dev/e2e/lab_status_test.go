package e2e

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
)

func TestSetupDoctorAndStatusItemInJupyterLab(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	server := &labtest.Lab{Browser: labtest.StartBrowser(t, sb), Server: sb.StartServer(t, kerneltest.Current(t), labtest.ServerFlags...)}
	labtest.WriteNotebook(t, sb, "a.ipynb", labtest.Cell{ID: "a"})
	output := func(arguments ...string) string {
		out, _ := sb.Command(kerneltest.Binary(t), arguments...).Output()
		return string(out)
	}
	page := server.Open(t, "a.ipynb")
	page.WaitForKernel()
	requireParts(t, output("doctor"), "no tab answers", "`kerneltap setup jupyterlab`")
	requireParts(t, output("setup", "jupyterlab"), "Installed the extension in "+sb.DataDir)
	requireParts(t, output("setup", "jupyterlab"), "already")
	page.Reload()
	page.WaitForKernel()
	page.WaitFor(`.kt-status:text-is("No agent")`)

	a := startAgent(t, sb)
	for _, step := range []struct{ state, choice, listed string }{
		{"Visible to agents", "Disconnect", `"disconnected":true`},
		{"Hidden from agents", "Connect", `"connected":true`},
	} {
		page.Click(`.kt-status:text-is("` + step.state + `")`)
		page.Click(`.lm-Menu-itemLabel:text-matches("^` + step.choice + ` This Notebook")`)
		page.WaitFor(`.kt-status:not(:text-is("` + step.state + `"))`)
		requireParts(t, strings.ReplaceAll(output("kernels", "--json"), " ", ""), step.listed)
	}
	requireParts(t, output("doctor"), "its tab answers")
	output("disconnect", "a.ipynb")
	page.WaitFor(`.kt-status:text-is("Hidden from agents")`)
	a.stop()
	page.WaitFor(`.kt-status:text-is("No agent")`)
}
