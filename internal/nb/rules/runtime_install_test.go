package rules

import (
	"strings"
	"testing"
)

func TestInstallForms(t *testing.T) {
	// Each source maps to its packages, with + if it may install others, or to - if it installs nothing.
	for language, cases := range map[string]map[string]string{
		"python": {
			"pip install rich": "rich",
			"%pip install -U 'a[x]>=1' b==2 -i https://example.org":   "a b",
			"!pip3 -q install a > /dev/null 2>&1":                     "a",
			"!{sys.executable} -m pip install a":                      "a",
			"!cd x && sudo -H A=1 /opt/bin/python3.9 -mpip install a": "a",
			"!pip install -r r.txt":                                   "+",
			"!pip install -e . {name}":                                "+",
			"!pip install git+https://example.org/o/a.git@v1":         "a+",
			"!uv pip install --system a":                              "a",
			"!uv add a":                                               "a",
			"%conda install -y -c bioconda conda-forge::a=1":          "a",
			"!micromamba env create -f e.yml":                         "+",
			"!apt-get -qq install -y python3-a $B":                    "a",
			"!npm i -g a":                                             "a",
			"%%bash\nset -e\nif true; then pip install a; fi":         "a",
			"!bash -c 'pip install a'":                                "a",
			`!Rscript -e 'install.packages("a")'`:                     "a",
			"%%R\ninstall.packages('a')":                              "a",
			"import os\nos.system('pip install a')":                   "a",
			"import subprocess as s\ns.run([sys.executable, '-m', 'pip', 'install', 'a', p])": "a+",
			"!pip list": "-", "!echo pip install a": "-", "!pip uninstall a": "-", "!pip install --help": "-",
			"!uv sync": "-", "!npm ci": "-", "!poetry install": "-", "!conda create -n e": "-",
			"# !pip install a": "-", "print('pip install a')": "-", "%%writefile f\npip install a": "-",
		},
		"r": {
			`install.packages(c("a", "b"), repos = "https://example.org")`: "a b",
			"install.packages(p)":                "+",
			"BiocManager::install('a')":          "a",
			"remotes::install_github('o/a@dev')": "a+",
			"pak::pak('a')":                      "a",
			"system2('pip', c('install', 'a'))":  "a",
			"renv::restore()":                    "-",
			"installed.packages()":               "-",
		},
		"julia": {
			`using Pkg; Pkg.add(["A", "B"])`: "A B",
			`Pkg.add(name="A", version="1")`: "A",
			"]add A@1 B":                     "A B",
			"Pkg.instantiate()":              "-",
			"] status":                       "-",
		},
	} {
		for source, want := range cases {
			got := "-"
			if installs := notebookOf(language, source).Installs; len(installs) == 1 {
				if got = strings.Join(installs[0].Packages, " "); installs[0].Open {
					got += "+"
				}
			} else if len(installs) > 1 {
				got = "several"
			}
			if got != want {
				t.Errorf("%q installs %q, want %q", source, got, want)
			}
		}
	}
}

func TestRuntimeInstallPointsAtItsLine(t *testing.T) {
	wantFindings(t, "runtime_install", notebookOf("python", "x = 1", "%%bash\nls\npip install \\\n  a", "%%R\n\nBiocManager::install('b')"),
		"2:3 pip install a", `3:3 BiocManager::install("b")`)
}

func TestInstallOfWhatIsDeclaredIsInfo(t *testing.T) {
	for source, want := range map[string]string{
		"%pip install -r requirements.txt": Info, "!pip install -qUr a.txt --requirement=b.txt": Info, "!uv pip install -ra.txt": Info,
		"%pip install -e '..[dev]'": Info, "%conda env update -f environment.yml": Info,
		"%pip install -r a.txt rich": "", "%pip install $wanted": "", "%pip install git+https://example.org/a.git": "",
	} {
		if found := runRule(t, "runtime_install", notebookOf("python", source)); len(found) != 1 || found[0].Severity != want {
			t.Errorf("%q: found %+v, want the severity %q", source, found, want)
		}
	}
}
