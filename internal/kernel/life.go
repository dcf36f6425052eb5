package kernel

import (
	"context"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Life names the span between two restarts or disconnects. Approvals are bound to it.
func (k *Kernel) Life() approvals.Life {
	info := k.Info()
	life := approvals.Life{ConnectionFile: info.ConnectionFile, PID: info.PID, Disconnects: k.entry.Disconnects()}
	if info.PID == 0 {
		life.Restarts, life.Witness = k.Status().Restarts, os.Getpid()
	}
	return life
}

// ConfirmLife reports whether Life counts every restart so far. With no visible process, one that
// happened while the connection was closed shows only when the kernel names its session, so it is
// made to speak. A cell can keep it silent, and IRkernel never names one.
func (k *Kernel) ConfirmLife(ctx context.Context, timeout time.Duration) bool {
	if k.Info().PID != 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, _ = k.Work(ctx) // a failure shows again when the call is carried out

	const iopubLag = time.Second // behind the reply
	ctx, cancel = context.WithTimeout(ctx, iopubLag)
	defer cancel()
	_ = k.backend.Wait(ctx, func(kernelproto.Status) bool { return k.namedSession.Load() })
	return k.namedSession.Load()
}

// withdrawApprovals ends what this process asked for before a restart that others cannot see.
func withdrawApprovals(connectionFile string) {
	if queue, err := approvals.Open(); err == nil {
		queue.Prune(func(life approvals.Life) bool {
			return life.ConnectionFile == connectionFile && life.Witness == os.Getpid()
		})
	}
}

// OpenApprovals returns the user's queue, without what has ended with its kernel's life.
func OpenApprovals() (*approvals.Queue, error) {
	store, err := choices.Open()
	if err != nil {
		return nil, fault.Of(err, fault.StoreError)
	}
	queue, err := approvals.Open()
	if err == nil {
		queue.Prune(func(life approvals.Life) bool {
			return isGone(life.PID) || store.Of(life.ConnectionFile).Disconnects() != life.Disconnects
		})
		// A single call may still be repeated through another process.
		queue.PruneStanding(func(life approvals.Life) bool { return isGone(life.Witness) })
	}
	return queue, err
}

func isGone(pid int) bool {
	if pid == 0 {
		return false
	}
	exists, err := process.PidExists(int32(pid))
	return err == nil && !exists
}
