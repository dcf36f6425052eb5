package execute

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

// On Windows only the process that started a kernel holds the event that interrupts it,
// and ipykernel answers interrupt_request without doing anything.

var errOutOfReach = fault.New(fault.Unsupported, "This kernel can be interrupted only through its process, which is out of reach from here. Use the stop button in Jupyter or the editor.")

// needsLauncher reports whether only what started a local kernel can interrupt it.
func (r *Runner) needsLauncher(kernel discovery.Kernel) bool {
	return !r.hasSignals && r.InterruptByServer == nil && kinds.Of(kernel.Kind).Signal && kernel.PID > 0
}

// CheckInterrupt fails if no interrupt could reach the kernel, so that the user is not asked in vain.
func (r *Runner) CheckInterrupt(kernel discovery.Kernel) error {
	if r.needsLauncher(kernel) && kernel.ServerState == "" {
		return errOutOfReach
	}
	return nil
}

func interruptByLocalServer(ctx context.Context, kernel discovery.Kernel) error {
	if api, id := discovery.ServerOf(ctx, kernel); api != nil {
		return api.Interrupt(ctx, id)
	}
	return errOutOfReach
}
