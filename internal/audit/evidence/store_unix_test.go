//go:build unix

package evidence

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// TestWriterProcess is the child of the tests below. It prints the result of each save.
func TestWriterProcess(t *testing.T) {
	dir := os.Getenv("EVIDENCE_TEST_WORKSPACE")
	if dir == "" {
		t.Skip("runs only as a child")
	}
	l := lab{t, dir}
	var saves, size int
	var limit syscall.Rlimit
	_, err := fmt.Sscan(os.Getenv("EVIDENCE_TEST_PLAN"), &saves, &size, &limit.Cur)
	l.must(err)
	if limit.Max = limit.Cur; limit.Cur > 0 {
		l.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	}
	for i := range saves {
		if saved, err := l.trySave(fmt.Sprint(i, strings.Repeat(" ", size))); err != nil {
			fmt.Println(fault.Of(err, "").Code)
		} else {
			fmt.Println(saved.EvidenceID)
		}
	}
	syscall.Exit(0) // past the limit, the test framework could not write its own files
}

func (l lab) startWriter(saves, size, fileLimit int) (*exec.Cmd, *bufio.Scanner) {
	child := exec.CommandContext(l.Context(), os.Args[0], "-test.run=^TestWriterProcess$")
	child.Env = append(os.Environ(), "EVIDENCE_TEST_WORKSPACE="+l.dir, "EVIDENCE_TEST_PLAN="+fmt.Sprintln(saves, size, fileLimit))
	out, err := child.StdoutPipe()
	l.must(err)
	l.must(child.Start())
	return child, bufio.NewScanner(out)
}

// soundRecords checks every file in the store, and counts the records.
func (l lab) soundRecords() int {
	l.Helper()
	objects, _ := filepath.Glob(l.path("evidence/store/objects/*"))
	for _, name := range objects {
		if digest([]byte(l.read(name))) != filepath.Base(name) {
			l.Errorf("%s is incomplete", name)
		}
	}
	records, _ := filepath.Glob(l.path("evidence/records/*"))
	for _, name := range records {
		if got := l.verify(name); !got.Intact {
			l.Error(got.Text())
		}
	}
	return len(records)
}

func TestProcessesSaveAtOnce(t *testing.T) {
	l := newLab(t)
	writers := map[*exec.Cmd]*bufio.Scanner{}
	for range 4 {
		child, out := l.startWriter(10, 1<<16, 0)
		writers[child] = out
	}
	results := map[string]int{}
	for child, out := range writers {
		for out.Scan() {
			results[out.Text()]++
		}
		l.must(child.Wait())
	}
	for id, n := range results {
		if !isEvidenceID(id) || n != 4 {
			t.Errorf("%s came %d times", id, n)
		}
	}
	if got := l.soundRecords(); got != 10 {
		t.Errorf("got %d records", got)
	}
}

func TestKillLeavesNoHalfRecord(t *testing.T) {
	for round := range 6 {
		l := newLab(t)
		child, out := l.startWriter(200, 1<<(10+2*round), 0)
		out.Scan()
		for range 100_000 { // until a write is under way
			if staged, _ := filepath.Glob(l.path("evidence/.staging-*")); len(staged) > 0 {
				break
			}
		}
		l.must(child.Process.Kill())
		_ = child.Wait()
		if l.soundRecords() == 0 || !l.verify(l.save().EvidenceID).OK() {
			t.Error("the store is unusable after a kill")
		}
	}
}

func TestFailedWriteLeavesNoHalfRecord(t *testing.T) {
	for failing, size := range map[string]int{"object": 4096, "record": 10} {
		l := newLab(t)
		child, out := l.startWriter(1, size, 512)
		out.Scan()
		l.must(child.Wait())
		staged, _ := filepath.Glob(l.path("evidence/.staging-*"))
		if out.Text() != string(fault.StoreError) || l.soundRecords() != 0 || len(staged) > 0 {
			t.Errorf("%s: got %q, and left %q", failing, out.Text(), staged)
		}
	}
}

func TestStoreIsPrivate(t *testing.T) {
	l := newLab(t)
	l.save()
	l.must(filepath.Walk(l.path("evidence"), func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestLinksCannotLeadOutOfTheWorkspace(t *testing.T) {
	for _, name := range []string{"evidence", "evidence/records", "evidence/store"} {
		l, outside := newLab(t), t.TempDir()
		l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
		l.must(os.Symlink(outside, l.path(name)))
		_, err := l.trySave("{}")
		l.wantCode(err, fault.StoreError)
		if written, _ := os.ReadDir(outside); len(written) > 0 {
			t.Errorf("wrote through %s", name)
		}
	}
}

func TestPipesAreNotOpened(t *testing.T) {
	l := newLab(t)
	saved := l.save()
	l.must(os.Remove(l.path("requirements.txt")))
	l.must(syscall.Mkfifo(l.path("requirements.txt"), 0o600))
	if got := l.verify(saved.EvidenceID).Files[1]; got.Status != Gone {
		t.Errorf("got %v", got)
	}
	_, err := Verify(l.dir, "requirements.txt", l.config())
	l.wantCode(err, fault.NotAFile)
}
