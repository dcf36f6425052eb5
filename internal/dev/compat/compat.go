// Package compat holds later releases to what earlier ones promised, as docs/compatibility.md
// tells. Only tests import it. `make snapshots` runs them with -update.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var update = flag.Bool("update", false, "rewrite the snapshots and the generated pages")

// Require compares promises, one to a line, with the snapshot of that name. A new line is an
// addition, which -update records. A missing line is a break, which nothing records.
func Require(t testing.TB, name string, promises []string) {
	t.Helper()
	path := filepath.Join(kerneltest.Root(t), "internal", "dev", "compat", "testdata", name)
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if *update {
		recorded = sortedSet(slices.Concat(recorded, promises))
		must(t, os.WriteFile(path, []byte(strings.Join(recorded, "\n")+"\n"), 0o600))
	}
	if verdict := judge(recorded, promises); verdict != "" {
		t.Errorf("internal/dev/compat/testdata/%s\n%s", name, verdict)
	}
}

func judge(recorded, current []string) (verdict string) {
	if gone := without(recorded, current); len(gone) > 0 {
		verdict += fmt.Sprintf("BREAK: these were promised, and are gone or changed. Put them back. Delete a line by hand only if no release had it.\n  - %s\n",
			strings.Join(gone, "\n  - "))
	}
	if added := without(current, recorded); len(added) > 0 {
		verdict += fmt.Sprintf("ADDITION: these are new. If they deserve support for ever, run `make snapshots`.\n  + %s\n", strings.Join(added, "\n  + "))
	}
	return verdict
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(sortedSet(lines), func(line string) bool { return slices.Contains(others, line) })
}

func sortedSet(lines []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

// sample returns a copy of the folder testdata/stored/NAME-vVERSION. Under -update, write makes
// a missing one. A sample that exists is never written again: it stands for a user's files.
func sample(t testing.TB, name string, version int, write func(dir string)) string {
	t.Helper()
	kept := filepath.Join(kerneltest.Root(t), "testdata", "stored", fmt.Sprintf("%s-v%d", name, version))
	if _, err := os.Stat(kept); err != nil {
		if !*update {
			t.Fatalf("%v: a new version needs a sample, so run `make snapshots`", err)
		}
		written := t.TempDir()
		write(written)
		must(t, os.CopyFS(kept, os.DirFS(written)))
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS(kept)))
	return dir
}

// Samples returns a copy of the kept sample of each version of a format. write makes the current one.
func Samples(t testing.TB, name string, current int, write func(dir string)) (dirs []string) {
	t.Helper()
	for version := 1; version < current; version++ {
		dirs = append(dirs, sample(t, name, version, func(string) { t.Fatalf("the sample of %s version %d is gone: restore it", name, version) }))
	}
	return append(dirs, sample(t, name, current, write))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
