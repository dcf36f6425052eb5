package document

import (
	"context"
	"errors"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
)

// Restart is how a notebook's kernel would be restarted or shut down.
type Restart struct {
	// Command is what would run, if the kernel is our own process. Otherwise it is "".
	Command string

	d        *Document
	process  *launch.Kernel
	byServer func(context.Context) error
	shutdown bool
}

// PlanRestart finds the kernel's owner, or says who must act. It changes nothing.
func (d *Document) PlanRestart(ctx context.Context, shutdown bool) (*Restart, error) {
	info := d.Kernel.Info()
	r := &Restart{d: d, shutdown: shutdown, process: d.locator.Owned.Process(info.ConnectionFile), byServer: d.Kernel.RestartByServer()}
	switch owner, isOwned := launch.Owner(info.ConnectionFile); {
	case d.Disconnected:
		return nil, d.requireReachable()
	case r.process != nil:
		r.Command = r.process.Spec.Command()
		return r, nil
	case isOwned:
		return nil, fault.New(fault.Unsupported, "Another kerneltap (process %d) started this kernel, so only its agent can restart or end it, with restart_kernel.", owner)
	case shutdown:
		return nil, fault.New(fault.Denied, "This kernel is the user's, so only they can shut it down. Nothing was done.")
	case r.byServer != nil:
		return r, nil
	}
	api := d.locator.Tabs.HostOf(ctx, info.ID)
	if api == nil {
		return nil, fault.New(fault.Unsupported, "No Jupyter server that kerneltap can reach has this kernel. The user must restart it in the editor or program that started it.")
	}
	r.byServer = func(ctx context.Context) error { return api.Restart(ctx, info.ID) }
	return r, nil
}

// Apply returns once the new kernel answers, or the old one has ended.
func (r *Restart) Apply(ctx context.Context) (err error) {
	d, k := r.d, r.d.Kernel
	if err := d.locator.PermitRun(r.Command); err != nil {
		return err
	}
	// A restart that is given up half way would leave no kernel.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
	defer cancel()
	d.locator.Savers.saveAll(ctx, k)
	if r.shutdown {
		d.locator.Owned.Shutdown(ctx, r.process)
		d.locator.Targets.Rescan(ctx)
		return nil
	}
	shows := k.ConfirmLife(ctx, checkTimeout)
	old, restarts := k.Info(), k.Status().Restarts
	if shows && k.Status().Connection > 0 {
		restarts++
	}
	switch {
	case r.process != nil:
		err = r.process.Restart(ctx)
	case d.InTab() && shows: // a tab does not say when it is done
		if err = d.presence.Tab.Restart(ctx, k.ID); errors.Is(err, lab.ErrGone) || errors.Is(err, lab.ErrNoKernel) {
			err = r.byServer(ctx)
		}
	default:
		err = r.byServer(ctx)
	}
	if err == nil {
		_, err = d.locator.Targets.Await(ctx, func(now *kernel.Kernel) bool {
			info := now.Info()
			return info.ConnectionFile == old.ConnectionFile && (old.PID == 0 || info.PID != old.PID && info.PID != 0) &&
				now.Answers(ctx) && (now != k || k.Status().Restarts >= restarts)
		})
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Timeout, "The restart was asked for, but no new kernel answered within a minute. The old variables may be gone. Check the targets before trying again.")
	}
	return err
}
