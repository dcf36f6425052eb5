package freshenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

type workspace struct {
	*testing.T
	dir, cache string
}

// newWorkspace has the real uv, and a folder of wheels as its only index.
func newWorkspace(t *testing.T, files ...string) workspace {
	w := workspace{t, t.TempDir(), t.TempDir()}
	for _, variable := range kerneltest.OfflineUV(t, w.cache, "tiny-1.0", "tiny-2.0", "extra-1.0") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	w.write(append(files, "nb/a.ipynb", "")...)
	return w
}

func (w workspace) write(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(w.dir, pair[0])
		if _ = os.MkdirAll(filepath.Dir(name), 0o700); os.WriteFile(name, []byte(pair[1]), 0o600) != nil {
			w.Fatal("cannot write", name)
		}
	}
}

func (w workspace) plan(sources ...string) (*Plan, error) {
	return NewPlan(Notebook{Files: os.DirFS(w.dir), Top: w.dir, Dir: "nb", Sources: sources})
}

func (w workspace) take(sources ...string) *Environment {
	w.Helper()
	plan, err := w.plan(sources...)
	if err != nil {
		w.Fatal(err)
	}
	e, err := plan.Take(w.Context())
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(e.Release)
	return e
}

func (w workspace) wantPrints(e *Environment, code, want string) {
	w.Helper()
	if out, _ := exec.Command(e.Python(), "-B", "-c", code).CombinedOutput(); !strings.Contains(string(out), want) {
		w.Errorf("%s: got %s, want %s", code, out, want)
	}
}

func (w workspace) listing() (names []string) {
	_ = filepath.WalkDir(w.dir, func(name string, _ os.DirEntry, _ error) error { names = append(names, name); return nil })
	return names
}

const ownPackage = "[project]\nname = 'own'\ndynamic = ['version']\nrequires-python = '>=3.9'\ndependencies = ['tiny<2']\n" +
	"[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n"

func TestEachDeclarationIsInstalledAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		files, cells []string
		imports      string
	}{
		"requirements": {files: []string{"requirements.txt", "tiny\n-c pins.txt", "pins.txt", "tiny==1.0"}, imports: "tiny"},
		"editable":     {files: []string{"requirements.txt", "-e .", "pyproject.toml", ownPackage, "own/__init__.py", ""}, imports: "tiny, own"},
		"pyproject":    {files: []string{"pyproject.toml", ownPackage, "src/own/__init__.py", ""}, imports: "tiny, own"},
		"script":       {files: []string{"requirements.txt", "extra"}, cells: []string{"# /// script\n# dependencies = ['tiny==1.0']\n# ///"}, imports: "tiny"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, c.files...)
			before := w.listing()
			w.wantPrints(w.take(c.cells...), "import "+c.imports+"; print('version', tiny.version); import extra", "version 1.0")
			w.wantPrints(w.take(c.cells...), "import extra", "No module named 'extra'")
			if after := w.listing(); !slices.Equal(before, after) {
				t.Errorf("the workspace now holds %q", after)
			}
		})
	}
}

func TestALockDecidesTheVersions(t *testing.T) {
	w := newWorkspace(t, "pyproject.toml", "[project]\nname = 'own'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['tiny>=1']")
	lock := exec.Command("uv", "lock", "--upgrade-package=tiny==1.0")
	lock.Dir = w.dir
	if out, err := lock.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	w.wantPrints(w.take(), "import tiny; print('version', tiny.version)", "version 1.0")
}

func TestTheCacheGivesOnlyWhatIsAsItWasBuilt(t *testing.T) {
	w := newWorkspace(t, "requirements.txt", "tiny")
	first := w.take()
	if w.take().dir == first.dir {
		t.Fatal("two callers share an environment")
	}
	mark := filepath.Join(first.venv(), "mark")
	isKept := func(change func()) bool {
		_ = os.WriteFile(mark, nil, 0o600)
		change()
		first.Release()
		first = w.take()
		_, err := os.Stat(filepath.Join(first.venv(), "mark"))
		return err == nil
	}
	old := time.Now().Add(-maxAge - time.Hour)
	if !isKept(func() {}) {
		t.Error("it was built again")
	}
	if isKept(func() { _ = os.WriteFile(filepath.Join(first.sitePackages(), "added.py"), nil, 0o600) }) {
		t.Error("what a notebook installed was kept")
	}
	if isKept(func() { _ = os.Chtimes(first.dir, old, old) }) {
		t.Error("an old one was kept")
	}
	if isKept(func() { w.write("requirements.txt", "tiny==1.0") }) {
		t.Error("a changed declaration got the same one")
	}
}

func TestAPlanShowsAllAndRunsNothing(t *testing.T) {
	w := newWorkspace(t, "requirements.txt", "--extra-index-url http://127.0.0.1:1/simple\ntiny>=1\n./a-1-py3-none-any.whl", "a-1-py3-none-any.whl", "one")
	plan, err := w.plan()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"requirements.txt:\n", "  tiny>=1", "Indexes: http://127.0.0.1:1/simple, " + w.cache, "Local archives: a-1-py3-none-any.whl"} {
		if !strings.Contains(plan.Description(), want) || strings.Contains(plan.Description(), "PyPI") {
			t.Errorf("want %q in:\n%s", want, plan.Description())
		}
	}
	if entries, _ := os.ReadDir(w.cache); len(entries) != 2 { // the wheels, and uv's settings
		t.Errorf("the cache holds %v", entries)
	}
	w.write("a-1-py3-none-any.whl", "two")
	if changed, _ := w.plan(); changed.Description() == plan.Description() {
		t.Error("an approval would cover another archive")
	}
	if _, err := plan.Take(t.Context()); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	w := newWorkspace(t)
	if _, err := w.plan(); err == nil || !strings.Contains(err.Error(), "Nothing declares") {
		t.Errorf("got %v", err)
	}
	w.write("requirements.txt", "tiny==3")
	plan, _ := w.plan()
	if _, err := plan.Take(t.Context()); err == nil || !strings.Contains(err.Error(), "tiny==3") {
		t.Errorf("got %v", err)
	}
	t.Setenv("PATH", "")
	if _, err := w.plan(); err == nil || !strings.Contains(err.Error(), "needs uv") {
		t.Errorf("got %v", err)
	}
}
