package choices

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func fileWithKey(key string) string {
	return `{"shell_port": 1, "iopub_port": 2, "control_port": 3, "key": "` + key + `"}`
}

func TestAChoiceBelongsToOneKernel(t *testing.T) {
	store, file := In(t.TempDir()), filepath.Join(t.TempDir(), "kernel.json")
	write(t, file, fileWithKey("first"))
	entry := store.Of(file)
	require := func(want Choice, when string) {
		t.Helper()
		if got := store.Of(file).Choice(); got != want {
			t.Errorf("%s: choice %d, want %d", when, got, want)
		}
	}
	choose := func(choice Choice) {
		t.Helper()
		if err := entry.Choose(choice); err != nil {
			t.Fatal(err)
		}
		require(choice, "after choosing")
	}
	require(Unset, "at first")
	choose(Connected)
	choose(Disconnected)
	if info, _ := os.Stat(entry.Dir); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode is %v", info.Mode())
	}
	write(t, file, "")
	require(Disconnected, "while the file is rewritten")

	recording := filepath.Join(entry.Dir, "recording")
	write(t, recording, "")
	write(t, file, fileWithKey("second"))
	require(Unset, "for a new kernel of that name")
	choose(Connected)
	if _, err := os.Stat(recording); err == nil {
		t.Error("the old kernel's recording was kept")
	}

	store.Expire()
	if entries := store.Entries(); len(entries) != 1 || entries[0] != entry {
		t.Errorf("entries = %v", entries)
	}
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	store.Expire()
	require(Unset, "after the kernel has gone")
}

func TestStoredForms(t *testing.T) {
	entry := Entry{Dir: t.TempDir()}
	for content, want := range map[string]Choice{
		`{"format":1,"connectionFile":"L2suanNvbg==","keyHash":"00","connected":true}`:  Connected,
		`{"format":1,"connectionFile":"L2suanNvbg==","keyHash":"00","connected":false}`: Disconnected,
		`{"format":1,"conn`: Disconnected,
	} {
		write(t, filepath.Join(entry.Dir, choiceFile), content)
		if got := entry.Choice(); got != want {
			t.Errorf("%s: choice %d, want %d", content, got, want)
		}
	}
}

func TestAnUnreadableChoiceHidesTheKernel(t *testing.T) {
	entry := Entry{Dir: t.TempDir()}
	if err := os.Mkdir(filepath.Join(entry.Dir, choiceFile), 0o700); err != nil { // not even root can read this
		t.Fatal(err)
	}
	if got := entry.Choice(); got != Disconnected {
		t.Errorf("choice %d, want %d", got, Disconnected)
	}
}
