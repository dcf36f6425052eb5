package flow

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

var statements = []string{
	"A = 1", "A = B", "A += B", "A = B()", "A()", "A.m()", "A.append(B)", "del A", "if B: del A", "if B: A = 1", "import A",
	"def A(): return B()", "def A():\n  global B\n  B = A", "def A():\n  global B\n  del B", "@B\ndef A(): B.append(1)",
	"class A(B):\n  def m(self): return A().m(), B()", "try: A\nexcept E as B: B[0] = 1", "%reset -f", "from m import *",
}

func TestAnyCellsGiveConsistentSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string { return string(rune('a' + random.IntN(3))) }
	for range 2000 {
		var sources []string
		var cells []scope.Cell
		for range 8 {
			source := ""
			for range 1 + random.IntN(3) {
				source += strings.ReplaceAll(strings.ReplaceAll(statements[random.IntN(len(statements))], "A", name()), "B", name()) + "\n"
			}
			sources, cells = append(sources, source), append(cells, scope.Read(source, python.IPython))
		}
		for i, step := range Trace(cells, func(string) bool { return false }) {
			for _, read := range step.Reads {
				makers := read.Source.Makers()
				foreign := func(w *Write) bool { return w.Name != read.Name || w.Cell >= i || w.Kind == scope.Delete }
				if read.Missing && len(makers) > 0 || slices.ContainsFunc(makers, foreign) {
					t.Fatalf("cell %d of %q reads %+v", i, sources, read)
				}
			}
			if slices.ContainsFunc(step.Writes, func(w *Write) bool { return w.Kind == scope.Change && w.Definition == nil }) {
				t.Fatalf("cell %d of %q changes what is not defined", i, sources)
			}
		}
	}
}
