package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

func run(t testing.TB, folder string) []report.Audited {
	opener, err := nbfile.Anywhere(settings.Settings{Workspace: folder, Notebook: settings.Notebook{MaxBytes: 100 << 20}})
	if err != nil {
		t.Fatal(err)
	}
	results, err := Run(t.Context(), opener, Find(t.Context(), []string{folder}).Notebooks, report.Details{Sources: true}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// Workers reuse their buffer, so a result that pointed into it would show a later file's text.
func TestEachResultKeepsItsOwnText(t *testing.T) {
	folder := t.TempDir()
	const count = 40
	for i := range count {
		padding := ""
		if i%20 == 0 {
			padding = strings.Repeat(" ", bufferBytes)
		}
		content := fmt.Sprintf(`{"nbformat": 4, "metadata": {"kernelspec": {"name": "python%02d"}}, "cells": [
			{"cell_type": "code", "source": "import mod%02[1]d; open('/home/ana/%02[1]d.csv')"}]}%s`, i, padding)
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.ipynb", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	results := run(t, folder)
	if len(results) != count {
		t.Fatalf("%d results", len(results))
	}
	for i, result := range results {
		text := fmt.Sprintf("%+v", result)
		for _, form := range []string{"%02d.ipynb", "Name:python%02d", "Module:mod%02d", "Path:/home/ana/%02d.csv", "Source:import mod%02d"} {
			if want := fmt.Sprintf(form, i); !strings.Contains(text, want) {
				t.Fatalf("no %q in %s", want, text)
			}
		}
	}
}

func BenchmarkCorpus(b *testing.B) {
	folder := os.Getenv("KERNELTAP_CORPUS")
	if folder == "" {
		b.Skip("KERNELTAP_CORPUS does not name a folder of notebooks")
	}
	b.ReportAllocs()
	for b.Loop() {
		run(b, folder)
	}
}
