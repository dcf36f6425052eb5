package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestHistory(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		keepsOutput := eval(kernel, "hasattr(get_ipython().history_manager, 'outputs')") == "True"
		kernel.MustRun("calls = []\nclass R:\n    def __repr__(self): calls.append(1); return 'shown'\nR()")
		kernel.MustRun("print('start' + 'z' * 10**5 + 'end')")
		kernel.Run("raise ValueError('bad')")
		cell := kernel.Hold("# running", "")
		l := attach(t, kernel, live)
		history, err := l.History(patient(t))
		if err != nil || len(history.Cells) != 5 {
			t.Fatalf("History = %+v, %v", history, err)
		}
		cells := history.Cells
		want(t, "result", cells[1], inspect.PastCell{Count: 2, Code: cells[1].Code, Result: "shown"})
		want(t, "error", cells[3].Code+" "+cells[3].ErrorName+" "+cells[3].ErrorValue, "raise ValueError('bad') ValueError bad")
		want(t, "running", fmt.Sprint(cells[3].Running, cells[4].Running), "false true")
		if keepsOutput {
			output := cells[2].Output
			want(t, "head and tail", strings.HasPrefix(output, "start") && strings.HasSuffix(output, "end\n"), true)
			wantIn(t, "output", output, "[96009 characters cut]")
			wantIn(t, "traceback", cells[3].Traceback, "ValueError: bad")
		}
		cell.Release()
		cell.Wait()
		want(t, "repr calls", eval(kernel, "len(calls)"), "1")

		kernel.MustRun("In_raw = get_ipython().history_manager.input_hist_raw; In_raw.extend(['x'] * 300)")
		history, _ = l.History(patient(t))
		want(t, "total, cells, first", fmt.Sprint(history.Total, len(history.Cells), history.Cells[0].Count), "307 200 108")
		kernel.MustRun("In_raw.extend(['x' * 10**4] * 300)")
		history, _ = l.History(patient(t))
		want(t, "long cells that fit", len(history.Cells), 99)
	})
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun(`
import os, sys, types, platform, PIL, zmq
from importlib.metadata import version
touched = []
class Lazy(types.ModuleType):
    def __getattribute__(self, name): touched.append(name); return super().__getattribute__(name)
sys.modules['lazy'] = Lazy('lazy')`)
		l := attach(t, kernel, live)
		packages := func(filter string) (inspect.Environment, map[string]string) {
			environment, err := l.Environment(patient(t), inspect.EnvironmentRequest{Filter: filter})
			want(t, "error", err, nil)
			want(t, "Incomplete", environment.Incomplete, false)
			versions := map[string]string{}
			for _, p := range environment.Packages {
				versions[p.Name] = p.Version
			}
			return environment, versions
		}

		e, imported := packages("")
		want(t, "lazy module's accesses", eval(kernel, "touched"), "[]")
		want(t, "process", strings.Join([]string{e.Language, e.Version, e.Interpreter, e.Directory}, " "),
			eval(kernel, "'python', platform.python_version(), sys.executable, os.getcwd()"))
		want(t, "has memory", e.MemoryBytes > 1<<20, true)
		for _, name := range []string{"ipykernel", "pillow", "pyzmq", "python-dateutil"} {
			want(t, name, imported[name], eval(kernel, "version('"+name+"')"))
		}
		want(t, "pandas, which is not imported", imported["pandas"], "")
		_, found := packages("PANDA?")
		want(t, "search", fmt.Sprint(found), "map[pandas:"+eval(kernel, "version('pandas')")+"]")
	})
}
