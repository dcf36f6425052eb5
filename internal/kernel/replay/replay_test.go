package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
)

// TestMain keeps the kernels away from the developer's own Jupyter and IPython.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "replay")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "KERNELTAP_STATE_DIR"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

// replayed requires each cell's status, which a want gives before its colon, and the parts of its detail after that.
func replayed(t *testing.T, spec launch.Spec, n *Notebook, options Options, verdict Verdict, wants ...string) Result {
	t.Helper()
	result, err := Run(t.Context(), n, ForSpec(spec, filepath.Join(t.TempDir(), "a.ipynb")), options)
	if err != nil || result.Verdict != verdict || len(result.Cells) != len(wants) {
		t.Fatalf("%v, %s: %v", err, result.Verdict, result.Cells)
	}
	for i, want := range wants {
		status, parts, _ := strings.Cut(want, ": ")
		if cell := result.Cells[i]; string(cell.Status) != status {
			t.Errorf("want %s, got %s", status, cell)
		}
		requireParts(t, result.Cells[i].Detail, strings.Split(parts, "|")...)
	}
	return result
}

func python(t *testing.T) launch.Spec {
	t.Parallel()
	return launch.ForPython(kerneltest.Current(t).Python)
}

func TestStatusesAndTags(t *testing.T) {
	const token = "ghp_" + "q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe5Kd0"
	result := replayed(t, python(t), book(t,
		code("x = 2\nx", plain("1")),
		code("y = x + 1", nil),
		code("print('other')", stdout("unrelated")),
		code("print(y)", stdout("2")),
		code("{}['a']", []object{{"output_type": "error", "ename": "KeyError", "evalue": "'a'"}}, "raises-exception"),
		code("1 / 0", nil, "skip-execution"),
		code("# NBVAL_IGNORE_OUTPUT\nprint(1)", stdout("2")),
		object{"cell_type": "code", "source": "print('new')", "outputs": []object{}},
		code(fmt.Sprintf("print(%q[::-1])", reversed(token)), stdout("x")),
		code("def f(n, password):\n    raise ValueError('refused ' + password)", nil),
		code("f(y, 'Zq81' + 'x-hunter2')", nil),
		code("1", nil),
	), Options{}, Fails,
		"different: - 1\n+ 2", "same", "different", "different: upstream that differs is cell 1.", "same", "skipped: skip-execution", "ran", "ran",
		"different: + [REDACTED]", "same", "failed: ValueError: refused [REDACTED]|cell 10 line 2, in f|n (int) 3|upstream that differs is cell 1.", "skipped")
	if all := fmt.Sprint(result.Cells); strings.Contains(result.Cells[2].Detail, "upstream") || strings.Contains(all, token) || strings.Contains(all, "Zq81x") {
		t.Error(all)
	}
}

func reversed(text string) (backwards string) {
	for _, r := range text {
		backwards = string(r) + backwards
	}
	return backwards
}

func TestTwiceTellsRandomFromStale(t *testing.T) {
	result := replayed(t, python(t), book(t,
		code("import random\nrandom.random()", plain("0.5")),
		code("2", plain("1")),
		code("handle = display(1, display_id=True)", plain("2")),
		code("handle.update(2)", nil),
	), Options{Twice: true, Keep: true}, Differs, "varies: first run", "different: stale", "same", "same")
	copied, err := Read(result.Executed)
	if err != nil || copied.cells[1].Outputs[0].Text() != "2" || copied.cells[2].Outputs[0].Text() != "2" || copied.cells[3].Count != 4 {
		t.Errorf("%v: %s", err, result.Executed)
	}
}

func TestAnOutputWidgetIsNotCalledTheSame(t *testing.T) {
	widget := object{plainType: "Output()", widgetType: object{"model_id": "a"}}
	result := replayed(t, python(t), book(t,
		code("1", plain("1")), code("import ipywidgets\nout = ipywidgets.Output()\nwith out: print(2)\nout", shown(widget)),
	), Options{}, Reproduces, "same", "ran: Output widget")
	requireParts(t, fmt.Sprint(result.Notes), "leaves out the saved output of 1 cell", "cell 2")
}

func TestAFileLeftOpenIsFlushed(t *testing.T) {
	spec, file := python(t), filepath.Join(t.TempDir(), "log")
	replayed(t, spec, book(t, code(fmt.Sprintf("log = open(%q, 'w')\nlog.write('kept');", file), nil)), Options{}, Runs, "ran")
	if got, err := os.ReadFile(file); string(got) != "kept" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAnErrorWhileDisplayingIsNamed(t *testing.T) {
	n := book(t, code("class Table:\n    def _repr_html_(self): return {}['rows']\nTable()", nil))
	replayed(t, python(t), n, Options{}, Fails, "failed: KeyError: 'rows'|in _repr_html_")
}

func TestAKernelThatDies(t *testing.T) {
	replayed(t, python(t), book(t, code("import os\nos._exit(3)", nil, "raises-exception"), code("1", nil)), Options{}, Fails, "failed: died (exit status 3)", "skipped")
}

func TestAKernelThatHangs(t *testing.T) {
	hang := "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(600)"
	replayed(t, python(t), book(t, code(hang, nil)), Options{CellTimeout: time.Second}, Fails, "timeout: still running after 1s")
}

func TestAKernelThatFloodsAndThenAsksForInput(t *testing.T) {
	result := replayed(t, python(t), book(t, code("for i in range(20): print('x' * 10**6, flush=True)", stdout("x")),
		code("print('x' * 10**7)", nil), code("input()", nil)),
		Options{}, Fails, "different: too much to keep", "different: too much to keep", "failed: asks for input")
	if size := len(result.Cells[0].Detail); size > 2000 {
		t.Errorf("a detail of %d bytes", size)
	}
}

func TestAKernelThatNeverStarts(t *testing.T) {
	spec := python(t)
	spec.Argv = []string{spec.Argv[0], "-c", "raise SystemExit('broken install')"}
	_, err := Run(t.Context(), book(t, code("1", nil)), ForSpec(spec, filepath.Join(t.TempDir(), "a.ipynb")), Options{})
	requireParts(t, fmt.Sprint(err), "did not start", "broken install")
}

func TestR(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	t.Setenv("JUPYTER_PATH", sb.DataDir)
	spec, err := launch.Find(launch.Query{Name: sb.InstallSpec(t, kerneltest.R)})
	if err != nil {
		t.Fatal(err)
	}
	result := replayed(t, spec, book(t,
		code("x <- c(1, 2)\ndata.frame(x)", nil), code("stop('meant')", nil, "raises-exception"), code("plot(x)", nil), code("system.time(1); new.env()", nil),
	), Options{Keep: true}, Runs, "ran", "ran", "ran", "ran")
	again := func(old, changed string) *Notebook {
		n, err := Read([]byte(strings.Replace(string(result.Executed), old, changed, 1)))
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	replayed(t, spec, again("c(1, 2)", "c(1, 3)"), Options{}, Differs, "different: + 2 3", "same", "different: pixels", "same")
	replayed(t, spec, again("plot(x)", "f <- function(n) stop('no'); f(7)"), Options{}, Fails, "same", "same", "failed: no|f(7)", "skipped")
	asks := book(t, code("1", nil), code("x <- readline('name? ')", nil))
	asks.document.Language = "r"
	replayed(t, spec, asks, Options{CellTimeout: time.Minute}, Fails, "ran", "failed: asks for input|1. handle_stdin()")
}
