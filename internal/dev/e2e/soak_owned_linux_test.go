package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// TestSoakOwnKernelsEndWithUs kills mcp at seeded moments of a start, a cell, a restart and a shutdown.
func TestSoakOwnKernelsEndWithUs(t *testing.T) {
	seeds, kills := soakSize(t, 1, 5), soakSize(t, 2, 20)
	t.Parallel()
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			killOwners(t, uint64(seed), kills)
		})
	}
}

func killOwners(t *testing.T, seed uint64, kills int) {
	sb := newProject(t)
	// The kernel's wrapper notes its process id, as the cell does for a child. Like ipykernel, but slowly, it writes the connection file anew.
	pids := filepath.Join(sb.Workspace, "pids")
	writeFile(t, filepath.Join(sb.DataDir, "kernels", "noted", "kernel.json"),
		`{"language": "python", "argv": ["sh", "-c", "echo $$ >> pids; was=$(cat $0); rm $0; sleep 0.2; printf %s \"$was\" > $0; exec .venv/bin/python -m ipykernel_launcher -f $0", "{connection_file}"]}`)
	const cell = "import subprocess\nprint(subprocess.Popen(['sleep', '600']).pid, file=open('pids', 'a'), flush=True)\nfor i in range(300): print(i, flush=True)"
	random, took := rand.New(rand.NewPCG(seed, 0)), make([]time.Duration, 4)
	for round := -1; round < kills; round++ { // the first measures the steps
		book := fmt.Sprintf("%d.ipynb", round)
		steps := []args{
			{"name": "open_notebook", "arguments": args{"path": book, "kernel_name": "noted"}},
			{"name": "edit_cells", "arguments": addAndRun(book, 60, cell)},
			{"name": "restart_kernel"},
			{"name": "restart_kernel", "arguments": args{"shutdown": true}},
		}
		writeFile(t, pids, "")
		a := startAgent(t, sb, "--execute", "allow")
		for i, step := range steps {
			began := time.Now()
			_, answer := a.begin("tools/call", step)
			if round >= 0 && round%len(steps) == i {
				time.Sleep(time.Duration(random.Float64() * float64(took[i])))
				break
			}
			a.parse(a.await(answer)).succeeds()
			took[i] = time.Since(began)
		}
		must(t, a.cmd.Process.Kill())
		<-a.ended
		kerneltest.Eventually(t, "the connection file to go", func() bool { return len(kernelFiles(sb)) == 0 })
		noted, err := os.ReadFile(pids)
		must(t, err)
		if round < 0 && len(strings.Fields(string(noted))) != 3 {
			t.Fatalf("want two kernels and a child, got %q", noted)
		}
		for field := range strings.FieldsSeq(string(noted)) {
			pid, _ := strconv.Atoi(field)
			procAwaitEnd(t, pid)
		}
		if info, err := os.Stat(filepath.Join(sb.Workspace, book)); err == nil && info.Size() > 0 {
			savedOutputs(t, filepath.Join(sb.Workspace, book)) // it is whole
		}
	}
}
