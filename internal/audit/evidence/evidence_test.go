package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/notebook"
)

const notebookPath = "nb/a <&> é.ipynb"

// lab is a workspace with one notebook and one environment file.
type lab struct {
	*testing.T
	dir string
}

func newLab(t *testing.T) lab {
	l := lab{t, t.TempDir()}
	l.write(notebookPath, `{"cells":[]}`)
	l.write("requirements.txt", "pandas")
	return l
}

func (l lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) path(name string) string { return resolve(l.dir, name) }

func (l lab) write(name, text string) {
	l.Helper()
	l.must(errors.Join(os.MkdirAll(filepath.Dir(l.path(name)), 0o700), os.WriteFile(l.path(name), []byte(text), 0o600)))
}

func (l lab) read(name string) string {
	l.Helper()
	data, err := os.ReadFile(l.path(name))
	l.must(err)
	return string(data)
}

func (l lab) config() settings.Notebook {
	return settings.Notebook{Root: l.path("evidence"), RootConfined: true}
}

func (l lab) capture(data string, issues ...notebook.Issue) Capture {
	files := os.DirFS(l.dir)
	return NewCapture(Source{
		Path: notebookPath, Data: []byte(data), Analysis: notebook.Analysis{Format: 4, Issues: issues},
		Files: files, FilesPath: notebookPath, Declarations: notebook.NewProject(files).Declarations(notebookPath),
	}, time.Now())
}

func (l lab) trySave(data string, issues ...notebook.Issue) (Saved, error) {
	store, err := OpenStore(l.dir, l.config())
	l.must(err)
	defer store.Close()
	return store.Save(l.capture(data, issues...), []byte(data))
}

func (l lab) save(issues ...notebook.Issue) Saved {
	l.Helper()
	saved, err := l.trySave(l.read(notebookPath), issues...)
	l.must(err)
	return saved
}

func (l lab) verify(record string) Verification {
	l.Helper()
	result, err := Verify(l.dir, record, l.config())
	l.must(err)
	return result
}

func (l lab) object() string {
	return "evidence/store/objects/" + digest([]byte(l.read(notebookPath)))
}

func (l lab) wantCode(err error, code fault.Code) {
	l.Helper()
	if err == nil || fault.Of(err, "").Code != code {
		l.Errorf("got %v, want %s", err, code)
	}
}

func TestIDsHashCanonicalJSON(t *testing.T) {
	want := "art-" + digest([]byte("[[\"env\",\"<&>é\u2028\x7f\\u001f\\n\\\"\"]]"))[:12]
	if got := deriveID("art", "env", "<&>é\u2028\x7f\x1f\n\""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	l := newLab(t)
	sum := digest([]byte(l.read(notebookPath)))
	id := "ev-" + digest([]byte(`[["notebook-capture","` + notebookPath + `","sha256:` + sum + `"]]`))[:12]
	if got := l.save(); got != (Saved{id, "evidence/records/" + id + ".rep.json"}) {
		t.Errorf("got %v, want the id %s", got, id)
	}
	if l.read(l.object()) != l.read(notebookPath) {
		t.Error("the object differs from the notebook")
	}
}

func TestRecordFitsTheSchema(t *testing.T) {
	l := newLab(t)
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	saved := l.save(
		notebook.Issue{Code: "a", Severity: "info", Detail: strings.Repeat("é", 5000)},
		notebook.Issue{Code: "b", Severity: "warning"},
		notebook.Issue{Code: "c", Severity: "error", Detail: token})
	record := l.read(saved.RecordPath)
	for i, status := range []string{"pass", "warn", "fail"} {
		if want := fmt.Sprintf(`"chk-nb-%d","check":"other","status":"%s"`, i+1, status); !strings.Contains(strings.Join(strings.Fields(record), ""), want) {
			t.Errorf("the record lacks %s", want)
		}
	}
	if strings.Contains(record, token) || !l.verify(saved.EvidenceID).OK() {
		t.Errorf("unsound record:\n%s", record)
	}
	compat.Validate(t, "rep-v1.schema.json", []byte(record))
}

func TestEachEnvironmentGetsItsOwnRecord(t *testing.T) {
	l := newLab(t)
	var all []Saved
	for _, change := range []func(){
		func() {},
		func() { l.write("requirements.txt", "polars") },
		func() { l.write("nb/uv.lock", "") },
		func() { l.must(errors.Join(os.Remove(l.path("requirements.txt")), os.Remove(l.path("nb/uv.lock")))) },
	} {
		change()
		saved := l.save()
		record := l.read(saved.RecordPath)
		if slices.Contains(all, saved) || !l.verify(saved.RecordPath).OK() {
			t.Fatalf("%v hides behind one of %v", saved, all)
		}
		if l.save() != saved || l.read(saved.RecordPath) != record {
			t.Fatal("capturing again changed the record")
		}
		all = append(all, saved)
	}
	l.write("requirements.txt", "pandas")
	if l.save() != all[0] {
		t.Error("the first environment did not get its record back")
	}
}

func TestCaptureWarnsAndWritesNothing(t *testing.T) {
	l := newLab(t)
	if got := l.capture("{}"); len(got.Warnings) != 0 || !slices.Equal(got.Environment, []File{{"requirements.txt", 6, digest([]byte("pandas"))}}) {
		t.Errorf("got %+v", got)
	}
	l.must(os.Remove(l.path("requirements.txt")))
	got := l.capture("{}", notebook.Issue{Code: "secret"}).Warnings
	if len(got) != 2 || !strings.Contains(got[0], "No environment declaration") || !strings.Contains(got[1], "credential") {
		t.Errorf("got %q", got)
	}
	store, err := OpenStore(l.dir, l.config())
	l.must(err)
	defer store.Close()
	_, err = store.Object(digest(nil))
	l.wantCode(err, fault.NotFound)
	_, err = store.Object("../../requirements.txt")
	l.wantCode(err, fault.InvalidInput)
	_, err = store.Save(l.capture("{}"), []byte("other"))
	l.wantCode(err, fault.StoreError)
	_, err = Verify(l.dir, "ev-000000000000", l.config())
	l.wantCode(err, fault.NotFound)
	if _, err := os.Stat(l.path("evidence")); err == nil {
		t.Error("the store was created")
	}
}

func TestVerifyTellsChangesFromDamage(t *testing.T) {
	l := newLab(t)
	saved := l.save()
	l.write(notebookPath, "{}")
	l.write("nb/uv.lock", "")
	l.must(os.Remove(l.path("requirements.txt")))
	got := l.verify(saved.RecordPath)
	want := []FileState{{notebookPath, "notebook", Changed}, {"requirements.txt", "env", Gone}, {"nb/uv.lock", "env", Appeared}}
	if !got.Intact || got.Unchanged || !slices.Equal(got.Files, want) || !strings.Contains(got.Text(), "appeared   nb/uv.lock") {
		t.Errorf("got %+v", got)
	}

	edit := func(old, replacement string) func(lab, string) {
		return func(l lab, record string) { l.write(record, strings.ReplaceAll(l.read(record), old, replacement)) }
	}
	for name, damage := range map[string]func(lab, string){
		"changed object": func(l lab, _ string) { l.write(l.object(), "x") },
		"missing object": func(l lab, _ string) { l.must(os.Remove(l.path(l.object()))) },
		"cut record":     func(l lab, record string) { l.write(record, l.read(record)[:200]) },
		"other JSON":     func(l lab, record string) { l.write(record, `{"\u001b[2J":1}`) },
		"notebook path":  edit("nb/a", "nb/b"),
		"object path":    edit(`"objects/`, `"../`),
		"env path":       edit("requirements", "other"),
		"size":           edit(`"bytes": 12`, `"bytes": 13`),
		"status":         edit(`"fail"`, `"pass"`),
	} {
		l := newLab(t)
		saved := l.save(notebook.Issue{Code: "secret", Severity: "error"})
		damage(l, saved.RecordPath)
		if got := l.verify(saved.EvidenceID); got.Intact || !strings.Contains(got.Text(), "damaged") || strings.Contains(got.Text(), "\x1b") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestDamageIsNeverReplacedOrReturned(t *testing.T) {
	l := newLab(t)
	first := l.save()
	l.write(first.RecordPath, "{")
	if second := l.save(); second == first || !l.verify(second.RecordPath).OK() {
		t.Errorf("got %v", second)
	}
	l.write(l.object(), "x")
	_, err := l.trySave(l.read(notebookPath))
	l.wantCode(err, fault.StoreError)
	if l.read(l.object()) != "x" || l.read(first.RecordPath) != "{" {
		t.Error("a file was replaced")
	}
}

func TestStoreOutsideTheWorkspace(t *testing.T) {
	l := newLab(t)
	store, err := OpenStore(l.dir, settings.Notebook{Root: filepath.Join(t.TempDir(), "new")})
	l.must(err)
	data := l.read(notebookPath)
	saved, err := store.Save(l.capture(data), []byte(data))
	l.must(errors.Join(err, store.Close()))
	if got := l.verify(saved.RecordPath); !got.OK() {
		t.Errorf("a record was not checked against its own store: %+v", got)
	}
}
