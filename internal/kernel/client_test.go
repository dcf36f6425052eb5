package kernel

import (
	"slices"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
)

func TestARestartRulesOutEarlierCalls(t *testing.T) {
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	log, err := calllog.Open()
	if err != nil {
		t.Fatal(err)
	}
	restarted := time.Now()
	for _, call := range []calllog.Entry{
		{Kernel: "k", Code: "before", Time: restarted.Add(-time.Second)},
		{Kernel: "k", Code: "after", Time: restarted.Add(time.Second)},
		{Kernel: "other", Code: "elsewhere", Time: restarted.Add(time.Second)},
	} {
		if err := log.Add(call); err != nil {
			t.Fatal(err)
		}
	}
	// Through a server, a restart may be seen long after it happened.
	for server, want := range map[string][]string{"": {"after"}, "https://hub.example": {"after", "before"}} {
		k := &Kernel{ID: "k", info: catalog.KernelInfo{Server: server}}
		k.tracker.update(func(e *evidence) { e.restarted = restarted })
		var got []string
		for _, call := range k.loggedCalls() {
			got = append(got, call.Code)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("server %q: got %q, want %q", server, got, want)
		}
	}
}
