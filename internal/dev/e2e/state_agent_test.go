package e2e

import (
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestCheckKnowsRunsThroughAnotherProcess(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel, path := startNotebook(t, sb, env, "a.ipynb"), filepath.Join(sb.Workspace, "a.ipynb")
		const setUp, tax = "cart, lr = {'p': 10}, 1\ndef tax(d): d['p'] *= 2", "tax(cart)"
		for _, code := range []string{"epochs = 7", setUp, tax} {
			kernel.MustRun(code)
		}
		savedAs(t, path, 1, "epochs = 7", 2, setUp, 3, tax)
		check := func(status int) string { return runCommand(t, sb, status, "check").stdout.String() }

		runCommand(t, sb, 1, "exec", "epochs = 99\n1 / 0\nlr = 2")
		requireParts(t, check(1), "disagree:\n- epochs: set by the agent's code.\n    epochs = 99\nTo match the file, run cell 1.")
		kernel.MustRun("epochs = 7")
		requireParts(t, check(0), "The kernel agrees")

		t.Log("once the probe has left, only the call log knows")
		runCommand(t, sb, 0, "exec", "epochs = 98")
		runCommand(t, sb, 0, "disconnect", kernel.ID)
		runCommand(t, sb, 0, "connect", kernel.ID)
		requireParts(t, check(0), "As far as can be told", "Could not check epochs, lr, which the agent's code may have changed")

		kernel.MustRun(tax)
		requireParts(t, check(1), "- cart: cell 3 (In[5]) changed it")
	})
}
