package cells

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// replayServer has a kernelspec whose program does not exist.
func replayServer(t *testing.T) *tooltest.Server {
	s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{Replay}})
	s.WriteFile("a.ipynb", onDisk)
	require(t, os.MkdirAll(filepath.Join(s.Config.Workspace, "jupyter/kernels/python3"), 0o700), nil)
	s.WriteFile("jupyter/kernels/python3/kernel.json", `{"argv": ["no-such-kernel", "{connection_file}"], "language": "python"}`)
	t.Setenv("JUPYTER_PATH", filepath.Join(s.Config.Workspace, "jupyter"))
	t.Setenv("JUPYTER_RUNTIME_DIR", t.TempDir())
	return s
}

func TestReplayRefuses(t *testing.T) {
	s := replayServer(t)
	s.Call(Replay, nil).Fails(fault.InvalidInput)
	s.Call(Replay, args{"path": "a.ipynb", "id": "x"}).Fails(fault.InvalidInput)
	s.Call(Replay, args{"path": "a.ipynb", "stop": true}).Fails(fault.InvalidInput, "stop goes with")
	s.Call(Replay, args{"id": "x"}).Fails(fault.NotFound)
	s.Call(Replay, args{"path": "../a.ipynb"}).Fails(fault.PathEscape)
	s.Call(Replay, args{"path": "none.ipynb"}).Fails(fault.NotFound)
	s.Config.Security.Blocked = []settings.Blocked{{Pattern: "saved", Tools: []string{"execute_code"}}}
	s.Call(Replay, book).Fails(fault.Denied, "security.blocked")
	s.Config.Security.Blocked = nil
	require(t, s.Kernel.Disconnect(), nil)
	s.Call(Replay, book).Fails(fault.Denied, "disconnected")
}

func TestReplayAsksAboutTheTabsCells(t *testing.T) {
	s := replayServer(t)
	tab := s.OpenTab("x = 1", "df.to_csv('out.csv')")
	tab.Answers <- lab.AllowOnce
	s.Call(Replay, book).Fails(fault.KernelDead, "did not start", "no-such-kernel")
	asked := tool.JSON(<-tab.Questions)
	for _, part := range []string{"can write files", "cell 2: df.to_csv out.csv", "no-such-kernel {connection_file}", "x = 1"} {
		if !strings.Contains(asked, part) {
			t.Errorf("the question lacks %q: %s", part, asked)
		}
	}
	if strings.Contains(asked, "saved = 1") || strings.Contains(asked, "until this kernel restarts") {
		t.Errorf("the question has the file's cells, or offers a standing approval: %s", asked)
	}
}
