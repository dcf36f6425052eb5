package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// floodBounds are in MiB, and docs/reliability.md states them.
type floodBounds struct{ mcp, recorder, disk int64 }

var (
	usualFloodBounds   = floodBounds{mcp: 128, recorder: 128, disk: 24}
	largestFloodBounds = floodBounds{mcp: 768, recorder: 384, disk: 256}
)

func TestSoakFloodOfLines(t *testing.T) {
	lines := soakSize(t, 10_000, 1_000_000)
	flood(t, usualFloodBounds, fmt.Sprintf("for i in range(%d): print('line', i, 'of the flood', flush=i %% 20 == 0)", lines), func(a *agent) {
		a.call("get_activity", args{"limit": 2}).has("line 0 of the flood", fmt.Sprintf("line %d of the flood", lines-1))
		a.call("get_activity", args{"id": "In[2]", "offset": 30_000}).has(" lines cut ...]")
	})
}

func TestSoakFloodOfPlots(t *testing.T) {
	plots := soakSize(t, 100, 10_000)
	// Drawing each would only slow the flood. Bytes after a PNG's end make them all differ.
	flood(t, usualFloodBounds, fmt.Sprintf(`import io, matplotlib.figure, numpy as np
figure = matplotlib.figure.Figure()
figure.subplots().plot(np.random.default_rng(1).random(100))
figure.savefig(png := io.BytesIO(), format='png')
for i in range(%d): display(Image(png.getvalue() + str(i).encode()))`, plots), func(a *agent) {
		r := a.call("get_images", args{"ids": []string{a.call("get_activity", args{"id": "In[2]"}).find(`images: .*(i\w+)`)}})
		if r.has(fmt.Sprintf("%d older images dropped", plots-20)); len(r.pictures) != 1 {
			t.Errorf("the last plot was not sent: %s", r.text)
		}
	})
}

func TestSoakFloodOfOneMessage(t *testing.T) {
	size := soakSize(t, 68_000_000, 200_000_000)
	flood(t, usualFloodBounds, fmt.Sprintf("print('ahead', flush=True)\ndisplay({'text/plain': 'x' * %d}, raw=True)\nprint('behind')", size), func(a *agent) {
		a.call("get_activity", args{"id": "In[2]"}).has("    ahead\n    [a message of over 64 MiB from the kernel was dropped here: show less at a time]\n    behind")
	})
}

// The costliest messages are those that only just fit.
func TestSoakFloodOfLargestMessages(t *testing.T) {
	rounds := soakSize(t, 0, 5)
	if rounds == 0 {
		t.Skip("has no short form: run `make soak`")
	}
	flood(t, largestFloodBounds, fmt.Sprintf(`import io, PIL.Image
PIL.Image.new('L', (8, 8)).save(png := io.BytesIO(), format='png')
for i in range(%d):
    for j in range(2): display(Image(png.getvalue() + bytes(23 << 20)))
    display({'text/plain': 'x' * (63 << 20)}, raw=True)`, rounds), func(a *agent) {
		a.call("get_images", nil).has(fmt.Sprintf("%d older images dropped", 2*rounds-2))
	})
}

// flood runs code as In[2] while an agent keeps asking. Then it checks what that agent is told,
// and one that has only the recording to go by.
func flood(t *testing.T, bounds floodBounds, code string, check func(*agent)) {
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	recorded := startRecording(t, sb, kernel)
	live := startAgent(t, sb)
	live.run(kernel, "from IPython.display import Image\nmarker = 1")
	live.call("list_variables", nil).has("marker")

	var calls, busy int
	var slowest time.Duration
	var disk int64
	stop := keepDoing(t, func() {
		for _, tool := range []string{"get_activity", "get_images", "list_variables", "get_stack"} {
			began := time.Now()
			r := live.call(tool, nil)
			calls, slowest = calls+1, max(slowest, time.Since(began))
			// The kernel holds the GIL while it packs a large message, and a loaded machine may not run it at all.
			asksKernel := tool == "list_variables" || tool == "get_stack"
			if code, _, _ := strings.Cut(r.body(), ":"); asksKernel && (code == "KERNEL_BUSY" || code == "TIMEOUT") {
				busy++
			} else {
				r.succeeds()
			}
		}
		time.Sleep(50 * time.Millisecond)
	}, func() {
		disk = max(disk, folderBytes(recorded.entry.Dir))
		time.Sleep(5 * time.Millisecond)
	})
	began := time.Now()
	// The user's client would take longer over the flood than kerneltap does, so nothing waits for it.
	kernel.Start(code)
	kernel.Start("print('all', 'over')")
	awaitFloodEnd(t, live)
	took := time.Since(began)
	stop()

	late := startAgent(t, sb)
	awaitFloodEnd(t, late)
	for _, a := range []*agent{live, late} {
		a.call("get_activity", args{"id": "In[2]"}).has("In[2] by person, ok").lacks("recovered", "interrupted")
		check(a)
		a.call("list_variables", nil).succeeds().has("marker")
	}
	recorded.requireRunning(t)

	t.Logf("took %v; %d calls, %d of them KERNEL_BUSY or TIMEOUT, the slowest %v", took.Round(time.Second/10), calls, busy, slowest.Round(time.Millisecond))
	within := func(what string, bytes, bound int64) {
		if t.Logf("%s: at most %.1f MiB", what, float64(bytes)/(1<<20)); bytes > bound<<20 {
			t.Errorf("%s is over the bound of %d MiB", what, bound)
		}
	}
	within("mcp", peakMemory(t, live.cmd.Process.Pid), bounds.mcp)
	within("a later mcp", peakMemory(t, late.cmd.Process.Pid), bounds.mcp)
	within("the recorder", peakMemory(t, recorded.pid), bounds.recorder)
	within("the recording", disk, bounds.disk)
}

// awaitFloodEnd has more patience than other waits: the test's timeout bounds it.
func awaitFloodEnd(t *testing.T, a *agent) {
	t.Helper()
	ended := regexp.MustCompile(`In\[3\] by person, ok`)
	for !ended.MatchString(a.call("get_activity", args{"limit": 1}).succeeds().lacks("In[2] by person, error", "(python, dead").text) {
		if t.Failed() {
			t.FailNow()
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func peakMemory(t *testing.T, pid int) int64 {
	t.Helper()
	return memoryFigure(t, pid, "VmHWM")
}

func memoryFigure(t *testing.T, pid int, name string) int64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	kib, err := strconv.ParseInt(reply{t: t, text: string(status)}.find(name+`:\s*(\d+) kB`), 10, 64)
	must(t, err)
	return kib << 10
}

func folderBytes(dir string) (total int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // else it was renamed meanwhile
			total += info.Size()
		}
	}
	return total
}
