package project

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const scriptCell = "# /// script\n# requires-python = \">=3.11\"\n# dependencies = [\n#   \"pandas<3\",\n#   \"dask[array]\",\n# ]\n# ///\nimport pandas"

func TestFindScript(t *testing.T) {
	for _, source := range []string{scriptCell, strings.ReplaceAll(scriptCell, "\n", "\r\n")} {
		script, err := FindScript([]string{"x = 1", source})
		if err != nil || script.Source != 1 || script.RequiresPython != ">=3.11" || !slices.Equal(script.Dependencies, []string{"pandas<3", "dask[array]"}) {
			t.Fatalf("got %+v, %v", script, err)
		}
		if got := script.Packages(); !slices.Equal(got, []string{"pandas", "dask", "array", "dask+array"}) {
			t.Errorf("packages: %q", got)
		}
	}
	for _, source := range []string{"# /// script\n# dependencies = []", "  # /// script\n  # ///", "# /// other\n# ///", "# /// script\nx = 1\n# ///"} {
		if script, err := FindScript([]string{source}); script != nil || err != nil {
			t.Errorf("%q: got %+v, %v", source, script, err)
		}
	}
	for want, sources := range map[string][]string{
		"more than one":   {scriptCell, scriptCell},
		"not valid TOML":  {"# /// script\n# dependencies = [\n# ///"},
		"list of strings": {"# /// script\n# dependencies = \"pandas\"\n# ///"},
	} {
		if _, err := FindScript(sources); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecipeTakesTheNearestAndMostExactDeclaration(t *testing.T) {
	const pyproject = "[project]\nname = 'p'\nversion = '1'\ndependencies = ['numpy']"
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"requirements.txt", "a", "nb/requirements.txt", "b"}, "nb/requirements.txt"},
		{[]string{"requirements.txt", "a", "pyproject.toml", pyproject}, "requirements.txt"},
		{[]string{"requirements.txt", "a", "pyproject.toml", pyproject, "uv.lock", ""}, "pyproject.toml uv.lock"},
		{[]string{"requirements-dev.txt", "a", "pyproject.toml", pyproject}, "pyproject.toml"},
		{[]string{"requirements-dev.txt", "a", "nb/pyproject.toml", "[tool.ruff]", ".python-version", "3.12"}, "requirements-dev.txt .python-version"},
		{[]string{"pyproject.toml", "[tool.uv.workspace]\nmembers = ['*']", "nb/pyproject.toml", pyproject, "uv.lock", ""}, "nb/pyproject.toml pyproject.toml uv.lock"},
	} {
		recipe, err := New(treeOf(append(c.files, "nb/x", "")...)).Folder("nb").Recipe(nil)
		var names []string
		for _, declared := range recipe.Declarations {
			names = append(names, declared.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.files, got, err, c.want)
		}
	}
	if _, err := New(treeOf("environment.yml", "dependencies: [numpy]")).Folder(".").Recipe(nil); !errors.Is(err, ErrUndeclared) {
		t.Errorf("conda alone: %v", err)
	}
}

func TestRecipeOfRequirementsShowsAllThatUVReads(t *testing.T) {
	got, err := New(treeOf(
		"requirements.txt", "-i https://index.example/simple\n-r more/base.txt # why\n-c pins.txt\n-e .[plot]\nrich==13 \\\n --hash=sha256:00\n",
		"more/base.txt", "--extra-index-url=https://extra.example\n-f wheels\nnumpy\n-r ../requirements.txt", "more/wheels/a-1-py3-none-any.whl", "",
		"pins.txt", "numpy<3", "environment.yml", "dependencies: [scipy]",
		"pyproject.toml", "[project]\nname = 'own'\ndependencies = ['pandas']\n[project.optional-dependencies]\nplot = ['own[draw]']\ndraw = ['altair']\nother = ['torch']",
	)).Folder(".").Recipe(nil)
	want := Recipe{
		Dir: ".",
		Files: map[string]string{
			"constraints.txt": "numpy<3\n",
			"requirements.txt": "--extra-index-url=https://extra.example\n--find-links ./more/wheels\nnumpy\n" +
				"-i https://index.example/simple\npandas\naltair\nrich==13   --hash=sha256:00\n",
		},
		Archives: []string{"more/wheels/a-1-py3-none-any.whl"},
		Packages: []string{"."},
		Declarations: []Declared{
			{"requirements.txt", "-i https://index.example/simple\n-r more/base.txt\n-c pins.txt\n-e .[plot]\nrich==13"},
			{"more/base.txt", "--extra-index-url=https://extra.example\n-f wheels\nnumpy\n-r ../requirements.txt"},
			{"pins.txt", "numpy<3"},
			{"pyproject.toml", "pandas\naltair"},
		},
		Indexes: Indexes{[]string{"https://index.example/simple", "https://extra.example", "wheels"}, true},
		Notes:   []string{"Not used: environment.yml."},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestRecipeRefusesWhatItCannotShow(t *testing.T) {
	for line, want := range map[string]string{
		"-r https://example.com/r.txt": "outside the project",
		"-r /srv/r.txt":                "outside the project",
		"-r ../r.txt":                  "cannot be read",
		"-r gone.txt":                  "cannot be read",
		"-e ../sibling":                "local package",
		"lib @ file:///srv/lib":        "local package",
	} {
		if _, err := New(treeOf("requirements.txt", line)).Folder(".").Recipe(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestRecipeOfAProject(t *testing.T) {
	const lock = "[[package]]\nname = \"lib\"\nsource = { editable = \"lib\" }\n\n[[package]]\nname = \"numpy\"\nversion = \"2.1\"\n" +
		"source = { registry = \"https://index.example/simple\" }\nwheels = [{ url = \"https://files.example/numpy.whl\" }]\n"
	recipe, err := New(treeOf(
		"pyproject.toml", "[project]\nname = 'p'\nversion = '1'\ndependencies = ['lib']\n[tool.uv.sources]\nlib = { path = 'lib', editable = true }",
		"lib/pyproject.toml", "[project]\nname = 'lib'\ndynamic = ['version']\ndependencies = ['numpy']", "uv.lock", lock,
	)).Folder(".").Recipe(nil)
	if err != nil || !recipe.Project || !recipe.Locked || recipe.Declarations[2] != (Declared{"uv.lock", "lib, numpy 2.1"}) {
		t.Fatalf("got %+v, %v", recipe, err)
	}
	if text := recipe.Files["lib/pyproject.toml"]; strings.Contains(text, "dynamic") || !strings.Contains(text, "version = '0'") {
		t.Errorf("uv would have to build:\n%s", text)
	}
	if want := []string{"https://files.example", "https://index.example/simple"}; !slices.Equal(recipe.Indexes.Locations, want) {
		t.Errorf("indexes: %q", recipe.Indexes.Locations)
	}
	if got := LockedFolders(lock); !maps.Equal(got, map[string]string{"lib": "lib"}) {
		t.Errorf("folders: %q", got)
	}
}

func TestRecipeOfAScriptIgnoresTheFiles(t *testing.T) {
	script, _ := FindScript([]string{"", "# /// script\n# dependencies = ['rich']\n# [[tool.uv.index]]\n# url = 'https://index.example'\n# default = true\n# ///"})
	recipe, err := New(treeOf("requirements.txt", "numpy")).Folder(".").Recipe(script)
	if err != nil || len(recipe.Declarations) != 1 || recipe.Declarations[0].Name != "cell 2" || !strings.Contains(recipe.Files["pyproject.toml"], "rich") ||
		!recipe.Indexes.ReplacesDefault || !slices.Equal(recipe.Notes, []string{"Not used: requirements.txt."}) {
		t.Errorf("got %+v, %v", recipe, err)
	}
}

// The same files must give the same Recipe, since an approval and the cache are bound to it.
func FuzzRecipe(f *testing.F) {
	f.Add(scriptCell)
	f.Add("-e .[a]\n-r requirements.txt\nx @ ./x.whl ; python_version<'4'\n-f .")
	f.Add("[project]\ndynamic = ['version']\n[project.optional-dependencies]\na = ['b @ ./b.whl']\n[tool.uv.workspace]\nmembers = ['*']")
	f.Fuzz(func(t *testing.T, text string) {
		script, _ := FindScript([]string{text})
		for _, files := range [][]string{{"requirements.txt", text, "pyproject.toml", text}, {"pyproject.toml", text, "uv.lock", text, "uv.toml", text}} {
			first, err := New(treeOf(files...)).Folder(".").Recipe(script)
			second, _ := New(treeOf(files...)).Folder(".").Recipe(script)
			if diff := cmp.Diff(first, second); err == nil && diff != "" {
				t.Error(diff)
			}
		}
	})
}
