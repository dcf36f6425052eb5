package project

import (
	"flag"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func treeOf(pairs ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return tree
}

func TestDeclarationsStopAtTheRepository(t *testing.T) {
	tree := treeOf("requirements.txt", "", "repo/.git", "gitdir: elsewhere", "repo/uv.lock", "", "repo/Dockerfile", "",
		"repo/a/b/requirements-dev.txt", "", "repo/a/b/notes.txt", "", "repo/a/setup.py/folder", "", "repo/c/setup.py", "", "loose/x", "")
	tree["repo/a/b/Pipfile"] = &fstest.MapFile{Mode: fs.ModeNamedPipe}
	for dir, want := range map[string][]string{
		"repo/a/b": {"repo/a/b/requirements-dev.txt", "repo/Dockerfile", "repo/uv.lock"},
		"loose":    {"requirements.txt"},
		"../out":   nil,
		"/":        nil,
	} {
		if got := New(tree).Folder(dir).Declarations(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}

// samples each have a first file to read, and modules that it must and must not provide.
var samples = []struct {
	language, provided, absent string
	files                      []string
}{
	{python, "sklearn yaml rich flask mylib wheeled repo named dask pyarrow hashed included", "commented pinned", []string{
		"requirements.txt", "Scikit_Learn>=1 # commented\nPyYAML ; python_version<'4'\n--index-url https://example.org\n-c pins.txt\nrich (>=1)\n" +
			"-e git+https://example.org/a/b.git#egg=mylib\nhttps://example.org/wheeled-1.0-py3-none-any.whl\ngit+ssh://git@example.org/a/repo.git@v1\n" +
			"named @ https://example.org/x.zip\ndask[dataframe]\nhashed==1 \\\n  --hash=sha256:00\n-r sub/more.in\nFlask",
		"sub/more.in", "included\n-r ../requirements.txt", "pins.txt", "pinned"}},
	{python, "rich", "numpy", []string{"requirements.txt", "-e ./lib[dev]", "lib/setup.cfg", "[options]\ninstall_requires = rich"}},
	{python, "torch cv2 rich numpy", "glmnet pandas", []string{"environment.yml", "dependencies:\n- conda-forge::pytorch >=2\n- opencv=4\n- r-glmnet\n- pip:\n  - rich==1"}},
	{rlang, "glmnet limma", "dplyr", []string{"environment.yaml", "dependencies: [r-glmnet, bioconductor-edger]"}},
	{python, "lab rich bs4 pytest", "hatchling", []string{"pyproject.toml", "[build-system]\nrequires=['hatchling']\n[project]\nname='lab'\ndependencies=['rich>1']\n" +
		"optional-dependencies.web=['beautifulsoup4']\n[dependency-groups]\ndev=['pytest', {include-group='x'}]"}},
	{python, "rich dotenv", "numpy", []string{"pyproject.toml", "[tool.poetry.dependencies]\nrich='^1'\n[tool.poetry.group.dev.dependencies]\npython-dotenv={version='1'}"}},
	{python, "rich", "numpy", []string{"pyproject.toml", "[project]\ndynamic=['dependencies']\n[tool.setuptools.dynamic]\ndependencies={file=['deps.in']}", "deps.in", "rich"}},
	{python, "rich PIL", "numpy", []string{"setup.py", "from setuptools import setup\nNEEDS = [\n 'rich>=1',\n]\nsetup(install_requires=NEEDS, extras_require={'a': ['Pillow']})"}},
	{python, "rich polars pytest", "numpy", []string{"setup.cfg", "[flake8]\nignore = numpy\n[options]\ninstall_requires =\n  rich>=1\n  polars\n[options.extras_require]\ntest = pytest"}},
	{python, "rich pytest", "url", []string{"Pipfile", "[[source]]\nurl='x'\n[packages]\nrich='*'\n[dev-packages]\npytest='*'"}},
	{python, "rich", "hash", []string{"Pipfile.lock", `{"_meta":{"hash":{}},"default":{"rich":{"version":"==1"}}}`}},
	{python, "rich", "numpy", []string{"uv.lock", "version = 1\n[[package]]\nname = \"rich\""}},
	{python, "rich", "numpy", []string{"poetry.lock", "[[package]]\nname = \"rich\"\n[package.extras]\nall = [\"numpy\"]"}},
	{python, "rich", "numpy", []string{"pylock.toml", "[[packages]]\nname = 'rich'"}},
	{python, "rich polars", "numpy", []string{"pixi.toml", "[dependencies]\nrich='*'\n[feature.a.pypi-dependencies]\npolars='*'"}},
	{python, "yaml rich", "numpy", []string{"pixi.lock", "packages:\n- conda: https://example.org/a/_openmp_mutex-4.5-2_gnu.tar.bz2\n- conda: https://example.org/a/pyyaml-6.0-h1_0.conda\n- pypi: https://example.org/x.whl\n  name: rich"}},
	{python, "rich", "numpy", []string{"conda-lock.yml", "package:\n- name: rich\n  version: '1'"}},
	{python, "rich polars lxml h5py", "pandas", []string{"Dockerfile", "FROM python:3.12-slim AS base\nRUN apt-get install -y python3-lxml && \\\n# why\n python -m pip install -q 'rich>1' -r /tmp/deps.in\nFROM base\nRUN conda install -c pandas h5py", "deps.in", "polars"}},
	{rlang, "glmnet sf", "dplyr", []string{"Dockerfile", "FROM rocker/r-ver:4\nRUN R -e \"install.packages('glmnet')\" && install2.r sf"}},
	{rlang, "data.table", "dplyr", []string{"renv.lock", `{"R":{},"Packages":{"data.table":{"Version":"1"}}}`}},
	{rlang, "mine sf glmnet", "dplyr", []string{"DESCRIPTION", "Package: mine\nTitle: dplyr\nImports: sf (>= 1),\n    glmnet"}},
	{rlang, "sf tool glmnet", "dplyr", []string{"install.R", "p <- c('sf')\ninstall.packages(p)\nremotes::install_github('a/tool@v1')\npacman::p_load(glmnet)"}},
	{julia, "CSV Mine", "Plots", []string{"Project.toml", "name='Mine'\n[deps]\nCSV='1'"}},
	{julia, "CSV", "Plots", []string{"Manifest.toml", "[[deps.CSV]]\nuuid='1'"}},
}

func TestWhatFilesDeclareInAnyEncoding(t *testing.T) {
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	wide := func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(windows(text))) {
			data = append(data, byte(unit), byte(unit>>8))
		}
		return string(data)
	}
	for _, sample := range samples {
		for _, encode := range []func(string) string{strings.Clone, windows, wide} {
			tree := treeOf(sample.files...)
			for _, file := range tree {
				file.Data = []byte(encode(string(file.Data)))
			}
			environment := New(tree).Folder(".").Environment(sample.language)
			if environment == nil {
				t.Errorf("%q was not understood", sample.files)
				break
			}
			for module := range strings.FieldsSeq(sample.provided + " " + sample.absent) {
				if want := slices.Contains(strings.Fields(sample.provided), module); environment.Provides(module) != want {
					t.Errorf("%s provides %s: want %v", sample.files[0], module, want)
				}
			}
		}
	}
}

func TestFilesThatMayDeclareMoreSilenceTheRest(t *testing.T) {
	for _, file := range [][]string{
		{"requirements-a.txt", "-r missing.txt"},
		{"requirements-a.txt", "-r ../outside.txt"},
		{"requirements-a.txt", "-r https://example.org/r.txt"},
		{"requirements-a.txt", "-e ../sibling"},
		{"requirements-a.txt", "${PACKAGE}"},
		{"requirements-a.txt", strings.Repeat("a\n", maxDeclarationBytes)},
		{"environment.yml", "dependencies: [anaconda]"},
		{"environment.yml", "dependencies: {"},
		{"pyproject.toml", "[project]\ndynamic=['dependencies']"},
		{"pyproject.toml", "a=" + strings.Repeat("[", 100_000)},
		{"setup.py", "setup(install_requires=open('r').readlines())"},
		{"setup.py", "r = []\nr.extend(load())\nsetup(install_requires=r)"},
		{"setup.py", "setup(**options)"},
		{"Dockerfile", "FROM jupyter/scipy-notebook"},
		{"Dockerfile", "FROM python\nRUN bash install.sh"},
	} {
		if New(treeOf(append(file, "requirements.txt", "rich")...)).Folder(".").Environment(python) != nil {
			t.Errorf("%.60q was taken for complete", file)
		}
	}
}

type countingFS struct {
	fstest.MapFS
	opened atomic.Int32
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opened.Add(1)
	return c.MapFS.Open(name)
}

func TestEachFileIsReadOnce(t *testing.T) {
	files := &countingFS{MapFS: treeOf("requirements.txt", "rich")}
	project := New(files)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() { project.Folder(fmt.Sprint(i)).Environment(python).With([]string{"polars"}) })
	}
	group.Wait()
	if got := files.opened.Load(); got != 1 {
		t.Errorf("opened %d times", got)
	}
	if project.Folder(".").Environment(python).Provides("polars") {
		t.Error("one notebook's install reached another")
	}
}

func readsAlike(t rapid.TB, name, text string) {
	for _, language := range []string{python, rlang, julia} {
		read := func() string { return fmt.Sprint(New(treeOf(name, text)).Folder(".").Environment(language)) }
		if first, second := read(), read(); first != second {
			t.Fatalf("%s %q was read in two ways", name, text)
		}
	}
}

func TestDamagedFilesAreReadSafely(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := samples[rapid.IntRange(0, len(samples)-1).Draw(t, "sample")].files
		from := rapid.IntRange(0, len(files[1])).Draw(t, "from")
		to := rapid.IntRange(from, len(files[1])).Draw(t, "to")
		readsAlike(t, files[0], files[1][:from]+rapid.StringOf(rapid.RuneFrom([]rune("[]{}-=:#\\\"' \n.a/é"))).Draw(t, "insert")+files[1][to:])
	})
}

func FuzzDeclarations(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint(i), sample.files[1])
	}
	f.Fuzz(func(t *testing.T, i uint, text string) { readsAlike(t, samples[i%uint(len(samples))].files[0], text) })
}

func BenchmarkRequirements(b *testing.B) {
	for _, lines := range []int{1_000, 100_000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "package-%06d[extra]>=1.0 # why\n", i)
		}
		tree := treeOf("requirements.txt", text.String())
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				New(tree).Folder(".").Environment(python)
			}
		})
	}
}
