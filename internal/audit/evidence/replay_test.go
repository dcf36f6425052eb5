package evidence

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/notebook"
)

func (l lab) saveReplay(verdict string, day int, issues ...notebook.Issue) Saved {
	l.Helper()
	store, err := OpenStore(l.dir, l.config())
	l.must(err)
	defer store.Close()
	capture := l.capture(l.read(notebookPath), issues...)
	capture.CapturedAt = time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC).Format(time.RFC3339)
	capture.Replay = &Replay{Verdict: verdict, Detail: "Cell 2: so."}
	saved, err := store.Save(capture, []byte(l.read(notebookPath)))
	l.must(err)
	return saved
}

func (l lab) lastVerdict() string {
	store, err := OpenStore(l.dir, l.config())
	l.must(err)
	defer store.Close()
	if last := store.LastReplay(l.capture(l.read(notebookPath))); last != nil {
		return last.Verdict
	}
	return ""
}

func TestTheLastReplayOfTheSameFilesCounts(t *testing.T) {
	l := newLab(t)
	plain := l.save()
	if got := l.lastVerdict(); got != "" {
		t.Errorf("a capture alone gives %q", got)
	}
	for day, verdict := range []string{"reproduces", "fails", "differs", "reproduces"} {
		saved := l.saveReplay(verdict, day+1)
		if checked := l.verify(saved.EvidenceID); saved == plain || !checked.OK() || *checked.Replay != (Replay{Verdict: verdict, Detail: "Cell 2: so."}) || l.lastVerdict() != verdict {
			t.Fatalf("%s: got %+v, and the last is %q", verdict, checked, l.lastVerdict())
		}
	}
	if l.save() != plain || l.verify(plain.RecordPath).Replay != nil {
		t.Error("a replay changed the plain capture")
	}
	for _, name := range []string{"requirements.txt", notebookPath} {
		before := l.read(name)
		if l.write(name, before+" "); l.lastVerdict() != "" {
			t.Errorf("the verdict outlived a change of %s", name)
		}
		l.write(name, before)
	}
}

// Release 0.1.0 calls a record damaged unless its id follows from the files alone.
func TestEachReplayKeepsItsVerdictUnderTheCapturesID(t *testing.T) {
	l := newLab(t)
	first, second, plain := l.saveReplay("fails", 1), l.saveReplay("runs", 2), l.save()
	for verdict, saved := range map[string]Saved{"fails": first, "runs": second} {
		if got := l.verify(saved.RecordPath); !got.OK() || got.EvidenceID != plain.EvidenceID || got.Replay.Verdict != verdict {
			t.Errorf("%s: %+v", verdict, got)
		}
	}
}

func TestAnAlteredVerdictIsDamage(t *testing.T) {
	l := newLab(t)
	saved := l.saveReplay("fails", 1)
	l.write(saved.RecordPath, strings.Replace(l.read(saved.RecordPath), "replay: fails", "replay: runs", 1))
	if l.verify(saved.EvidenceID).Intact || l.verify(saved.RecordPath).Intact || l.lastVerdict() != "" {
		t.Error("it is believed")
	}
}

func TestAReplaysRecordValidates(t *testing.T) {
	l := newLab(t)
	saved := l.saveReplay("differs", 1, slices.Repeat([]notebook.Issue{{Code: "no_seed", Severity: notebook.SeverityInfo}}, maxChecks)...)
	record := l.read(saved.RecordPath)
	if l.lastVerdict() != "differs" || strings.Count(record, `"checkId"`) != maxChecks || !strings.Contains(record, `"status": "warn"`) {
		t.Errorf("the findings crowd out the verdict:\n%s", record)
	}
	compat.Validate(t, "rep-v1.schema.json", []byte(record))
}

func TestAnInlineBlockIsADeclaration(t *testing.T) {
	for kind, warnings := range map[string]int{"code": 0, "markdown": 1} {
		data := `{"nbformat": 4, "cells": [{"cell_type": "` + kind + `", "source": "# /// script\n# dependencies = []\n# ///"}]}`
		if got := NewCapture(Source{Path: "a.ipynb", Data: []byte(data)}, time.Now()).Warnings; len(got) != warnings {
			t.Errorf("in %s: %q", kind, got)
		}
	}
}
