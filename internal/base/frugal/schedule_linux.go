package frugal

import (
	"os"
	"runtime"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// gaveWay tells our own policy from one that the user chose, which children should inherit.
var gaveWay atomic.Bool

// GiveWay keeps this process from pushing a kernel off its core each time that a message wakes it.
// Its share of the CPU stays the same. Programs that it starts inherit this, unless they are started through Spawning.
func GiveWay() {
	// The policy is each thread's own, and a thread that starts meanwhile may inherit the old one.
	for range 3 {
		threads, _ := os.ReadDir("/proc/self/task") // a system that hides or refuses this only runs a little slower
		for _, thread := range threads {
			if id, err := strconv.Atoi(thread.Name()); err == nil {
				makeBatch(id)
			}
		}
	}
}

func makeBatch(thread int) {
	if now, err := unix.SchedGetAttr(thread, 0); err == nil && now.Policy == unix.SCHED_NORMAL {
		gaveWay.Store(true)
		_ = unix.SchedSetAttr(thread, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: now.Nice}, 0)
	}
}

// Spawning calls start on a thread that has the policy from before GiveWay, for its children to inherit.
func Spawning(start func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if now, err := unix.SchedGetAttr(0, 0); err == nil && gaveWay.Load() {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_NORMAL, Nice: now.Nice}, 0)
		defer makeBatch(0)
	}
	return start()
}
