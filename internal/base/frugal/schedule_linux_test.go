package frugal

import (
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEveryThreadGivesWayAndKeepsItsShare(t *testing.T) {
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil || before.Policy != unix.SCHED_NORMAL {
		t.Skipf("not under the usual policy: %+v, %v", before, err)
	}
	GiveWay()
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Fatal(err)
	}
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if now, err := unix.SchedGetAttr(id, 0); err != nil || now.Policy != unix.SCHED_BATCH || now.Nice != before.Nice {
			t.Errorf("thread %d: %+v, %v", id, now, err)
		}
	}
}
