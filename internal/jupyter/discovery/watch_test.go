package discovery

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestWatchFollowsTheDirectory(t *testing.T) {
	for name, notify := range map[string]bool{"events": true, "no watches left": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(tempDir(t), "not", "yet")
			var notifier *fsnotify.Watcher
			if notify {
				var err error
				if notifier, err = fsnotify.NewWatcher(); err != nil {
					t.Fatal(err)
				}
			}
			f, done := finderIn(dir), make(chan struct{})
			var seen, calls atomic.Int32
			go func() {
				defer close(done)
				// With rescans an hour apart, only a noticed change leads to a call.
				watch(t.Context(), []string{dir}, notifier, time.Hour, func() {
					seen.Store(int32(len(f.Scan(t.Context()))))
					calls.Add(1)
				})
			}()
			t.Cleanup(func() { <-done })
			const callsPerChange = 4
			after := func(what string, want int32, change func()) {
				t.Helper()
				before := calls.Load()
				change()
				kerneltest.Eventually(t, what, func() bool { return seen.Load() == want && calls.Load() >= before+callsPerChange })
			}
			kerneltest.Eventually(t, "the first calls", func() bool { return calls.Load() >= callsPerChange })
			after("a new directory", 1, func() { writeConnectionFile(t, filepath.Join(dir, "kernel-a.json")) })
			after("a new file", 2, func() { writeConnectionFile(t, filepath.Join(dir, "kernel-b.json")) })
			after("a recreated directory", 1, func() {
				if err := os.RemoveAll(dir); err != nil {
					t.Fatal(err)
				}
				writeConnectionFile(t, filepath.Join(dir, "kernel-c.json"))
			})
			after("a file in it", 2, func() { writeConnectionFile(t, filepath.Join(dir, "kernel-d.json")) })
		})
	}
}

func TestWatchRescansWithoutChanges(t *testing.T) {
	var calls atomic.Int32
	go finderIn(tempDir(t)).Watch(t.Context(), func() { calls.Add(1) })
	kerneltest.Eventually(t, "a call after the first burst", func() bool { return calls.Load() > 4 })
}
