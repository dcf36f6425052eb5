// Package frugal makes a process that listens to kernels give way to them, and paces its garbage collection.
package frugal

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Collections closer together than burstGap are a burst, which is over after calmGap without one.
	burstGap = 250 * time.Millisecond
	calmGap  = 2 * time.Second

	usualPercent  = 100
	burstPercent  = 600
	burstHeadroom = 32 << 20
)

// PaceCollector lets more garbage pile up during a burst of messages, and gives the memory back
// after it. With a small heap, Go would collect once for every few images. It returns when ctx
// ends, or at once if the user has set GOGC.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(usualPercent)
	var last time.Time
	var calm <-chan time.Time
	for collected := nextCollection(); ; {
		select {
		case <-ctx.Done():
			return
		case <-collected:
			if calm != nil || time.Since(last) < burstGap {
				debug.SetGCPercent(percentInBurst(gauge("/gc/heap/live:bytes")))
				calm = time.After(calmGap)
			}
			last = time.Now()
		case <-calm:
			debug.SetGCPercent(usualPercent)
			debug.FreeOSMemory()
			calm = nil
		}
		collected = nextCollection()
	}
}

// percentInBurst leaves a large heap at Go's usual pace, so that the bounds on memory hold.
func percentInBurst(liveBytes uint64) int {
	return int(min(max(burstHeadroom*100/max(liveBytes, 1), usualPercent), burstPercent))
}

func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	// With a pointer in it, the object shares its allocation with no other.
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	return collected
}

func gauge(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
