package frugal

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"
)

func TestPercentInBurst(t *testing.T) {
	for live, want := range map[uint64]int{0: 600, 1 << 20: 600, 8 << 20: 400, 32 << 20: 100, 1 << 40: 100} {
		if got := percentInBurst(live); got != want {
			t.Errorf("with %d bytes live: %d, want %d", live, got, want)
		}
	}
}

func TestThePaceEasesOnlyDuringABurst(t *testing.T) {
	t.Setenv("GOGC", "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var pacer sync.WaitGroup
	pacer.Go(func() { PaceCollector(ctx) })
	defer pacer.Wait()
	defer cancel()

	for ctx.Err() == nil && gauge("/gc/gogc:percent") != burstPercent {
		runtime.GC()
	}
	for poll := time.Tick(10 * time.Millisecond); gauge("/gc/gogc:percent") != usualPercent; {
		<-poll // the runtime announces no change of pace
	}
	if ctx.Err() != nil {
		t.Error("the pace did not ease and return")
	}
}

func TestTheUsersPaceStands(t *testing.T) {
	t.Setenv("GOGC", "50")
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	PaceCollector(t.Context())
	if got := gauge("/gc/gogc:percent"); got != 50 {
		t.Errorf("the pace is %d", got)
	}
}
