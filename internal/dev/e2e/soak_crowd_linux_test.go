package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// TestSoakCrowd has every client read and run code in every kernel, all at the same time.
func TestSoakCrowd(t *testing.T) {
	const clients = 5
	size, rounds := soakSize(t, 3, 30), soakSize(t, 1, 2)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	agents := make([]*agent, clients)
	for i := range agents {
		agents[i] = startAgent(t, sb, "--execute", "allow")
	}
	kernels := make([]*kerneltest.Kernel, size)
	for i := range kernels {
		kernels[i] = startNotebook(t, sb, kerneltest.Current(t), crowdName(i))
		kernels[i].MustRun(fmt.Sprintf("who = %q; ran = []", crowdName(i)))
		runCommand(t, sb, 0, "connect", kernels[i].ID)
		kernels[i].MustRun(fmt.Sprintf("import PIL.Image as _pil; _pil.new('RGB', (%d, 1))", i+1))
	}

	tally := &crowdTally{}
	var visits sync.WaitGroup
	for client, a := range agents {
		for i := range kernels {
			visits.Go(func() {
				a.until("Captured 1 image(s)", "get_images", args{"kernel": crowdName(i)}).hasWidths(i + 1)
				for range rounds {
					tally.call(a, i, "list_variables", args{}).has(fmt.Sprintf("who: str = '%s'", crowdName(i)))
					tally.call(a, i, "inspect_variable", args{"name": "who"}).has(fmt.Sprintf("Value: '%s'", crowdName(i)))
					tally.call(a, i, "execute_code", args{"code": fmt.Sprintf("ran.append(%d); print(who, %[1]d)", client), "timeout_seconds": 50}).
						has(fmt.Sprint(crowdName(i), " ", client))
					tally.call(a, i, "get_activity", args{"id": "In[2]"}).has(fmt.Sprintf("(%d, 1)", i+1))
				}
			})
		}
	}
	visits.Wait()

	for i, kernel := range kernels {
		got := kernel.MustRun(fmt.Sprintf("{ran.count(client) for client in range(%d)}", clients))
		if got.Value != fmt.Sprintf("{%d}", rounds) || got.Count != 3 {
			t.Errorf("%s: each client's code ran %s times, and the third cell is In[%d]", crowdName(i), got.Value, got.Count)
		}
	}
	memory, err := (&ps.Process{Pid: int32(agents[0].cmd.Process.Pid)}).MemoryInfo()
	must(t, err)
	t.Logf("%d kernels, %d clients: %d calls, %d told to try again, the slowest reading took %v; an mcp holds %d MiB and %d descriptors",
		size, clients, tally.calls, tally.retries, tally.slowest.Round(time.Millisecond), memory.RSS>>20, procCount(t, agents[0].cmd.Process.Pid, "fd"))
	for _, kernel := range kernels {
		kernel.Shutdown()
		pkgAwaitRecorders(t, kernel, 0)
	}
	for _, a := range agents {
		a.until("targets: []", "list_variables", nil)
	}
}

func crowdName(i int) string { return fmt.Sprintf("n%02d.ipynb", i) }

type crowdTally struct {
	mu             sync.Mutex
	calls, retries int
	slowest        time.Duration
}

// call repeats a reading that a starved machine did not get to in time. Code is sent only once.
func (c *crowdTally) call(a *agent, kernel int, tool string, arguments args) (r reply) {
	arguments["kernel"] = crowdName(kernel)
	kerneltest.Eventually(a.t, tool+" to be answered", func() bool {
		began := time.Now()
		r = a.call(tool, arguments)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls++
		if tool == "execute_code" {
			return true
		}
		c.slowest = max(c.slowest, time.Since(began))
		late := r.isError && (strings.HasPrefix(r.body(), "TIMEOUT: ") || strings.HasPrefix(r.body(), "KERNEL_BUSY: "))
		if late {
			c.retries++
		}
		return !late
	})
	if answerer := r.find(`(\S+) \([^)]*\) <- answered`); answerer != crowdName(kernel) {
		a.t.Errorf("%s was asked, and %s answered", crowdName(kernel), answerer)
	}
	return r.succeeds()
}
