package inspect_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func FuzzPythonPath(f *testing.F) {
	kernel := kerneltest.NewSandbox(f).StartKernel(f, kerneltest.Current(f), kerneltest.KernelOptions{})
	kernel.MustRun(`import numpy, pandas
calls = []
class Trap:
    a = property(lambda self: calls.append(1))
    __call__ = __getitem__ = __getattr__ = lambda self, *_: calls.append(1)
f = Trap()
x = {"a": [1, "text", b"b", f], (1, None): range(9), 1: numpy.eye(3), "d": pandas.DataFrame({"a": [1, 2]})}`)
	fuzzPaths(f, attach(f, kernel, inspect.Options{}), "calls", strings.Fields(
		`x f .a .T .iloc .loc .__class__ .__dict__ ['a'] ["d"] [1] [-1] [1,None] [::2] [1:] [:,0] [0,0,0] [()] [True] [1.5] [1e999]
		[99999999999999999999] [:99999999999999999999] [b'a'] ['\ud83d'] ['\U99999999'] [f()] () [ ] ( ) , : ' \ é`))
}

func FuzzRPath(f *testing.F) {
	kerneltest.RequireFull(f)
	sb := kerneltest.NewSandbox(f)
	kernel := sb.StartKernel(f, kerneltest.Current(f), kerneltest.KernelOptions{Spec: sb.InstallSpec(f, kerneltest.R)})
	kernel.MustRun(`calls <- 0; f <- function(...) calls <<- calls + 1; "[[.trap" <- "$.trap" <- "[.trap" <- f
		e <- new.env(); makeActiveBinding("a", f, e); delayedAssign("b", f(), assign.env = e)
		x <- list(a = structure(list(a = 1:3, NULL), class = "trap"), b = e, d = data.frame(a = factor(1:2), b = Sys.Date()),
			s = setClass("Box", representation(a = "matrix"))(a = diag(2)))`)
	fuzzPaths(f, attach(f, kernel, inR), "calls", strings.Fields(
		`x f $a $b $d $s @a [1] [[1]] [[2]] [[4L]] [["a"]] [""] $"" [[1e300]] [[3e9]] [NA] [NA_character_] [NULL] [1i] [[]] [,] [a=1]
		$"\xff" ["\u00e9"] $... $..1 ... [f()] $(a) () |>f() [ ] ( ) " \ # é `+"` `$`(x, `[[`( ,1)"))
}

// fuzzPaths asks for any text, and for paths made of pieces, since no coverage comes back from a
// kernel to guide the fuzzer. Each is answered or refused in words, and leaves the variable counter as it was.
func fuzzPaths(f *testing.F, l *inspection, counter string, pieces []string) {
	f.Add("x", []byte{2, 3})
	f.Add("f", []byte{8, 11, 13})
	f.Add("x\x00\xff", []byte{})
	untouched, err := l.Value(patient(f), inspect.ValueRequest{Name: counter})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, choices []byte) {
		var steps string
		for _, choice := range choices[:min(len(choices), 5)] {
			steps += pieces[int(choice)%len(pieces)]
		}
		for _, path := range []string{"x" + steps, text + steps} {
			_, err := l.Value(patient(t), inspect.ValueRequest{Name: path})
			refused := errors.Is(err, inspect.ErrInvalid) || errors.Is(err, inspect.ErrNotFound) || errors.Is(err, inspect.ErrUnsupported)
			if err != nil && (!refused || strings.HasPrefix(err.Error(), "The probe ")) {
				t.Fatalf("%q: %v", path, err)
			}
		}
		want(t, "the calls of the user's code", l.value(t, inspect.ValueRequest{Name: counter}).Repr, untouched.Repr)
	})
}
