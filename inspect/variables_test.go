package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var awkwardValues = []struct {
	name  string
	code  string
	check func(*testing.T, *kerneltest.Kernel, *inspection)
}{
	{"empty namespace", "pass", func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		want(t, "variables", fmt.Sprint(l.previews(t)), "map[]")
		_, err := l.Value(patient(t), inspect.ValueRequest{Name: "x"})
		wantError(t, err, inspect.ErrNotFound, "Variable 'x' not found in kernel namespace")
		_, err = l.Value(patient(t), inspect.ValueRequest{Name: "print('é\\')"})
		wantError(t, err, inspect.ErrInvalid, "")
	}},
	{"huge repr", "rows = [list(range(200))] * 200_000", func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		preview := l.previews(t)["rows"]
		want(t, "preview fits", len(preview) <= 100 && strings.HasSuffix(preview, "..."), true)
		value := l.value(t, inspect.ValueRequest{Name: "rows"})
		want(t, "length", *value.Length, 200_000)
		want(t, "value fits", len(value.Repr) <= 10_000, true)
	}},
	{"listing runs no code", `
_calls = []
class _Spy:
    def __len__(self): _calls.append('len'); return 1
    def __repr__(self): _calls.append('repr'); return 'spy'
    def __getattr__(self, name): _calls.append(name); raise AttributeError(name)
    @property
    def shape(self): _calls.append('shape')
spy = _Spy()`, func(t *testing.T, k *kerneltest.Kernel, l *inspection) {
		want(t, "preview", l.previews(t)["spy"], "<_Spy object>")
		want(t, "calls", eval(k, "_calls"), "[]")
	}},
	{"names a probe might use", "v = 9; k = 8; json = 7", func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		for range 2 {
			want(t, "variables", fmt.Sprint(l.previews(t)), "map[json:7 k:8 v:9]")
		}
	}},
	{"raising object", `
class _Angry:
    def __repr__(self): raise ValueError('no repr today')
    def __getattr__(self, name): raise RuntimeError(name)
angry = _Angry(); ok = 5`, func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		want(t, "variables", fmt.Sprint(l.previews(t)), "map[angry:<_Angry object> ok:5]")
		value := l.value(t, inspect.ValueRequest{Name: "angry"})
		want(t, "type", value.Type, "_Angry")
		wantIn(t, "value", fmt.Sprint(value.Repr, value.Notes), "no repr today")
	}},
	{"defaultdict", "from collections import defaultdict; d = defaultdict(list)", func(t *testing.T, k *kerneltest.Kernel, l *inspection) {
		_, err := l.Value(patient(t), inspect.ValueRequest{Name: `d["new"]`})
		wantError(t, err, inspect.ErrNotFound, "new")
		want(t, "length", eval(k, "len(d)"), "0")
	}},
	{"endless repr", `
class _Spin:
    def __repr__(self):
        try:
            while True: pass
        except BaseException:
            while True: pass
spin = _Spin()`, func(t *testing.T, k *kerneltest.Kernel, l *inspection) {
		l.list(t)
		value, err := l.Value(brief(t), inspect.ValueRequest{Name: "spin"})
		want(t, "error", err, nil)
		want(t, "value", value.Repr, "<_Spin object>")
		wantIn(t, "notes", fmt.Sprint(value.Notes), "__repr__")
		kerneltest.Eventually(t, "the loop to be stopped", func() bool { return eval(k, threadsExpr) == "0" })
	}},
	{"repeated columns", `
import pandas as pd
df = pd.DataFrame([[1, 'x', 2.5]], columns=['k', 'k', 7]).rename_axis('k')`, func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		value := l.value(t, inspect.ValueRequest{Name: "df", Page: true})
		want(t, "columns", fmt.Sprint(value.Columns), "['k' 'k' 7]")
		want(t, "dtypes", len(value.Dtypes) == 3 && value.Dtypes[0] == "int64" && value.Dtypes[2] == "float64", true)
		want(t, "row", fmt.Sprint(value.Page.Rows), "[[0 1 'x' 2.5]]")
	}},
	{"kinds of nothing", `
import pandas as pd
s = pd.Series([float('nan'), float('inf'), float('-inf'), None, '\'"'])`, func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		var cells []string
		for _, row := range l.value(t, inspect.ValueRequest{Name: "s", Page: true}).Page.Rows {
			cells = append(cells, row[len(row)-1])
		}
		slices.Sort(cells)
		want(t, fmt.Sprint("distinct values in ", cells), len(slices.Compact(cells)), 5)
	}},
	{"surrogate and cycle", "s = 'a' + chr(0xd83d); loop = [1]; loop.append(loop)", func(t *testing.T, _ *kerneltest.Kernel, l *inspection) {
		want(t, "preview", l.previews(t)["s"], `'a\ud83d'`)
		want(t, "valid", utf8.ValidString(l.value(t, inspect.ValueRequest{Name: "s"}).Repr), true)
		want(t, "cycle", l.value(t, inspect.ValueRequest{Name: "loop"}).Repr, "[1, [...]]")
	}},
}

func TestAwkwardValues(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		for _, options := range []inspect.Options{idle, live} {
			l := attach(t, kernel, options)
			for _, c := range awkwardValues {
				t.Run(string(options.Mode)+"/"+c.name, func(t *testing.T) {
					kernel.MustRun("%reset -f")
					kernel.MustRun(c.code)
					c.check(t, kernel, l)
				})
			}
		}
	})
}

func TestCustomisedShell(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun(`
import ast as _ast
class _Doubler(_ast.NodeTransformer):
    def visit_Constant(self, node):
        return _ast.Constant(node.value * 2) if node.value.__class__ is int else node
_shell = get_ipython()
_shell.ast_transformers.append(_Doubler())
_shell.input_transformers_post.append(lambda lines: [x.replace('import', '#').replace('def', '#') for x in lines])
_shell.display_formatter.formatters['text/plain'].for_type(str, lambda *_: 1 / 0)
list = len = type = str = print = exec = eval = bytes = __import__ = 0; keep = [1, 2]`)
		for _, options := range []inspect.Options{idle, live} {
			l := attach(t, kernel, options)
			want(t, "total", l.list(t).Total, 9)
			want(t, "length", *l.value(t, inspect.ValueRequest{Name: "keep"}).Length, 2)
		}
		want(t, "hooked", kernel.MustRun("'hook' in _shell._kerneltap").Value, "True")
	})
}

func TestMsgpackKernel(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{Packer: "msgpack"})
		kernel.MustRun("s = 'é' + chr(0xd83d)")
		for _, options := range []inspect.Options{idle, live, {}} {
			l := attach(t, kernel, options)
			l.subscribe(t, kernel)
			want(t, "preview", l.previews(t)["s"], `'é\ud83d'`)
		}
	})
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		cell := kernel.Hold("squares = [n * n for n in range(24)]", "")
		inspections := []*inspection{attach(t, kernel, live), attach(t, kernel, inspect.Options{})}
		got, wanted := make([]string, 24), make([]string, 24)
		var calls sync.WaitGroup
		for n := range got {
			wanted[n] = fmt.Sprint(n*n, nil)
			calls.Go(func() {
				value, err := inspections[n%2].Value(patient(t), inspect.ValueRequest{Name: fmt.Sprintf("squares[%d]", n)})
				got[n] = fmt.Sprintf("%s %v", value.Repr, err)
			})
		}
		calls.Wait()
		if diff := cmp.Diff(wanted, got); diff != "" {
			t.Error(diff)
		}
		cell.Release()
		want(t, "cell", cell.Wait().Status, "ok")
	})
}
