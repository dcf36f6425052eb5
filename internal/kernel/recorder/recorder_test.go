package recorder

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func describe(history *capture.History) (runs []string) {
	for _, r := range history.Runs() {
		if !r.Background { // such as the warnings of a kernel that starts
			runs = append(runs, fmt.Sprintf("%s %s old=%t", r.Code, r.Status, r.BeforeRestart))
		}
	}
	return runs
}

func TestARecordersLife(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel, entry := connectedKernel(t, env)
		var starters sync.WaitGroup
		for range 4 {
			starters.Go(func() {
				if err := Start(t.Context(), entry, StartOptions{PID: kernel.PID()}); err != nil {
					t.Error(err)
				}
			})
		}
		starters.Wait()
		first := StatusOf(entry)
		kernel.MustRun("a = 1")
		for _, m := range kernel.Messages() {
			equal(t, "a message that we caused", m.ParentUsername == kernelproto.Username, false)
		}

		kernel.Interrupt()
		kernel.Restart()
		must(t, Spawn(entry, kernel.PID()))
		start(t, entry)
		kernel.MustRun("b = 2")
		waitRecorded(t, entry, "b = 2")
		equal(t, "status after a restart", StatusOf(entry), first)

		kill(t, entry)
		kernel.Restart()
		start(t, entry)
		kernel.MustRun("c = 3")
		equal(t, "runs", describe(waitRecorded(t, entry, "c = 3")), []string{"a = 1 ok old=true", "b = 2 ok old=true", "c = 3 ok old=false"})
		equal(t, "since", StatusOf(entry).Since, first.Since)

		for name, end := range map[string]func(){
			"Stop":             func() { must(t, Stop(t.Context(), entry)) },
			"a disconnect":     func() { must(t, entry.Choose(choices.Disconnected)) },
			"a deleted folder": func() { must(t, os.RemoveAll(entry.Dir)) },
		} {
			end()
			waitEnd(t, entry)
			equal(t, "status after "+name, StatusOf(entry), Status{})
			equal(t, "a journal after "+name, exists(pathOf(entry, journalName)), false)
			must(t, entry.Choose(choices.Connected))
			start(t, entry)
			kernel.MustRun("fresh = 1")
			equal(t, "runs after "+name, len(waitRecorded(t, entry, "fresh = 1").Runs()), 1)
		}

		kernel.Shutdown()
		waitEnd(t, entry)
		equal(t, "a journal after shutdown", exists(pathOf(entry, journalName)), false)
	})
}

func TestItEndsWhenTheKernelStaysDead(t *testing.T) {
	t.Parallel()
	kernel, entry := connectedKernel(t, kerneltest.Current(t))
	ended := make(chan error)
	go func() { ended <- Run(t.Context(), entry, kernel.PID()) }()
	kerneltest.Eventually(t, "the recorder", func() bool { return readReport(entry).Listening })
	// A restart takes longer than this recorder's grace; the process that it is told of keeps it waiting.
	must(t, Spawn(entry, os.Getpid()))
	kernel.Restart()
	must(t, Spawn(entry, kernel.PID()))
	equal(t, "the recorder", StatusOf(entry).PID, os.Getpid())

	kernel.Kill()
	must(t, <-ended)
	equal(t, "a journal", exists(pathOf(entry, journalName)), false)
}

func TestItNoticesAStopWithNoWatchesLeft(t *testing.T) { // not parallel: it changes the package
	defer func(before time.Duration) { recheck, newWatcher = before, fsnotify.NewWatcher }(recheck)
	recheck, newWatcher = time.Hour, func() (*fsnotify.Watcher, error) { return nil, errors.New("no watches") }
	kernel, entry := connectedKernel(t, kerneltest.Current(t))
	ended := make(chan error, 1)
	go func() { ended <- Run(t.Context(), entry, kernel.PID()) }()
	kerneltest.Eventually(t, "the recorder", func() bool { return readReport(entry).Listening })
	must(t, Stop(t.Context(), entry))
	must(t, <-ended)
}

func TestStartSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	refused := func(entry choices.Entry, part string) {
		t.Helper()
		if err := Start(t.Context(), entry, StartOptions{}); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("Start: %v, want %q", err, part)
		}
	}
	file := filepath.Join(t.TempDir(), "kernel.json")
	must(t, os.WriteFile(file, []byte("{}"), 0o600))
	entry := connect(t, file)
	const newer = "kerneltap journal\n\x00\x00\x00\x63"
	must(t, os.WriteFile(pathOf(entry, journalName), []byte(newer), 0o600))
	refused(entry, "newer format (99")
	kept, err := os.ReadFile(pathOf(entry, journalName))
	must(t, err)
	equal(t, "the newer journal", string(kept), newer)

	must(t, entry.Choose(choices.Disconnected))
	refused(entry, "kerneltap connect")
}

func TestAHundredKills(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kernel, entry := connectedKernel(t, kerneltest.Current(t))
	stop := steadyOutput(t, kernel)
	random := rand.New(rand.NewPCG(5, 6))
	path := pathOf(entry, journalName)
	var before journal.Position
	for range 100 {
		start(t, entry)
		// What a reader has once seen must outlast the kill.
		seen, err := journal.Load(path, capture.New())
		must(t, err)
		time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
		kill(t, entry)

		history := capture.New()
		after, err := journal.Load(path, history)
		must(t, err)
		if after.Records < seen.Records || seen.Records < before.Records || before.Records > 0 && !after.Since.Equal(before.Since) {
			t.Fatalf("records were lost: %+v, then %+v, then %+v", before, seen, after)
		}
		equal(t, "records after the snapshot", recordsAfterSnapshot(t, path, after), wholeFrames(t, path)-1)
		requireRising(t, history)
		before = after
	}
	if before.Records < 500 {
		t.Fatalf("only %d records were written", before.Records)
	}
	stop()
}

func recordsAfterSnapshot(t *testing.T, path string, end journal.Position) int {
	reader, err := journal.Open(path)
	must(t, err)
	defer reader.Close()
	snapshot, err := reader.Next()
	must(t, err)
	return int(end.Records - snapshot.Position.Records)
}

// wholeFrames counts by the lengths alone, as docs/compatibility.md gives them.
func wholeFrames(t *testing.T, path string) (frames int) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	_, err = io.CopyN(io.Discard, file, 22)
	must(t, err)
	for frame := make([]byte, 8); ; frames++ {
		if _, err := io.ReadFull(file, frame); err != nil {
			return frames
		}
		length := int64(frame[0])<<24 | int64(frame[1])<<16 | int64(frame[2])<<8 | int64(frame[3])
		if _, err := io.CopyN(io.Discard, file, length); err != nil {
			return frames
		}
	}
}

func requireRising(t *testing.T, history *capture.History) {
	t.Helper()
	for _, r := range history.Runs() {
		last := -1
		for line := range strings.Lines(r.Output) {
			n, err := strconv.Atoi(strings.TrimSpace(line))
			if err != nil {
				continue // a note on a cut or a gap
			}
			if n <= last {
				t.Fatalf("line %d follows line %d", n, last)
			}
			last = n
		}
	}
}

func TestReadersJoinAtRandomMoments(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel, entry := connectedKernel(t, env)
		readers := []reader{attach(t, entry)} // before there is a recorder
		start(t, entry)
		kernel.MustRun("first = 1")
		waitRecorded(t, entry, "first = 1")
		silent := attach(t, entry)
		silent.CatchUp(t.Context())
		equal(t, "runs of a silent kernel", describe(silent.History), []string{"first = 1 ok old=false"})
		equal(t, "since", silent.Since(), StatusOf(entry).Since)
		readers = append(readers, silent)

		stop := steadyOutput(t, kernel)
		random := rand.New(rand.NewPCG(7, 8))
		for n := range 8 {
			time.Sleep(time.Duration(random.IntN(250)) * time.Millisecond)
			readers = append(readers, attach(t, entry))
			if n%2 == 0 {
				readers[len(readers)-1].CatchUp(t.Context())
			}
		}
		stop()
		kernel.MustRun("last = 1")
		recorded := waitRecorded(t, entry, "last = 1")
		requireRising(t, recorded)
		for n, r := range readers {
			r.waitFor(t, "last = 1")
			equal(t, fmt.Sprint("runs of reader ", n), r.Runs(), recorded.Runs())
			equal(t, fmt.Sprint("images of reader ", n), r.Images(), recorded.Images())
		}
	})
}
