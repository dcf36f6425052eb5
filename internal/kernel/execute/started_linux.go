package execute

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// startOf returns when a process started, up to a tick early, or else the zero time.
// gopsutil counts from a boot time in whole seconds, which cannot tell one cell from the next.
func startOf(_ context.Context, pid int) time.Time {
	const startField = 19 // after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	var uptime unix.Timespec
	now := time.Now()
	if len(fields) <= startField || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Time{}
	}
	ticks, _ := strconv.ParseInt(string(fields[startField]), 10, 64)
	return now.Add(time.Duration(ticks)*processTick - time.Duration(uptime.Nano()))
}
