package scope

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

var (
	mutants      = flag.Int("mutants", 1000, "how many cells to change by one token")
	mutationSeed = flag.Uint64("seed", 1, "the seed of those changes")
)

// judges are the Pythons to ask. Code is broken if all of them refuse it.
func judges(t *testing.T) []string {
	t.Helper()
	if *interpreter != "" {
		return strings.Split(*interpreter, ",")
	}
	return []string{kerneltest.Current(t).Python}
}

func askJudge[T any](t *testing.T, program string, sources []string, arguments ...string) (answer []T) {
	t.Helper()
	input, err := json.Marshal(sources)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, append([]string{"testdata/syntax.py"}, arguments...)...)
	command.Stdin, command.Stderr, command.Env = bytes.NewReader(input), os.Stderr, append(os.Environ(), "IPYTHONDIR="+t.TempDir())
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &answer)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// compareWithCompile wants no false finding, and 95% of the broken cells found. It returns the valid ones.
func compareWithCompile(t *testing.T, sources []string) (valid []string) {
	t.Helper()
	lines := make([][]int, len(sources))
	for _, program := range judges(t) {
		for i, line := range askJudge[int](t, program, sources, "cells") {
			lines[i] = append(lines[i], line)
		}
	}
	var broken, found, placed int
	for i, source := range sources {
		fault := Read(source, python.IPython).Syntax
		switch {
		case slices.Contains(lines[i], 0):
			if valid = append(valid, source); fault != nil {
				t.Errorf("false finding: %s in %s", fault.Reason, lineOf(source, fault.Line))
			}
			continue
		case fault == nil:
			t.Logf("missed %s", lineOf(source, lines[i][len(lines[i])-1]))
		case slices.Contains(lines[i], fault.Line):
			placed++
			fallthrough
		default:
			found++
		}
		broken++
	}
	t.Logf("%d valid; of %d broken, %d found, %d at Python's line", len(valid), broken, found, placed)
	if found*100 < broken*95 || placed*100 < found*90 {
		t.Error("too few were found or placed")
	}
	return valid
}

func lineOf(source string, line int) string {
	lines := strings.Split(source, "\n")
	return strings.Join(lines[max(min(line, len(lines))-2, 0):min(line, len(lines))], "⏎")
}

var strayTokens = strings.Fields(`( ) [ ] { } : , . ; = == += := -> * ** - % @ ! ? $ ' " \ # x 1 0x 1_ 'a' b'a' f'{ None ... and as assert
	async await break class def del elif else except finally for from global if import in is lambda nonlocal not pass print raise
	return try while with yield match case type`)

// mutate deletes, doubles, replaces or inserts one token, or changes one indentation.
func mutate(random *rand.Rand, source string) string {
	var scanner python.Scanner
	var tokens []python.Token
	scanner.Reset(source, python.IPython)
	for line := scanner.Next(); len(line) > 0; line = scanner.Next() {
		tokens = append(tokens, line...)
	}
	tokens = slices.DeleteFunc(tokens, func(t python.Token) bool { return t.Text == "" || t.Kind == python.Comment })
	if len(tokens) == 0 {
		return source
	}
	token, stray := tokens[random.IntN(len(tokens))], strayTokens[random.IntN(len(strayTokens))]
	if random.IntN(2) == 0 {
		stray = tokens[random.IntN(len(tokens))].Text
	}
	before, after := source[:token.Offset], source[token.End():]
	switch start := strings.LastIndexByte(before, '\n') + 1; random.IntN(6) {
	case 0:
		return before + after
	case 1:
		return before + token.Text + " " + token.Text + after
	case 2:
		return before + stray + after
	case 3:
		return before + stray + " " + token.Text + after
	case 4:
		return before + token.Text + "\n" + after
	default:
		return source[:start] + []string{"", "  ", "\t"}[random.IntN(3)] + strings.TrimPrefix(source[start:], " ")
	}
}

func compareMutants(t *testing.T, valid []string) {
	t.Helper()
	random := rand.New(rand.NewPCG(*mutationSeed, 18))
	changed := make([]string, *mutants)
	for i := range changed {
		changed[i] = mutate(random, valid[random.IntN(len(valid))])
	}
	if left := len(compareWithCompile(t, changed)); left > len(changed)/2 {
		t.Errorf("%d changed cells are still valid", left)
	}
}

func TestSyntaxAgreesWithPythonOnGeneratedPrograms(t *testing.T) {
	t.Parallel()
	sources := slices.DeleteFunc(programs(400), func(source string) bool {
		// Most of what Python refuses in these is about scopes, which real code seldom gets wrong.
		return strings.Contains(source, ":=") || strings.Contains(source, "global") || strings.Contains(source, "nonlocal")
	})
	compareMutants(t, sources)
}

func TestValidCellsRunUnderSomePython(t *testing.T) {
	t.Parallel()
	oldest, newest := kerneltest.Legacy(t).Python, kerneltest.Newest(t).Python
	lines := askJudge[int](t, oldest, validCells, "cells")
	for i, line := range askJudge[int](t, newest, validCells, "cells") {
		if line > 0 && lines[i] > 0 {
			t.Errorf("both refuse %q", validCells[i])
		}
	}
}

func TestSyntaxAgreesWithPythonOnItsLibrary(t *testing.T) {
	t.Parallel()
	for _, program := range judges(t) {
		sources := askJudge[string](t, program, nil, "stdlib", *stride)
		for _, source := range sources {
			if fault := Read(source, python.IPython).Syntax; fault != nil {
				t.Errorf("false finding: %s in %s", fault.Reason, lineOf(source, fault.Line))
			}
		}
		if t.Logf("%d modules", len(sources)); len(sources) < 5 {
			t.Error("too few were compared")
		}
	}
}

func TestSyntaxAgreesWithPythonOnTheCorpus(t *testing.T) {
	var sources []string
	for _, cell := range corpusCells(t) {
		sources = append(sources, cell[1])
	}
	compareMutants(t, compareWithCompile(t, sources))
}
