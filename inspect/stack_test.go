package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func places(stack inspect.Stack) string {
	var lines []string
	for _, f := range stack.Frames {
		lines = append(lines, fmt.Sprintf("%d %s %s:%d", f.Number, f.Function, f.File, f.Line))
	}
	return strings.Join(lines, ", ")
}

func TestStack(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		l := attach(t, kernel, live)
		want(t, "frames of a new kernel", places(l.stack(t, nil)), "")
		_, err := l.Stack(patient(t), inspect.StackRequest{Frame: new(0)})
		wantError(t, err, inspect.ErrNotFound, "no frames")

		t.Run("running", func(t *testing.T) {
			kernel.MustRun("def inner(rate):\n    loss = [rate]\n    input()\ndef outer():\n    epoch = 3\n    inner(0.5)")
			cell := kernel.Start("scale = 2\nouter()")
			cell.WaitInputRequest()
			stack := l.stack(t, nil)
			want(t, "frames", places(stack), "0 <module> In[2]:2, 1 outer In[1]:6, 2 inner In[1]:3")
			want(t, "source", stack.Frames[1].Source, "inner(0.5)")
			want(t, "locals", fmt.Sprint(previewsOf(stack.Frames[2].Locals)), "map[loss:[0.5] rate:0.5]")
			want(t, "local", l.value(t, inspect.ValueRequest{Name: "epoch", Frame: new(1)}).Repr, "3")
			want(t, "global", l.value(t, inspect.ValueRequest{Name: "scale", Frame: new(1)}).Repr, "2")
			_, err := l.Value(patient(t), inspect.ValueRequest{Name: "epoch", Frame: new(3)})
			wantError(t, err, inspect.ErrNotFound, "frames 0 to 2")
			cell.Input("")
			cell.Wait()
		})

		t.Run("last error", func(t *testing.T) {
			kernel.Run("import json\ndef parse(text):\n    return json.loads(text)\nparse('{')")
			stack := l.stack(t, nil)
			wantIn(t, "error", stack.Error, "JSONDecodeError: Expecting property name")
			wantIn(t, "frames", places(stack), "0 <module> In[3]:4, 1 parse In[3]:3, 2 loads ")
			want(t, "locals", fmt.Sprint(previewsOf(stack.Frames[1].Locals)), "map[text:'{']")
			want(t, "a library's locals", len(stack.Frames[2].Locals), 0)
			want(t, "its locals on request", previewsOf(l.stack(t, new(2)).Frames[2].Locals)["s"], "'{'")
		})

		t.Run("await", func(t *testing.T) {
			cell := kernel.Start("import asyncio\nasync def fetch(url):\n    while print('waiting', flush=True) is None: await asyncio.sleep(0.5)\nawait fetch('a')")
			cell.WaitOutput("waiting")
			kerneltest.Eventually(t, "the cell to be suspended", func() bool { return strings.Contains(places(l.stack(t, nil)), "2 sleep") })
			stack := l.stack(t, nil)
			wantIn(t, "frames", places(stack), "0 <module> In[4]:4, 1 fetch In[4]:3, 2 sleep ")
			want(t, "url", previewsOf(stack.Frames[1].Locals)["url"], "'a'")
			want(t, "error", stack.Error, "")
			kernel.Interrupt()
			cell.Wait()
		})

		t.Run("cell magic", func(t *testing.T) {
			cell := kernel.Start("%%time\nouter()")
			cell.WaitInputRequest()
			want(t, "frames", places(l.stack(t, nil)), "0 <module> In[5]:1, 1 <module> <timed eval>:1, 2 outer In[1]:6, 3 inner In[1]:3")
			cell.Input("")
			cell.Wait()
		})

		t.Run("deep recursion", func(t *testing.T) {
			cell := kernel.Start("def down(n):\n    return down(n + 1) if n < 500 else input()\ndown(1)")
			cell.WaitInputRequest()
			stack := l.stack(t, new(250))
			want(t, "frames shown", len(stack.Frames), 25)
			want(t, "frames omitted", stack.OmittedFrames, 476)
			want(t, "n in frame 250", previewsOf(stack.Frames[8].Locals)["n"], "250")
			cell.Input("")
			cell.Wait()
		})

		t.Run("locals are not kept alive", func(t *testing.T) {
			cell := kernel.Start(`
class Big:
    def __del__(self): print('freed')
def train():
    batch = Big(); step = 1
    input()
    del batch
    print('after', step)
train()`)
			cell.WaitInputRequest()
			want(t, "batch", previewsOf(l.stack(t, nil).Frames[1].Locals)["batch"], "<Big object>")
			l.value(t, inspect.ValueRequest{Name: "batch", Frame: new(1)})
			cell.Input("")
			want(t, "output", cell.Wait().Stdout, "freed\nafter 1\n")
		})

		t.Run("an edit at the debugger's prompt", func(t *testing.T) {
			cell := kernel.Start("def tune():\n    lr = 0.1\n    __import__('pdb').set_trace()\n    pass\n    return lr\ntune()")
			cell.Input("lr = 0.001")
			cell.WaitInputRequest()
			want(t, "lr", previewsOf(l.stack(t, new(1)).Frames[1].Locals)["lr"], "0.001")
			want(t, "lr by name", l.value(t, inspect.ValueRequest{Name: "lr"}).Repr, "0.001")
			cell.Input("continue")
			want(t, "result", cell.Wait().Value, "0.001")
		})

		t.Run("a cell that has since succeeded", func(t *testing.T) {
			const code = "def half(n): return n / divisor\nhalf(1)"
			failed := kernel.Run(code).Count
			kernel.MustRun("divisor = 2")
			stack := l.stack(t, nil)
			want(t, "counts", fmt.Sprint(stack.ErrorCount, stack.SucceededCount, stack.CellsSince), fmt.Sprint(failed, 0, 1))
			kernel.MustRun(code)
			stack = l.stack(t, nil)
			want(t, "frames", places(stack), fmt.Sprintf("0 <module> In[%d]:2, 1 half In[%[1]d]:1", failed))
			want(t, "counts", fmt.Sprint(stack.ErrorCount, stack.SucceededCount, stack.CellsSince), fmt.Sprint(failed, failed+2, 2))
			kernel.Run("del divisor")
			kernel.Run(code)
			stack = l.stack(t, nil)
			want(t, "counts once it fails again", fmt.Sprint(stack.ErrorCount, stack.SucceededCount), fmt.Sprint(failed+4, 0))
			failed = kernel.Run("1 +").Count
			want(t, "the cell of a syntax error", l.stack(t, nil).ErrorCount, failed)
		})

		t.Run("the user's module and a cause", func(t *testing.T) {
			kernel.MustRun("%%writefile prices.py\ndef rate(table, scale):\n    return table['eur']")
			kernel.Run(`
import prices
def convert(amount):
    try: prices.rate({'usd': 1}, 10)
    except KeyError as e: raise RuntimeError('no rate') from e
convert(5)`)
			stack := l.stack(t, nil)
			if len(stack.Causes) != 1 || len(stack.Causes[0].Frames) != 2 {
				t.Fatalf("causes = %+v", stack.Causes)
			}
			cause := stack.Causes[0]
			want(t, "cause", cause.Relation+" "+cause.Error, "cause KeyError: 'eur'")
			want(t, "its locals", previewsOf(cause.Frames[1].Locals)["table"], "{'usd': 1}")
			want(t, "locals that were listed already", len(cause.Frames[0].Locals), 0)
			want(t, "by frame", l.value(t, inspect.ValueRequest{Name: "scale", Frame: &cause.Frames[1].Number}).Repr, "10")
			local := l.value(t, inspect.ValueRequest{Name: "table['usd']"})
			wantIn(t, "by name", local.Repr+fmt.Sprint(local.Notes), "1[table is no global, but a local in frame 3 (rate)")
			global := l.value(t, inspect.ValueRequest{Name: "scale"})
			wantIn(t, "a global of that name", global.Repr+fmt.Sprint(global.Notes), "2[This is the global. There is another scale in frame 3")

			kernel.Run("prices.rate({}, 3)")
			want(t, "the module's locals", previewsOf(l.stack(t, nil).Frames[1].Locals)["scale"], "3")
			kernel.Run("try: 1 / 0\nexcept Exception: raise ValueError from None")
			want(t, "suppressed causes", len(l.stack(t, nil).Causes), 0)
		})

		t.Run("a group", func(t *testing.T) {
			kernel.Run(`
if __import__('sys').version_info < (3, 11): from exceptiongroup import ExceptionGroup
def attempt(n):
    try:
        try: {}[n]
        except KeyError: n / 0
    except Exception as e: return e
raise ExceptionGroup('all', [attempt(n) for n in range(4)])`)
			stack := l.stack(t, nil)
			var found []string
			for _, c := range stack.Causes {
				found = append(found, fmt.Sprint(c.Number, " ", c.Relation, " of ", c.Of, " ", previewsOf(c.Frames[0].Locals)["n"]))
			}
			want(t, "causes", strings.Join(found, ", "), "1 member of 0 0, 2 member of 0 1, 3 member of 0 2, 4 member of 0 3, 5 context of 1 , 8 context of 4 ")
			want(t, "omitted", stack.OmittedCauses, 2)
		})

		for name, code := range map[string]string{
			"a hook that takes *args": "import sys; sys.setprofile(lambda *args: sys.setprofile(None) or input()); len('')",
			"a loop over locals()":    "for key in locals(): input()",
			"a shared dict of locals": "held = __import__('sys')._getframe().f_locals; input(); assert held['a'] == 1",
			"a profile function":      "import sys; sys.setprofile(lambda frame, event, arg: sys.setprofile(None) or input()); len('')",
		} {
			t.Run(name, func(t *testing.T) {
				cell := kernel.Start("def f(a):\n    " + code + "\n    return a\nf(1)")
				cell.WaitInputRequest()
				want(t, "a", previewsOf(l.stack(t, new(1)).Frames[1].Locals)["a"], "1")
				cell.Input("")
				result := cell.Wait()
				want(t, "result", result.Value+result.ErrorValue, "1")
			})
		}
	}
	kerneltest.EachEnv(t, check)
	t.Run("newest", func(t *testing.T) {
		t.Parallel()
		check(t, kerneltest.Newest(t))
	})
}
