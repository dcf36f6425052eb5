package scope

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

var (
	interpreter = flag.String("python", "", "the Pythons to compare with, between commas, if not the test environment's")
	stride      = flag.String("stride", "150", "compare one in this many modules of the standard library")
)

// verdict is what Python says of a piece of code.
type verdict struct {
	Name, Source          string
	Malformed             bool
	Uses, Binds, Optional []string
	MagicWords            []string // the text of magics and shell lines, of which Python knows nothing
}

func askPython(t *testing.T, input []byte, arguments ...string) (verdicts []verdict) {
	t.Helper()
	program := judges(t)[0]
	command := exec.CommandContext(t.Context(), program, append([]string{"testdata/symbols.py"}, arguments...)...)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(output) {
		var v verdict
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func gather(effects []Effect, uses, binds map[string]bool) {
	for _, e := range effects {
		switch e.Kind {
		case Use:
			uses[e.Name] = true
		case Define, Delete:
			binds[e.Name] = true
		}
		if e.Body != nil {
			gather(e.Body.Effects, uses, binds)
		}
	}
}

// differences lists where Read departs from a verdict on well-formed code.
func (v verdict) differences() (found []string) {
	cell := Read(v.Source, python.IPython)
	if cell.Malformed {
		return []string{fmt.Sprint("malformed at line ", cell.Effects[0].Line)}
	}
	uses, binds := map[string]bool{}, map[string]bool{}
	gather(cell.Effects, uses, binds)
	compare := func(what string, got map[string]bool, want, optional []string) {
		for _, name := range want {
			if !got[name] {
				found = append(found, "misses "+what+name)
			}
			delete(got, name)
		}
		for name := range got {
			if !slices.Contains(optional, name) && !slices.Contains(v.MagicWords, name) {
				found = append(found, "invents "+what+name)
			}
		}
	}
	compare("use of ", uses, v.Uses, v.Optional)
	compare("binding of ", binds, v.Binds, nil)
	return found
}

func TestNamesAgreeWithPythonOnItsLibrary(t *testing.T) {
	verdicts := askPython(t, nil, "stdlib", *stride)
	for _, v := range verdicts {
		if found := v.differences(); found != nil {
			t.Errorf("%s: %q", v.Name, found)
		}
	}
	if t.Logf("%d top-level statements", len(verdicts)); len(verdicts) < 50 {
		t.Error("too few were compared")
	}
}

// corpusCells returns the name and source of each Python cell under KERNELTAP_CORPUS.
func corpusCells(tb testing.TB) (cells [][2]string) {
	tb.Helper()
	folder := os.Getenv("KERNELTAP_CORPUS")
	if folder == "" {
		tb.Skip("KERNELTAP_CORPUS does not name a folder of notebooks")
	}
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".ipynb" {
			return err
		}
		data, err := os.ReadFile(path)
		if doc, refusal := ipynb.Read(data); refusal == nil {
			doc.GuessLanguage()
			for _, cell := range doc.Cells {
				if cell.Type == ipynb.Code && cell.Language == "python" && strings.TrimSpace(cell.Source) != "" {
					cells = append(cells, [2]string{fmt.Sprint(path, " cell ", cell.Number), cell.Source})
				}
			}
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return cells
}

func TestNamesAgreeWithPythonOnTheCorpus(t *testing.T) {
	input, err := json.Marshal(corpusCells(t))
	if err != nil {
		t.Fatal(err)
	}
	var parsed, agreed, refused, flagged int
	for _, v := range askPython(t, input, "cells") {
		if v.Malformed {
			refused++
			if Read(v.Source, python.IPython).Malformed {
				flagged++
			} else {
				t.Logf("%s: only Python refuses %.80q", v.Name, v.Source)
			}
			continue
		}
		parsed++
		if found := v.differences(); found != nil {
			t.Logf("%s: %q in %.80q", v.Name, found, v.Source)
		} else {
			agreed++
		}
	}
	t.Logf("%d of the %d cells that Python parses agree; %d of the %d others are flagged", agreed, parsed, flagged, refused)
	if parsed == 0 || agreed*1000 < parsed*999 {
		t.Error("fewer than 99.9% agree")
	}
}
