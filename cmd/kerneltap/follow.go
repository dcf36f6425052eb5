package main

import (
	"context"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// followPause gathers a burst of output into one read.
const followPause = 50 * time.Millisecond

// follow calls read whenever the kernel that gave the first answer does something, until
// the user stops the command or the kernel ends.
func (a *app) follow(ctx context.Context, session *tool.Session, first tool.Result, read func(*kernel.Kernel) error) error {
	isFollowed := func(target *kernel.Kernel) bool { return target.ID == first.Kernel }
	all := session.Targets.Current()
	index := slices.IndexFunc(all, isFollowed)
	if index < 0 {
		return fault.New(fault.NoKernel, "There is no kernel to follow. Start one, and try again.")
	}
	target := all[index]
	a.warn("following; press Ctrl-C to stop")
	for ctx.Err() == nil {
		changed := target.History.Changed()
		if err := read(target); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-changed:
			time.Sleep(followPause)
		case <-time.After(time.Second):
			if !slices.Contains(session.Targets.List(ctx), target) {
				a.warn("the kernel has ended or was disconnected")
				return nil
			}
		case <-ctx.Done():
		}
	}
	return nil
}
