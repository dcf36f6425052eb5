package scope

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// In these forms N is a name, E an expression, S a statement and B a block.
var (
	expressionForms = []string{
		"N", "N.k", "N(E, k=E)", "(E + E)", "(E if E else E)", "(E or E)", "N[E:E]", "(lambda N, k=E: E)", "[E for N in E if E]",
		"{E: E for N in E for N, N in E}", "sum(E for N in E)", "(N := E)", "[*N, E]", "f'{N!r:{N}}'",
	}
	statementForms = []string{
		"N = E", "N, *N = N = E", "N += E", "N: E = E", "N: E", "N[E] = E", "N.append(E)", "del N", "import N", "from m import N as N", "E",
		"N.k = lambda: E", "N = lambda N: E", "if E:Belse:B", "for N in E:B", "while E:B", "with E as N:B", "try:Bexcept E as N:B", "class N(E):B", "@N\ndef N(N, k=E):B",
		"def N():\n global N\n S", "def N(N):\n def k():\n  nonlocal N\n  S", "match E:\n case [N, N.k] if E:\n  S",
	}
)

func expand(random *rand.Rand, form string, depth int) string {
	choose := func(forms []string, simple int) string {
		if depth <= 0 {
			forms = forms[:simple]
		}
		return expand(random, forms[random.IntN(len(forms))], depth-1-random.IntN(2))
	}
	var code strings.Builder
	margin := "\n"
	for i, c := range form {
		switch c {
		case 'N':
			code.WriteString([]string{"a", "b", "c", "d", "e", "g", "h", "match", "type", "__p"}[random.IntN(10)])
		case 'E':
			code.WriteString(choose(expressionForms, 2))
		case 'S':
			margin = form[strings.LastIndexByte(form[:i], '\n'):i]
			code.WriteString(strings.ReplaceAll(choose(statementForms, 11), "\n", margin))
		case 'B':
			code.WriteString(strings.ReplaceAll(margin+choose(statementForms, 11)+margin+choose(statementForms, 11), "\n", "\n ") + "\n")
		default:
			code.WriteRune(c)
		}
	}
	return code.String()
}

func programs(count int) []string {
	random := rand.New(rand.NewPCG(6, 1))
	sources := make([]string, count)
	for i := range sources {
		sources[i] = expand(random, "\nS", 4)
	}
	return sources
}

func TestGeneratedProgramsAgreeWithPython(t *testing.T) {
	var cells [][2]string
	for i, source := range programs(300) {
		cells = append(cells, [2]string{fmt.Sprint(i), source})
	}
	input, err := json.Marshal(cells)
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, v := range askPython(t, input, "cells") {
		if v.Malformed {
			continue
		}
		compared++
		if found := v.differences(); found != nil {
			t.Errorf("%q in %s", found, v.Source)
		}
	}
	if compared < len(cells)/2 {
		t.Errorf("Python accepts only %d programs", compared)
	}
}

func TestEffectsCompose(t *testing.T) {
	sources := programs(1000)
	for i, a := range sources[1:] {
		b := sources[i]
		first, second := Read(a, python.IPython), Read(b, python.IPython)
		if first.Malformed || second.Malformed {
			continue
		}
		if got, want := spell(Read(a+b, python.IPython).Effects), spell(append(first.Effects, second.Effects...)); got != want {
			t.Fatalf("%s%s\ngives %s\n want %s", a, b, got, want)
		}
		if got, want := spell(Read("%%time"+a, python.IPython).Effects), spell(first.Effects); got != want {
			t.Fatalf("under a timer%s\ngives %s\n want %s", a, got, want)
		}
		for _, e := range Read("if k:"+strings.ReplaceAll(a, "\n", "\n "), python.IPython).Effects[1:] {
			if !e.Is(Conditional) {
				t.Fatalf("in a branch%s\ngives %+v", a, e)
			}
		}
	}
}

// checkInvariants holds for any text at all.
func checkInvariants(t *testing.T, source string) {
	t.Helper()
	lines := int32(strings.Count(source, "\n") + 1)
	var walk func([]Effect)
	walk = func(effects []Effect) {
		for _, e := range effects {
			if e.Name == "" || e.Kind > Reset || e.Line < 1 || e.Line > lines || e.Is(Alias) && len(e.From) != 1 ||
				e.Is(Guarded) && e.Kind != Use || e.Body != nil && e.Kind != Define {
				t.Fatalf("%q gives %+v", source, e)
			}
			if e.Body != nil {
				walk(e.Body.Effects)
			}
		}
	}
	for _, dialect := range []python.Dialect{python.IPython, python.Databricks} {
		cell := Read(source, dialect)
		walk(cell.Effects)
		if fault := cell.Syntax; fault != nil && (fault.Reason == "" || fault.Line < 1 || fault.Line > int(lines)) {
			t.Fatalf("%q gives %+v", source, fault)
		}
		withCalls := slices.DeleteFunc(ReadWithCalls(source, dialect).Effects, func(e Effect) bool { return e.Kind == Invoke })
		if !slices.EqualFunc(cell.Effects, withCalls, func(a, b Effect) bool { return a.Name == b.Name && a.Kind == b.Kind }) {
			t.Fatalf("listing the calls of %q changes its effects", source)
		}
		if shared, _ := ReadWithFacts(source, dialect, new(Memory)); !reflect.DeepEqual(cell, shared) {
			t.Fatalf("%q gives %+v alone and %+v with its facts", source, cell, shared)
		}
	}
}

var fragments = []string{
	"(", ")", "[", "]", "{", "}", ":", "=", ",", ".", "*", "\n", "\n ", "'", "f'{", " for ", " in ", "lambda ", "yield ", "async ", ";", "@",
	"%time ", "%timeit ", "%%timeit\n", "%%capture c\n", "%%sql r <<\n", "%%R -o ", "%store ", "= !", "$", "?", "globals()", "sys.modules", ".__dict__", "\\\n",
}

func TestDamagedPrograms(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	for _, source := range programs(3000) {
		for range 3 {
			from := random.IntN(len(source) + 1)
			to := min(from+random.IntN(4), len(source))
			source = source[:from] + fragments[random.IntN(len(fragments))] + source[to:]
			checkInvariants(t, source)
		}
	}
}

func TestRepetitionIsBounded(t *testing.T) {
	for _, fragment := range append(fragments, "a if b else ", "-", "not ", "a = ", "(yield ", "[a for a in ", "if a: b\nel", "a.b().") {
		checkInvariants(t, strings.Repeat(fragment, 2000)+"a")
	}
}

func FuzzRead(f *testing.F) {
	for _, source := range append(programs(30), fragments...) {
		f.Add(source)
	}
	f.Fuzz(checkInvariants)
}

func benchmark(b *testing.B, sources []string) {
	b.Helper()
	size := 0
	for _, source := range sources {
		size += len(source)
	}
	for name, read := range map[string]func(string){
		"facts":  func(source string) { python.Read(source) },
		"scopes": func(source string) { Read(source, python.IPython) },
		"both":   func(source string) { ReadWithFacts(source, python.IPython, new(Memory)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, source := range sources {
					read(source)
				}
			}
		})
	}
}

func BenchmarkGenerated(b *testing.B) { benchmark(b, programs(1000)) }

func BenchmarkCorpus(b *testing.B) {
	var sources []string
	for _, cell := range corpusCells(b) {
		sources = append(sources, cell[1])
	}
	benchmark(b, sources)
}
