//go:build linux || darwin

package nbedit

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

func TestCorpus(t *testing.T) {
	folder := os.Getenv("KERNELTAP_CORPUS")
	if folder == "" {
		t.Skip("KERNELTAP_CORPUS does not name a folder of notebooks")
	}
	judge := exec.CommandContext(t.Context(), kerneltest.Current(t).Python, "testdata/compare.py")
	results, count := t.TempDir(), 0
	var pairs bytes.Buffer
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".ipynb" {
			return err
		}
		original := content(t, path)
		if doc, err := ipynb.Read([]byte(original)); err == nil && doc.Format == 4 {
			count++
			t.Run(strings.TrimPrefix(path, folder), func(t *testing.T) {
				result := filepath.Join(results, strconv.Itoa(count))
				must(t, os.WriteFile(result, editAndUndo(t, original), 0o600))
				must(t, json.NewEncoder(&pairs).Encode([]string{path, result}))
			})
		}
		return nil
	}))
	judge.Stdin = &pairs
	if complaints, err := judge.CombinedOutput(); err != nil || len(complaints) > 0 || count == 0 {
		t.Errorf("%v\n%s", err, complaints)
	}
	t.Logf("%d notebooks in format 4", count)
}

// editAndUndo inserts, replaces and deletes in a copy, and returns what the copy held then.
func editAndUndo(t *testing.T, original string) []byte {
	path := newFile(t)
	must(t, os.WriteFile(path, []byte(original), 0o600))
	versions, data := []string{}, []byte(original)
	for _, op := range []string{edit.Insert, edit.Replace, edit.Delete} {
		cells, err := edit.Cells(data)
		must(t, err)
		request := edit.Request{Op: op, Source: new("if a < 1:\n\tprint(\"é\\n\")"), After: edit.Top}
		var target edit.Cell
		if len(cells) > 0 {
			target = cells[len(cells)/2]
			request.After = target.ID
		}
		switch op {
		case edit.Replace:
			target = cells[0]
			request = edit.Request{Op: op, Cell: target.ID, Source: new("# 図\nb = 2\n")}
		case edit.Delete:
			target = cells[len(cells)-1]
			request = edit.Request{Op: op, Cell: target.ID}
		}
		steps, _, err := edit.Resolve(cells, []edit.Request{request}, func(edit.Cell) bool { return true }, nil)
		must(t, err)
		edited, _, err := edit.Apply(data, steps)
		must(t, err)
		requireOnlyTheEdit(t, op, data, edited)
		must(t, Replace(path, data, edited))
		versions, data = append(versions, string(data)), edited
	}
	for i, version := range slices.Backward(versions) {
		undoTo(t, path, version, i)
	}
	return data
}

// requireOnlyTheEdit compares bytes, and so shares nothing with what it tests.
func requireOnlyTheEdit(t *testing.T, op string, before, after []byte) {
	shorter, start, end := min(len(before), len(after)), 0, 0
	for start < shorter && before[start] == after[start] {
		start++
	}
	for start+end < shorter && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	removed, added := before[start:len(before)-end], after[start:len(after)-end]
	typeKey, sourceKey := []byte(`"cell_type"`), []byte(`"source"`)
	cellsAdded := bytes.Count(after, typeKey) - bytes.Count(before, typeKey)
	ok := false
	switch op {
	case edit.Insert:
		ok = len(removed) == 0 && cellsAdded == 1
	case edit.Delete:
		ok = len(bytes.TrimSpace(added)) == 0 && cellsAdded == -1
	case edit.Replace:
		// Without its source, each file is the same.
		at := bytes.LastIndex(before[:start], sourceKey)
		at += bytes.IndexByte(before[at:], ':') + 1
		rest := func(data []byte) []byte {
			decoder := json.NewDecoder(bytes.NewReader(data[at:]))
			must(t, decoder.Decode(new(any)))
			return data[at+int(decoder.InputOffset()):]
		}
		ok = at <= start && bytes.Equal(rest(before), rest(after))
	}
	if !ok {
		t.Errorf("%s removed %.200q and added %.200q", op, removed, added)
	}
}
