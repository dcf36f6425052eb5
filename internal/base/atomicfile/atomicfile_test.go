package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"sync"
	"testing"
	"time"
)

func openRoot(t *testing.T) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return root
}

func TestOneWriterWins(t *testing.T) {
	original := link
	t.Cleanup(func() { link = original })
	for name, linker := range map[string]func(*os.Root, string, string) error{
		"hard links":    original,
		"no hard links": func(*os.Root, string, string) error { return errors.ErrUnsupported },
	} {
		t.Run(name, func(t *testing.T) {
			link = linker
			root := openRoot(t)
			winners := make(chan []byte, 16)
			var group sync.WaitGroup
			for i := range cap(winners) {
				group.Go(func() {
					data := bytes.Repeat([]byte{byte(i)}, 1<<16)
					if err := Create(root, "file", data); err == nil {
						winners <- data
					} else if !errors.Is(err, fs.ErrExist) {
						t.Error(err)
					}
				})
			}
			group.Wait()
			if got, _ := root.ReadFile("file"); len(winners) != 1 || !bytes.Equal(got, <-winners) {
				t.Error("the file is not that of a single winner")
			}
			if left, _ := fs.Glob(root.FS(), stagingPrefix+"*"); len(left) > 0 {
				t.Errorf("left %q behind", left)
			}
		})
	}
}

func TestSweepTakesOnlyAbandonedFiles(t *testing.T) {
	root := openRoot(t)
	old := time.Now().Add(-2 * abandonedAfter)
	times := map[string]time.Time{stagingPrefix + "old": old, stagingPrefix + "new": time.Now(), "other": old}
	for name, at := range times {
		if err := errors.Join(root.WriteFile(name, nil, 0o600), root.Chtimes(name, at, at)); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(root)
	for name := range times {
		if _, err := root.Stat(name); (err != nil) != (name == stagingPrefix+"old") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
