package kernel

import (
	"os"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/choices"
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

// OpenApprovals returns the user's queue, without what has ended with its kernel's life.
func OpenApprovals() (*approvals.Queue, error) {
	store, err := choices.Open()
	if err != nil {
		return nil, fault.Of(err, fault.StoreError)
	}
	queue, err := approvals.Open()
	if err == nil {
		queue.Prune(func(life approvals.Life) bool {
			return isGone(life.PID) || isGone(life.Witness) || store.Of(life.ConnectionFile).Disconnects() != life.Disconnects
		})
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
