package calllog

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestRotationKeepsTheNewestAndBoundsTheRest(t *testing.T) {
	log := &Log{filepath.Join(t.TempDir(), "state", "calls.jsonl"), 1000}
	for i := range 100 {
		if err := log.Add(Entry{Code: "line\n" + strconv.Itoa(i)}); err != nil {
			t.Fatal(err)
		}
	}
	recent := log.Recent(10)
	if len(recent) != 10 || recent[0].Code != "line\n90" || recent[9].Code != "line\n99" {
		t.Errorf("recent = %+v", recent)
	}
	files, _ := os.ReadDir(filepath.Dir(log.path))
	for _, file := range files {
		if info, _ := file.Info(); len(files) != 2 || info.Size() > 1200 {
			t.Errorf("%d files, one of %d bytes", len(files), info.Size())
		}
	}
}

func TestATornOrNewerLineCostsNoOtherEntry(t *testing.T) {
	log := &Log{filepath.Join(t.TempDir(), "calls.jsonl"), 1000}
	if err := os.WriteFile(log.path, []byte(`{"format":2,"tool":"newer"}`+"\n"+`{"time":"20`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := log.Add(Entry{Tool: "next"}); err != nil {
		t.Fatal(err)
	}
	if recent := log.Recent(10); len(recent) != 1 || recent[0].Tool != "next" {
		t.Errorf("recent = %+v", recent)
	}
}
