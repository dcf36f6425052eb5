// Package tokenstest holds the checks that the readers of R and Julia share.
package tokenstest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// Reader reads a cell.
type Reader func(source string) facts.Cell

func describe(cell facts.Cell) string {
	var parts []string
	for _, imported := range cell.Imports {
		part := "import " + imported.Module
		if imported.Optional {
			part += "?"
		}
		for _, binding := range imported.Binds {
			part += " " + binding.Name + "=" + binding.Path
		}
		parts = append(parts, part)
	}
	for _, call := range cell.Calls {
		var arguments []string
		for _, argument := range call.Arguments {
			arguments = append(arguments, strings.TrimPrefix(argument.Keyword+"="+argument.Text, "="))
		}
		parts = append(parts, fmt.Sprintf("%d %s(%s)", call.Line, call.Name, strings.Join(arguments, "|")))
	}
	for _, literal := range cell.Strings {
		mark := ""
		if literal.Follows {
			mark = "+"
		}
		parts = append(parts, mark+"<"+literal.Text+">")
	}
	for _, assignment := range cell.Assignments {
		parts = append(parts, assignment.Name+":="+assignment.Value.Text)
	}
	for _, command := range cell.Commands {
		parts = append(parts, "$ "+strings.Join(command.Words, "|"))
	}
	if cell.Unparsed {
		parts = append(parts, "unparsed")
	}
	return strings.Join(parts, "; ")
}

// Cases checks each source against a short description of its facts.
func Cases(t *testing.T, read Reader, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got := describe(read(source)); got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

// Hidden mixes statements that only seem to call hidden() with calls of seen(), and checks that just the latter are found, on their lines.
func Hidden(t *testing.T, read Reader, statements ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var source string
		var want []string
		for range 8 {
			source += statements[random.IntN(len(statements))] + "\n"
			want = append(want, fmt.Sprint("seen", strings.Count(source, "\n")+1))
			source += "seen()\n"
		}
		cell := read(source)
		var got []string
		for _, call := range cell.Calls {
			got = append(got, fmt.Sprint(call.Name, call.Line))
		}
		if cell.Unparsed || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q gives %s", source, describe(cell))
		}
	}
}

// Fuzz checks that any source gives facts whose lines and indexes are in range.
func Fuzz(f *testing.F, read Reader, shapes []string) {
	for _, shape := range shapes {
		f.Add(strings.Repeat(shape, 3))
	}
	f.Fuzz(func(t *testing.T, source string) {
		cell, lines := read(source), strings.Count(source, "\n")+1
		for _, call := range cell.Calls {
			if call.Line < 1 || call.Line > lines {
				t.Fatalf("%q gives %+v", source, call)
			}
		}
		for _, literal := range cell.Strings {
			if literal.Line < 1 || literal.Line > lines || literal.Call > len(cell.Calls) {
				t.Fatalf("%q gives %+v", source, literal)
			}
		}
	})
}

// Benchmark repeats each shape to two sizes. Time is linear if the MB/s is about the same at both.
func Benchmark(b *testing.B, read Reader, shapes []string) {
	for i, shape := range shapes {
		for _, size := range []int{1 << 16, 1 << 20} {
			source := strings.Repeat(shape, size/len(shape))
			b.Run(fmt.Sprintf("shape%d/%d", i, size), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					read(source)
				}
			})
		}
	}
}
