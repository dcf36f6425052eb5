//go:build unix && !linux

package execute

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// startOf returns when a process started, or else the zero time.
func startOf(ctx context.Context, pid int) time.Time {
	milliseconds, err := (&process.Process{Pid: int32(pid)}).CreateTimeWithContext(ctx)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
