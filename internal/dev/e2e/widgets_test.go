package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestWidgetsShowTheirPresentState(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	kernel.MustRun("import ipywidgets as w, tqdm.auto\nearly = w.VBox([w.IntSlider()])")
	runCommand(t, sb, 0, "connect", kernel.ID)
	a := startAgent(t, sb)
	a.call("get_activity", nil).succeeds()

	kernel.MustRun("out, lr = w.Output(), w.IntSlider(1, description='lr')\nw.VBox([lr, out])")
	kernel.MustRun("with out: print('gone')\nout.clear_output(); out.append_stdout('appended\\n')\nwith out: print('printed')\nlr.value = 7")
	kernel.MustRun("early")
	held := kernel.Hold("bar = tqdm.auto.tqdm(total=40, desc='fit', mininterval=0); bar.update(18)", "bar.update(22); bar.close()")

	for _, reader := range []*agent{a, startAgent(t, sb)} { // the second has only the recording
		reader.until("[widget] fit: 45% 18/40 [", "get_activity", args{"limit": 1})
		reader.call("get_activity", args{"id": "In[2]"}).has(`IntSlider(description="lr", value=7`, "appended\n    printed").lacks("gone", "first shown")
		reader.call("get_activity", args{"id": "In[4]"}).has("as first shown", "present state is unknown")
	}
	held.Release()
	a.until("[widget] fit: 100% 40/40 [", "get_activity", args{"limit": 1})
	runCommand(t, sb, 0, "disconnect", kernel.ID)
}
