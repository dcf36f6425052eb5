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
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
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

		for name, code := range map[string]string{
			"a loop over locals()":    "for key in locals(): input()",
			"a shared dict of locals": "held = __import__('sys')._getframe().f_locals; input(); assert held['a'] == 1",
			"a profile function":      "import sys; sys.setprofile(lambda frame, event, arg: sys.setprofile(None) or input()); len('')",
		} {
			t.Run(name, func(t *testing.T) {
				cell := kernel.Start("def f(a):\n    " + code + "\n    return a\nf(1)")
				cell.WaitInputRequest()
				want(t, "function", l.stack(t, new(1)).Frames[1].Function, "f")
				cell.Input("")
				result := cell.Wait()
				want(t, "result", result.Value+result.ErrorValue, "1")
			})
		}
	})
}
