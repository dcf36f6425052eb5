//go:build unix

package execute

import (
	"context"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const hasSignals = true

func canSignal(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == nil }

// signalInterrupt reaches the kernel, and those of its children that started since a time, with theirs.
// Jupyter signals the whole process group, and so ends the jobs of earlier cells. With the zero time no child is reached.
func signalInterrupt(ctx context.Context, kernel int, since time.Time) error {
	var reached []int
	if !since.IsZero() {
		children := childrenInGroup(ctx, kernel)
		for _, pid := range children[kernel] {
			if !startOf(ctx, pid).Before(since) {
				reached = append(reached, pid)
			}
		}
		for i := 0; i < len(reached); i++ {
			reached = append(reached, children[reached[i]]...)
			delete(children, reached[i])
		}
	}
	// The kernel is first, or its cell could take a child's end for an answer and go on.
	err := syscall.Kill(kernel, syscall.SIGINT)
	for _, pid := range reached {
		_ = syscall.Kill(pid, syscall.SIGINT) // it may have ended
	}
	return err
}

// childrenInGroup lists the other members of the kernel's process group by their parents.
func childrenInGroup(ctx context.Context, kernel int) map[int][]int {
	children := map[int][]int{}
	group, _ := syscall.Getpgid(kernel)
	pids, _ := process.PidsWithContext(ctx)
	for _, pid := range pids {
		if its, err := syscall.Getpgid(int(pid)); err != nil || its != group || int(pid) == kernel {
			continue
		}
		if parent, err := (&process.Process{Pid: pid}).PpidWithContext(ctx); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
	}
	return children
}
