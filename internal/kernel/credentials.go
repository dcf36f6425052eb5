package kernel

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	credentialsWait = 2 * time.Second
	// A cell in native code does not answer, and the call that asks may need no answer itself.
	credentialsWaitInMidCell = 500 * time.Millisecond
)

// Held is text that the kernel holds, and the names that lead to it.
type Held struct {
	Path []string `json:"path"`
	Text string   `json:"text"`
}

// searched is how far the kernel had come when it was last searched between cells.
type searched struct {
	connection int
	runs       uint64
}

// Credentials returns what may be credentials by their names, unless no code has run since it last did.
// It returns nothing if the kernel cannot be asked now, or the settings keep the probe out.
func (k *Kernel) Credentials(ctx context.Context) []Held {
	status := k.Status()
	now, busy := searched{status.Connection, k.History.Summary().RunSeq}, status.State == kernelproto.Busy
	k.mu.Lock()
	mode, known := k.probe, k.searched == now
	k.mu.Unlock()
	if mode == inspect.Off || known && !busy || busy && mode == inspect.Idle || k.Lost() {
		return nil
	}
	wait := credentialsWait
	if busy {
		wait = credentialsWaitInMidCell
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	held, answer, err := k.requests().Credentials(ctx)
	if err == nil && !answer.CellRunning && !busy {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.searched = now
	}
	return held
}

func (p probe) Credentials(ctx context.Context) ([]Held, inspect.Answer, error) {
	var answer struct {
		inspect.Answer
		Found []Held `json:"found"`
	}
	err := p.Call(ctx, "credentials", struct{}{}, &answer)
	return answer.Found, answer.Answer, err
}
