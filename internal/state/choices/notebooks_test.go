package choices

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAChoiceFollowsItsNotebookInVSCode(t *testing.T) {
	store, dir, started := In(t.TempDir()), t.TempDir(), 0
	a, b := filepath.Join(dir, "a.ipynb"), filepath.Join(dir, "b.ipynb")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	start := func(notebook string) Entry {
		started++
		entry := store.Of(filepath.Join(dir, fmt.Sprintf("kernel-v3%040x.json", started)))
		if notebook != "" {
			must(entry.SetFile(notebook))
		}
		return entry
	}
	require := func(entry Entry, want Choice, what string) {
		t.Helper()
		if got := entry.Choice(); got != want {
			t.Errorf("%s: choice %d, want %d", what, got, want)
		}
	}

	bySpec := start("")
	must(bySpec.ConnectByKernelspec())
	must(bySpec.SetFile(a))
	require(bySpec, Connected, "our kernelspec")
	require(start(a), Unset, "another kernelspec after ours")

	must(start(a).ChooseThroughRestarts(Disconnected, dir))
	require(start(a), Disconnected, "a restart")
	require(bySpec, Disconnected, "our kernelspec, once disconnected")
	require(start(""), Disconnected, "an unnamed kernel")
	require(start(b), Unset, "another notebook")
	require(store.Of(filepath.Join(dir, "kernel-1.json")), Unset, "Jupyter's kernel")

	early := start("")
	must(early.ChooseThroughRestarts(Connected, dir))
	require(early, Connected, "an unnamed kernel that the user connected")
	must(early.SetFile(a))
	require(early, Disconnected, "once it is known to be the hidden notebook's")

	must(start(a).ChooseThroughRestarts(Connected, dir))
	require(start(a), Connected, "a restart after connect")
	require(start(""), Unset, "an unnamed kernel with nothing hidden")

	must(start("").ChooseThroughRestarts(Disconnected, dir))
	require(start(""), Disconnected, "the restart of a kernel that never names a notebook")
	must(start(a).ChooseThroughRestarts(Connected, dir))
	require(start(""), Disconnected, "and after a notebook beside it was connected")
	must(start("").ChooseThroughRestarts(Connected, dir))
	require(start(""), Unset, "and after its connect")

	old := start("")
	must(old.Choose(Disconnected))
	must(old.SetFile(b))
	store.Expire() // no connection file exists
	require(start(b), Disconnected, "a disconnect that was stored for one kernel")

	must(store.Unhide(b))
	named := start(b)
	must(named.Choose(Disconnected))
	named.CarryOver()
	require(start(b), Disconnected, "one that was stored after the kernel had named its notebook")
	must(store.Unhide(b))
	store.Expire()
	require(start(b), Unset, "it is carried over only once")
	must(start(b).Choose(Disconnected))
	store.Expire()
	require(start(b), Disconnected, "one whose kernel ended before anyone looked")

	must(os.WriteFile(store.notebookFile(a), []byte("{"), 0o600))
	require(start(a), Disconnected, "a damaged choice")
}
