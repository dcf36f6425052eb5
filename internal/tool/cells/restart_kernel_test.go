package cells

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

func TestADisconnectedKernelIsNeitherRestartedNorReplaced(t *testing.T) {
	for kernels := 1; kernels <= 2; kernels++ {
		s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{Open, Restart, live.ExecuteInCopy, live.InterruptKernel}, Kernels: kernels})
		s.WriteFile("a.ipynb", onDisk)
		s.Call(Open, book).Has("already has the kernel", "outputs will not be saved")
		require(t, s.Kernel.Disconnect(), nil)
		s.Call(Open, book).Fails(fault.Denied, "disconnected")
		s.Call(Restart, args{"kernel": "a.ipynb"}).Fails(fault.Denied, "disconnected")
		s.Call(live.ExecuteInCopy, args{"kernel": "a.ipynb", "code": "1"}).Fails(fault.Denied, "disconnected")
		s.Call(Restart, args{"kernel": "c.ipynb"}).Fails(fault.NoKernel)
		s.Call(live.InterruptKernel, args{"kernel": "a.ipynb"}).Fails(fault.NoKernel)
	}
}
