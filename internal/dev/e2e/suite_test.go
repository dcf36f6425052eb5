//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// family is a column of the table in docs/kernels.md.
type family int

const (
	ipykernel family = iota
	irkernel
	xeusPython
	deno
	families
)

var (
	familyNames    = [families]string{"ipykernel", "IRkernel", "xeus-python", "Deno"}
	familyDialects = [families]dialect{python, rLanguage, python, typescript}
	familySpecs    = map[family]kerneltest.Spec{irkernel: kerneltest.R, xeusPython: kerneltest.Xeus, deno: kerneltest.Deno}
)

// setup is one way of running a kernel, and of reaching it.
type setup struct {
	name      string
	family    family
	env       func(testing.TB) kerneltest.Env
	transport string
}

const overWebsocket = "websocket"

var setups = []setup{
	{"ipykernel 7", ipykernel, kerneltest.Current, "tcp"},
	{"ipykernel 7", ipykernel, kerneltest.Current, "ipc"},
	{"ipykernel 7", ipykernel, kerneltest.Current, "curve"},
	{"ipykernel 7", ipykernel, kerneltest.Current, overWebsocket},
	{"ipykernel 6", ipykernel, kerneltest.Legacy, "tcp"},
	{"ipykernel 6", ipykernel, kerneltest.Legacy, "ipc"},
	{"ipykernel 6", ipykernel, kerneltest.Legacy, overWebsocket},
	{"IRkernel", irkernel, kerneltest.Current, "tcp"},
	{"IRkernel", irkernel, kerneltest.Current, overWebsocket},
	{"xeus-python", xeusPython, kerneltest.Current, "tcp"},
	{"xeus-python", xeusPython, kerneltest.Current, overWebsocket},
	{"Deno", deno, kerneltest.Current, "tcp"},
}

// trial is a kernel, its person, and an agent that looks at it.
type trial struct {
	*agent
	kernel *kerneltest.Kernel
	sb     *kerneltest.Sandbox // the agent's
	code   dialect
}

func (s setup) start(t *testing.T) trial {
	t.Helper()
	sb, spec := kerneltest.NewSandbox(t), "python3"
	if other, ok := familySpecs[s.family]; ok {
		spec = sb.InstallSpec(t, other)
	}
	var kernel *kerneltest.Kernel
	if s.transport == overWebsocket {
		server := sb.StartServer(t, s.env(t))
		kernel = server.StartSessionOf(spec, "a.ipynb").Kernel
		server.TabOn(kernel.ID)       // the websocket stays open only beside another client
		sb = kerneltest.NewSandbox(t) // which sees nothing of the server's files
		runCommand(t, sb, 0, "connect", server.URL+"/lab/tree/a.ipynb?token="+server.Token)
	} else {
		kernel = sb.StartKernel(t, s.env(t), kerneltest.KernelOptions{Spec: spec, Transport: s.transport})
	}
	kernel.MustRun(familyDialects[s.family].define)
	return trial{startAgent(t, sb, "--execute", "allow"), kernel, sb, familyDialects[s.family]}
}

func TestWhatEveryKernelMustDo(t *testing.T) {
	t.Parallel()
	for i, s := range setups {
		t.Run(s.name+" over "+s.transport, func(t *testing.T) {
			t.Parallel()
			if i > 0 {
				kerneltest.RequireFull(t)
			}
			trial := s.start(t)
			for _, ability := range abilities {
				if ability.check(trial, ability.support[s.family]); t.Failed() {
					t.Fatalf("%q failed, which leaves the kernel unfit for the rest", ability.name)
				}
			}
		})
	}
}

func TestKernelsPageHasTheSuitesTable(t *testing.T) {
	var table strings.Builder
	table.WriteString("| | " + strings.Join(familyNames[:], " | ") + " |\n" + strings.Repeat("| --- ", int(families)+1) + "|\n")
	for _, ability := range abilities {
		table.WriteString("| " + ability.name)
		for _, support := range ability.support {
			table.WriteString(" | " + string(support))
		}
		table.WriteString(" |\n")
	}
	page, err := os.ReadFile(filepath.Join(kerneltest.Root(t), "docs", "kernels.md"))
	must(t, err)
	old := regexp.MustCompile(`(?m)^\| \| ipykernel .*\n(\|.*\n)*`).Find(page)
	if old == nil {
		t.Fatal("docs/kernels.md has no table of kernels")
	}
	compat.RequireFile(t, "docs/kernels.md", strings.Replace(string(page), string(old), table.String(), 1))
}
