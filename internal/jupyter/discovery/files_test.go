package discovery

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
)

func TestOnlyConnectionFilesAreListed(t *testing.T) {
	dir := tempDir(t)
	for i := range 200 {
		writeConnectionFile(t, filepath.Join(dir, fmt.Sprintf("kernel-s%03d.json", i)))
	}
	empty := write(t, filepath.Join(dir, "kernel-empty.json"), "")
	write(t, filepath.Join(dir, "kernel-half.json"), `{"shell_port": 1`)
	write(t, filepath.Join(dir, "kernel-folder.json", "x"), "")
	write(t, filepath.Join(dir, "jpserver-1.json"), "[")
	if err := os.Truncate(write(t, filepath.Join(dir, "kernel-huge.json"), "{"), 1<<30); err != nil {
		t.Fatal(err)
	}
	f := finderIn(dir)
	kernels := f.Scan(t.Context())
	if len(kernels) != 200 {
		t.Fatalf("got %d kernels", len(kernels))
	}
	for i, k := range kernels {
		if k.ID != fmt.Sprintf("s%03d", i) || k.Running || k.PID != 0 {
			t.Fatalf("kernel %d is %+v", i, k)
		}
	}

	writeConnectionFile(t, empty)
	if kernelOf(f, empty).ID != "empty" {
		t.Error("a file that was filled is not listed")
	}
	write(t, empty, "")
	if kernelOf(f, empty).ID != "empty" {
		t.Error("a file that is being rewritten is not listed")
	}
	if err := os.Remove(empty); err != nil || kernelOf(f, empty).ID != "" {
		t.Errorf("a removed file is listed (%v)", err)
	}
}

func TestIDsAreUniqueAndStable(t *testing.T) {
	dir := tempDir(t)
	f := finderIn(dir)
	first := writeConnectionFile(t, filepath.Join(dir, "kernel-a.json"))
	f.Scan(t.Context())
	second := writeConnectionFile(t, filepath.Join(dir, "a.json"))
	id := kernelOf(f, second).ID
	if kernelOf(f, first).ID != "a" || !strings.HasPrefix(id, "a-") {
		t.Fatalf("got %+v", f.Scan(t.Context()))
	}
	if err := os.Remove(first); err != nil || kernelOf(f, second).ID != id {
		t.Errorf("the id changed (%v)", err)
	}
	if id := kernelOf(f, writeConnectionFile(t, filepath.Join(dir, "kernel-.json"))).ID; id == "" {
		t.Error("a file without a stem has no id")
	}
}

func TestKindAndLanguageFromKernelspec(t *testing.T) {
	dir, data := tempDir(t), tempDir(t)
	t.Setenv("JUPYTER_PATH", data)
	write(t, filepath.Join(data, "kernels", "stats", "kernel.json"), `{"argv": ["R", "-e", "IRkernel::main()", "--args", "{connection_file}"]}`)
	write(t, filepath.Join(data, "kernels", "jl", "kernel.json"), `{"argv": ["julia", "{connection_file}"], "language": "Julia"}`)
	for spec, want := range map[string][2]string{"stats": {kinds.IRKernel, "r"}, "jl": {"", "julia"}, "none": {}, "../kernels/jl": {}} {
		k := kernelOf(finderIn(dir), writeConnectionFile(t, filepath.Join(dir, "kernel-a.json"), "kernel_name", spec))
		if k.SpecName != spec || [2]string{k.Kind, k.Language} != want {
			t.Errorf("%s: got %+v", spec, k)
		}
	}
}

func TestReusedPIDOwnsNothing(t *testing.T) {
	dir := tempDir(t)
	file := writeConnectionFile(t, filepath.Join(dir, fmt.Sprintf("kernel-%d.json", os.Getpid())))
	if k := kernelOf(finderIn(dir), file); k.ID == "" || k.Running {
		t.Errorf("got %+v", k)
	}
}

func TestPortableTableAgrees(t *testing.T) {
	native, portable := new(processTable).refresh()[os.Getpid()], new(portableTable).refresh()[os.Getpid()]
	if native == nil || portable == nil {
		t.Fatal("this process is missing")
	}
	if native.parent != os.Getppid() || portable.parent != native.parent || portable.args[0] != native.args[0] ||
		native.forked || portable.started.Sub(native.started).Abs().Seconds() > 2 {
		t.Errorf("native %+v, portable %+v", native, portable)
	}
}

func BenchmarkRescan(b *testing.B) {
	for _, stale := range []int{0, 200} {
		b.Run(fmt.Sprintf("stale=%d", stale), func(b *testing.B) {
			dir := tempDir(b)
			for i := range stale {
				writeConnectionFile(b, filepath.Join(dir, fmt.Sprintf("kernel-s%d.json", i)), "jupyter_session", filepath.Join(dir, "a.ipynb"))
			}
			f := finderIn(dir)
			f.Scan(b.Context())
			for b.Loop() {
				f.Scan(b.Context())
			}
			b.ReportMetric(float64(len(f.table.refresh())), "processes")
		})
	}
}
