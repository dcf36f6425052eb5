package kerneltest_test

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestOtherKernelsHoldAndRelease(t *testing.T) {
	kerneltest.RequireFull(t)
	for name, c := range map[string]struct {
		spec  kerneltest.Spec
		print string
	}{
		"R": {kerneltest.R, `cat("after")`}, "xeus": {kerneltest.Xeus, `print("after")`}, "Deno": {kerneltest.Deno, `console.log("after")`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sb := kerneltest.NewSandbox(t)
			kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, c.spec)})
			cell := kernel.Hold("", c.print)
			cell.Release()
			if result := cell.Wait(); result.Status != "ok" || strings.TrimSpace(result.Stdout) != "after" {
				t.Errorf("got %+v", result)
			}
		})
	}
}
