//go:build linux || darwin

package nbedit

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func refused(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if fault.Of(fmt.Errorf("%w", err), "").Code != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

// newFile holds "0", and has a state directory of its own.
func newFile(t *testing.T) string {
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(t, os.WriteFile(path, []byte("0"), 0o600))
	return path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func replace(path, read, edited string) error { return Replace(path, []byte(read), []byte(edited)) }

func undoTo(t *testing.T, path, want string, remaining int) {
	t.Helper()
	undone, err := Undo(path)
	must(t, err)
	equal(t, content(t, path), want)
	equal(t, undone.Remaining, remaining)
}

func copiesKept(t *testing.T) []string {
	names, err := filepath.Glob(filepath.Join(os.Getenv("KERNELTAP_STATE_DIR"), "undo", "0*"))
	must(t, err)
	return names
}

func neighbours(t *testing.T, path string) int {
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	return len(entries) - 1
}

func TestEditsAreUndoneInTurn(t *testing.T) {
	path := newFile(t)
	for _, edit := range []string{"01", "10", "00", "02"} {
		must(t, replace(path, edit[:1], edit[1:]))
	}
	undoTo(t, path, "0", 2)
	undoTo(t, path, "1", 1)
	undoTo(t, path, "0", 0)
	_, err := Undo(path)
	refused(t, err, fault.NotFound, "left to undo")
	equal(t, len(copiesKept(t))+neighbours(t, path), 0)
}

func TestTheUsersChangesStay(t *testing.T) {
	path := newFile(t)
	must(t, replace(path, "0", "1"))
	must(t, os.WriteFile(path, []byte("mine"), 0o600))
	refused(t, replace(path, "1", "2"), fault.Conflict, "changed")
	must(t, replace(path, "mine", "2"))
	undoTo(t, path, "mine", 0)
	_, err := Undo(path)
	refused(t, err, fault.Conflict, "has changed since")

	t.Cleanup(func() { write = (*os.File).Write })
	write = func(file *os.File, data []byte) (int, error) {
		must(t, os.WriteFile(path, []byte("saved meanwhile"), 0o600))
		return file.Write(data)
	}
	refused(t, replace(path, "mine", "3"), fault.Conflict, "changed")
	equal(t, content(t, path), "saved meanwhile")
}

func TestModeOwnerAndLinksStay(t *testing.T) {
	path, link := newFile(t), filepath.Join(t.TempDir(), "link.ipynb")
	must(t, os.Symlink(path, link))
	must(t, os.Chmod(path, 0o664))
	_ = os.Chown(path, 1234, 5678) // only root can
	describe := func(path string) string {
		info, err := os.Lstat(path)
		must(t, err)
		return fmt.Sprint(info.Mode(), info.Sys().(*syscall.Stat_t).Uid, info.Sys().(*syscall.Stat_t).Gid)
	}
	before := describe(path) + describe(link)
	must(t, replace(link, "0", "1"))
	equal(t, describe(path)+describe(link), before)
	kept := copiesKept(t)[0]
	equal(t, describe(kept)[:10]+describe(filepath.Dir(kept))[:10], "-rw-------drwx------")
	undoTo(t, path, "0", 0)

	must(t, os.Chmod(path, 0o444))
	refused(t, replace(path, "0", "1"), fault.Conflict, "read-only")
	equal(t, len(copiesKept(t)), 0)
}

func TestOneOfManyWritersWins(t *testing.T) {
	path := newFile(t)
	won := make(chan string, 8)
	var writers sync.WaitGroup
	for i := range cap(won) {
		writers.Go(func() {
			if text := strconv.Itoa(i + 1); replace(path, "0", text) == nil {
				won <- text
			}
		})
	}
	writers.Wait()
	equal(t, len(won), 1)
	equal(t, content(t, path), <-won)
}

func TestCopiesAreBounded(t *testing.T) {
	path := newFile(t)
	for i := range maxCopiesOfOne + 2 {
		must(t, replace(path, strconv.Itoa(i), strconv.Itoa(i+1)))
	}
	undoTo(t, path, strconv.Itoa(maxCopiesOfOne+1), maxCopiesOfOne-1)

	must(t, os.Truncate(copiesKept(t)[maxCopiesOfOne-3], maxBytes)) // it takes no space
	must(t, replace(path, content(t, path), "last"))
	equal(t, len(copiesKept(t)), 2)
}

func TestADamagedCopyIsNotRestored(t *testing.T) {
	path := newFile(t)
	must(t, replace(path, "0", "1"))
	kept := copiesKept(t)[0]
	must(t, os.WriteFile(kept, []byte(content(t, kept)+"x"), 0o600))
	_, err := Undo(path)
	refused(t, err, fault.StoreError, "damaged")
	equal(t, content(t, path), "1")
}

// A limit on the size of files makes the system cut a write short, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	if path := os.Getenv("FULL_DISK_NOTEBOOK"); path != "" {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}))
		fmt.Println(replace(path, content(t, path), strings.Repeat("x", 8192)))
		os.Exit(1)
	}
	for words, size := range map[string]int{"could not be written": 1, "copies for undo": 8192} {
		path, present := newFile(t), strings.Repeat("1", size)
		must(t, replace(path, "0", present))
		output, _ := child(t, "FULL_DISK_NOTEBOOK="+path).Output()
		if !strings.Contains(string(output), words) {
			t.Fatalf("got %s, want %q", output, words)
		}
		equal(t, content(t, path), present)
		equal(t, neighbours(t, path), 0)
		undoTo(t, path, "0", 0)
	}
}

func child(t *testing.T, variable string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable)
	return command
}

func TestAKillInMidWriteLosesNothing(t *testing.T) {
	if path := os.Getenv("KILLED_NOTEBOOK"); path != "" {
		write = func(file *os.File, data []byte) (int, error) {
			_, _ = file.Write(data[:len(data)/2])
			fmt.Println("half")
			return os.Stdin.Read(data)
		}
		must(t, replace(path, "1", "never whole"))
	}
	path := newFile(t)
	must(t, replace(path, "0", "1"))
	writer := child(t, "KILLED_NOTEBOOK="+path)
	_, err := writer.StdinPipe()
	must(t, err)
	var output io.Reader
	output, err = writer.StdoutPipe()
	must(t, err)
	must(t, writer.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	must(t, writer.Process.Kill())
	_ = writer.Wait()
	equal(t, line, "half\n")
	equal(t, content(t, path), "1")

	left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), stagingPrefix+"*"))
	must(t, os.Chtimes(left[0], time.Time{}, time.Now().Add(-2*time.Hour)))
	must(t, replace(path, "1", "2"))
	equal(t, neighbours(t, path), 0)
	undoTo(t, path, "1", 1)
	undoTo(t, path, "0", 0)
}

func TestOutputsAreUndoneWithTheirEdit(t *testing.T) {
	path := newFile(t)
	must(t, Amend(path, []byte("0"), []byte("0 ran")))
	must(t, replace(path, "0 ran", "1"))
	must(t, Amend(path, []byte("1"), []byte("1 runs")))
	must(t, Amend(path, []byte("1 runs"), []byte("1 ran")))
	refused(t, Amend(path, []byte("1 runs"), []byte("late")), fault.Conflict, "changed just now")
	equal(t, len(copiesKept(t)), 2)

	copies, err := openStore()
	must(t, err)
	_, err = copies.add(path, []byte("0 ran"), []byte("killed before its swap"))
	copies.close()
	must(t, err)
	undoTo(t, path, "0 ran", 1)
	undoTo(t, path, "0", 0)
}

func TestCreateOverwritesNothing(t *testing.T) {
	path := newFile(t)
	refused(t, Create(path, []byte("new")), fault.Conflict, "left as it is")
	equal(t, content(t, path), "0")
	must(t, os.Truncate(path, 0))
	for _, path := range []string{path, filepath.Join(filepath.Dir(path), "new", "b.ipynb")} {
		must(t, Create(path, []byte("new")))
		equal(t, content(t, path), "new")
	}
}
