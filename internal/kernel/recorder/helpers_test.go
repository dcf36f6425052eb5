package recorder

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Recorders inherit the environment, so parallel tests share one state directory.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "kt-state")
	if err != nil || os.Setenv(stateVariable, dir) != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	deathGrace = 200 * time.Millisecond // only for a recorder inside this process
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) { // far quicker on images
		return
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(capture.Format{})); diff != "" {
		t.Fatalf("%s: -want +got:\n%.3000s", what, diff)
	}
}

var useBinary sync.Once

func connect(t *testing.T, connectionFile string) choices.Entry {
	t.Helper()
	binary := kerneltest.Binary(t)
	useBinary.Do(func() { executable = func() (string, error) { return binary, nil } })
	store, err := choices.Open()
	must(t, err)
	entry := store.Of(connectionFile)
	must(t, entry.Choose(choices.Connected))
	t.Cleanup(func() { must(t, Stop(context.Background(), entry)) })
	return entry
}

func connectedKernel(t *testing.T, env kerneltest.Env) (*kerneltest.Kernel, choices.Entry) {
	t.Helper()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})
	return kernel, connect(t, kernel.ConnectionFile)
}

func start(t *testing.T, entry choices.Entry) {
	t.Helper()
	must(t, Start(t.Context(), entry, StartOptions{}))
}

func waitEnd(t *testing.T, entry choices.Entry) {
	t.Helper()
	kerneltest.Eventually(t, "the recorder to end", func() bool { return !StatusOf(entry).Running })
}

func signalRecorder(t *testing.T, entry choices.Entry, signal os.Signal) {
	t.Helper()
	status := StatusOf(entry)
	if status.PID <= 0 {
		t.Fatalf("no recorder: %+v", status)
	}
	process, err := os.FindProcess(status.PID)
	must(t, err)
	must(t, process.Signal(signal))
}

func kill(t *testing.T, entry choices.Entry) {
	t.Helper()
	signalRecorder(t, entry, os.Kill)
	waitEnd(t, entry)
}

// waitRecorded returns the journal's history once its last run is this code, and has ended.
func waitRecorded(t *testing.T, entry choices.Entry, code string) (history *capture.History) {
	t.Helper()
	kerneltest.Eventually(t, code+" to be recorded", func() bool {
		history = capture.New()
		_, err := journal.Load(pathOf(entry, journalName), history)
		must(t, err)
		return endsWith(history, code)
	})
	return history
}

func endsWith(history *capture.History, code string) bool {
	runs := history.Runs()
	return len(runs) > 0 && runs[len(runs)-1].Code == code && runs[len(runs)-1].Status == capture.StatusOK
}

// reader is what a kerneltap process has of one kernel.
type reader struct {
	*Joiner
	*capture.History
}

func attach(t *testing.T, entry choices.Entry) reader {
	t.Helper()
	history := capture.New()
	joiner := Join(entry, history)
	client := kernelproto.Attach(entry.ConnectionFile, kernelproto.Options{
		OnMessage: joiner.OnMessage, OnDisconnect: joiner.OnDisconnect, OnRestart: joiner.OnRestart,
	})
	t.Cleanup(func() {
		client.Close()
		joiner.Close()
	})
	must(t, client.Wait(t.Context(), func(s kernelproto.Status) bool { return s.Connection > 0 }))
	return reader{joiner, history}
}

func (r reader) waitFor(t *testing.T, code string) {
	t.Helper()
	kerneltest.Eventually(t, code+" to be read", func() bool {
		r.CatchUp(t.Context())
		return endsWith(r.History, code)
	})
}

// steadyOutput prints numbered lines and shows 30 kB images, until stop is called.
// An interrupt would not do: IPython swallows one that lands in a formatter.
func steadyOutput(t *testing.T, kernel *kerneltest.Kernel) (stop func()) {
	t.Helper()
	flag := filepath.Join(t.TempDir(), "stop")
	cell := kernel.Start(fmt.Sprintf(`
import base64, os, time
n = 0
while not os.path.exists(%q):
    print(f'{n}\n', end='', flush=True)
    if n %% 4 == 0:
        display({'image/png': base64.b64encode(os.urandom(30_000)).decode()}, raw=True)
    time.sleep(0.01)
    n += 1`, flag))
	cell.WaitOutput("0")
	return func() {
		must(t, os.WriteFile(flag, nil, 0o600))
		equal(t, "the cell's status", cell.Wait().Status, "ok")
	}
}
