//go:build unix

package compat

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

func TestKeptUndoCopies(t *testing.T) {
	const example = "/example/sales.ipynb"
	version := func(n int) string {
		return fmt.Sprintf(`{"cells": [{"cell_type": "raw", "metadata": {}, "source": "%d"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}`+"\n", n)
	}
	folder, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	path := filepath.Join(folder, "sales.ipynb")
	// Copies go by their notebook's path, so the sample is moved to where the test runs.
	move := func(dir, from, to string) {
		hash := func(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }
		for name, text := range contents(t, dir) {
			must(t, os.Remove(filepath.Join(dir, name)))
			if text != "" {
				writeFile(t, filepath.Join(dir, strings.Replace(name, hash(from), hash(to), 1)), strings.Replace(text, from, to, 1))
			}
		}
	}
	undo := func() error { _, err := nbedit.Undo(path); return err }
	for _, dir := range Samples(t, "undo", formats.Undo.Version, func(dir string) {
		t.Setenv("KERNELTAP_STATE_DIR", dir)
		writeFile(t, path, version(0))
		for n := range 3 {
			must(t, nbedit.Replace(path, []byte(version(n)), []byte(version(n+1))))
		}
		move(dir, path, example)
	}) {
		t.Setenv("KERNELTAP_STATE_DIR", dir)
		move(dir, example, path)
		writeFile(t, path, version(3))
		for _, n := range []int{2, 1} {
			must(t, undo())
			equal(t, contents(t, folder), map[string]string{"sales.ipynb": version(n)})
		}
		requireRefusal(t, dir, undo)
	}
}
