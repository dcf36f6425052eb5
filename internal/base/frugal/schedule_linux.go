package frugal

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// GiveWay keeps this process from pushing a kernel off its core each time that a message wakes it.
// Its share of the CPU stays the same. Programs that it starts inherit this, so it must start no kernel.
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
		_ = unix.SchedSetAttr(thread, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: now.Nice}, 0)
	}
}
