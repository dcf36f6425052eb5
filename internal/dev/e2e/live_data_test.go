package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const trainingLoop = `def train(wait):
    losses = [1 / (n + 1) for n in range(500)]
    batch = np.ones(250_000)
    exec(wait)`

func TestQuestionsAboutLiveData(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel, a := startNotebook(t, sb, env, "train.ipynb"), startAgent(t, sb)
		kernel.MustRun(trainingLoop)
		kernel.MustRun("import numpy as np\nn, view, data = 1, np.ones(500_000)[:10], np.ones(1_000_000)\ndata")
		a.call("inspect_variable", args{"name": "train"}).has("Source:\n  def train(wait):\n      losses = [", "exec(wait)")
		a.call("get_stack", args{"sample_seconds": 30}).has("Nothing was sampled", "No cell is running")

		a.call("list_variables", nil).succeeds()
		kernel.MustRun("n, data = 'two', data[:3].copy()")
		a.call("list_variables", args{"changed": true}).has("n: str = 'two' (was int = 1)", "(was shape (1000000,) float64", "Out[2] still holds that")

		kernel.Run("def load():\n    raw = np.ones(375_000)\n    raise KeyError\nload()")
		cell := kernel.Hold("train('''", "''')\nprint(sorted(Out), 'losses' in dir())")
		t.Log(a.call("list_variables", args{"sizes": true}).has(
			"Out[2]: ndarray, 8.0 MB; no variable holds it",
			"view: ndarray, 4.0 MB; a view of 80 B keeps 4.0 MB alive",
			"raw in load(): ndarray, 3.0 MB; only the last error's traceback",
			"batch in train(): ndarray, 2.0 MB; a local").text)
		drawn := a.call("get_images", args{"variable": "losses"}).has("Drew losses: png", "500 values; first 1, last 0.002, min 0.002 at [499]", "a local in frame 1")
		if len(drawn.pictures) != 1 {
			t.Error("no chart came")
		}
		a.call("get_images", args{"variable": "n"}).fails("INVALID_INPUT").has("cannot be drawn")
		t.Log(a.call("get_stack", args{"sample_seconds": 0.3}).has("0% (100% with its calls) In[5] line 1").text)
		cell.Release()
		cell.Wait()
		a.call("get_activity", args{"filter": "[2] false"}).has("1 of 1 run(s)", "In[5]")
	})
}
