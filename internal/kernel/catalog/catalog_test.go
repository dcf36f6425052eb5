package catalog

import (
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

func TestARemoteSessionOfVSCodeGoesByItsNotebooksName(t *testing.T) {
	session := func(id, name string) KernelInfo {
		return KernelInfo{Kernel: discovery.Kernel{ID: id, ConnectionFile: id + ".remote", Notebook: name + "-jvsc-0b1c2d3e-0000-4000-8000-123456789ab" + id + ".ipynb"}}
	}
	all := []KernelInfo{session("1", "sales"), session("2", "twice"), session("3", "twice")}
	for query, want := range map[string]int{"sales.ipynb": 1, "sales": 1, "twice.ipynb": 2, "other/sales.ipynb": 0} {
		if got := Match(all, query, "", func(k KernelInfo) discovery.Kernel { return k.Kernel }); len(got) != want {
			t.Errorf("%s: got %v", query, got)
		}
	}
	if got := Workspace("").Display(all[0].Notebook); got != "sales.ipynb" {
		t.Errorf("it is shown as %s", got)
	}
	if local := filepath.Join(t.TempDir(), "sales.ipynb"); !all[0].VSCodeMayHave(local) || all[1].VSCodeMayHave(local) {
		t.Error("only a local file of its name may be the one that is open")
	}
}
