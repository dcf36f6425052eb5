// Package naming finds out which notebook a kernel of VS Code belongs to. Only the kernel knows:
// VS Code tells it once, in its start-up code. The answer is stored, where catalog.List reads it.
package naming

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	opNotebook inspect.Operation = "notebook"

	// startUp is how long after its process began a kernel may still get the start-up code.
	startUp = 2 * time.Minute
	// answerWait is how long a listing waits for a kernel's first answer.
	answerWait = 2 * time.Second
	// retryAfter spaces the questions to a kernel that is busy or starting.
	retryAfter = time.Second
	// askTimeout is long, so that questions do not pile up in a kernel whose cell holds the GIL.
	askTimeout = time.Hour
)

// Namer asks each kernel once. The zero Namer is ready, and safe for concurrent use.
type Namer struct {
	mu        sync.Mutex
	questions map[string]*question // by connection file
	closed    bool
	asking    sync.WaitGroup
}

type question struct {
	mode     inspect.Mode
	deadline time.Time     // for waiting on answered
	answered chan struct{} // closed at the first answer, even if that is "none yet"
	stop     context.CancelFunc
}

// Any lets List ask every kernel.
func Any(catalog.KernelInfo) bool { return true }

// List returns what list does, once those of VS Code's kernels that mayAsk accepts have had
// a moment to name their notebook. One that takes longer is named in a later listing.
func (n *Namer) List(ctx context.Context, list func(context.Context) []catalog.KernelInfo, mode inspect.Mode, mayAsk func(catalog.KernelInfo) bool) []catalog.KernelInfo {
	kernels := list(ctx)
	if ctx.Err() != nil { // a scan cut short may have missed kernels
		return kernels
	}
	unnamed := slices.DeleteFunc(slices.Clone(kernels), func(k catalog.KernelInfo) bool {
		return !k.InVSCode || !k.Running || k.Kind != kinds.IPyKernel || k.File != ""
	})
	for _, q := range n.start(unnamed, mode, mayAsk) {
		waiting, cancel := context.WithDeadline(ctx, q.deadline)
		select {
		case <-q.answered:
		case <-waiting.Done():
		}
		cancel()
	}
	if slices.ContainsFunc(unnamed, func(k catalog.KernelInfo) bool { return k.Entry.File() != "" }) {
		return list(ctx)
	}
	return kernels
}

// start returns the questions to the unnamed kernels, and ends those to kernels that have gone.
func (n *Namer) start(unnamed []catalog.KernelInfo, mode inspect.Mode, mayAsk func(catalog.KernelInfo) bool) (open []*question) {
	n.mu.Lock()
	defer n.mu.Unlock()
	previous := n.questions
	n.questions = map[string]*question{}
	for _, info := range unnamed {
		q := previous[info.ConnectionFile]
		if q == nil || q.mode != mode {
			if n.closed || !mayAsk(info) {
				continue
			}
			ctx, stop := context.WithCancel(context.Background())
			q = &question{mode, time.Now().Add(answerWait), make(chan struct{}), stop}
			n.asking.Go(func() { learn(ctx, info, mode, sync.OnceFunc(func() { close(q.answered) })) })
		}
		n.questions[info.ConnectionFile], open = q, append(open, q)
	}
	for file, q := range previous {
		if n.questions[file] != q {
			q.stop()
		}
	}
	return open
}

// Close ends the questions that are under way.
func (n *Namer) Close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	n.start(nil, "", nil)
	n.asking.Wait()
}

// learn stores a kernel's file, and records the kernel if its notebook is connected.
func learn(ctx context.Context, info catalog.KernelInfo, mode inspect.Mode, answered func()) {
	defer answered()
	path := find(ctx, info, mode, answered)
	if !filepath.IsAbs(path) { // an untitled notebook's is not
		slog.Debug("kernel named no notebook", "kernel", info.ID)
		return
	}
	err := info.Entry.SetFile(discovery.Canonical(path))
	if err == nil && vscode.Launched(info.ConnectionFile) && info.Entry.Choice() == choices.Connected {
		err = recorder.Start(ctx, info.Entry, recorder.StartOptions{PID: info.PID})
	}
	slog.Debug("kernel named its notebook", "kernel", info.ID, "notebook", path, "error", err)
}

// find asks the kernel, and while it is young also listens for the start-up code. It keeps nothing else that it receives.
func find(ctx context.Context, info catalog.KernelInfo, mode inspect.Mode, noneYet func()) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	heard := make(chan string, 1)
	client := kernelproto.Attach(info.ConnectionFile, kernelproto.Options{OnMessage: func(m *kernelproto.Message) {
		var input struct {
			Code string `json:"code"`
		}
		if m.Header.Type != "execute_input" || m.Decode(&input) != nil {
			return
		}
		if path := vscode.FileIn(input.Code); path != "" && len(heard) == 0 {
			heard <- path
			cancel()
		}
	}})
	defer client.Close()
	inspector := inspect.New(client, inspect.Options{Mode: mode, Kind: inspect.IPyKernel})
	defer inspector.Close()

	path, startedUp := ask(ctx, inspector, noneYet), info.Started.Add(startUp)
	// The start-up code may have been announced before we listened, and not have run yet.
	if path == "" && time.Now().Before(startedUp) && pause.For(ctx, retryAfter) {
		if path = ask(ctx, inspector, noneYet); path == "" {
			pause.For(ctx, time.Until(startedUp))
		}
	}
	if len(heard) > 0 {
		return <-heard
	}
	return path
}

// ask waits for a kernel that is busy or has not opened its ports yet.
func ask(ctx context.Context, inspector *inspect.Inspector, noneYet func()) string {
	for {
		var answer struct {
			Path string `json:"path"`
		}
		asking, cancel := context.WithTimeout(ctx, askTimeout)
		err := inspector.Call(asking, opNotebook, struct{}{}, &answer)
		cancel()
		if answer.Path != "" || ctx.Err() != nil {
			return answer.Path
		}
		noneYet()
		if !errors.Is(err, inspect.ErrBusy) && !errors.Is(err, kernelproto.ErrDisconnected) || !pause.For(ctx, retryAfter) {
			return ""
		}
	}
}
