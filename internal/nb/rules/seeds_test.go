package rules

import (
	"fmt"
	"strings"
	"testing"
)

func TestSeedsAndDraws(t *testing.T) {
	const np, sk = "import numpy as np\n", "from sklearn.model_selection import KFold, train_test_split as split\n"
	const tts = "sklearn.model_selection.train_test_split"
	for _, c := range []struct{ language, source, seeds, noSeed, unseeded string }{
		{"python", "# nothing", "", "", ""},
		{"scala", "rand()", "", "", ""},
		{"python", "x = 'np.random.seed(1)'", "", "0:0", ""},
		{"python", np + "np.random.seed(None)\nnp.random.rand()", "", "1:3 numpy.random.rand", ""},
		{"python", np + "rnd = np.random\nrnd.seed(4)\nrnd.rand()", "numpy.random.seed=4", "", ""},
		{"python", "from numpy.random import *\nrandn(3)", "", "1:2 numpy.random.randn", ""},
		{"python", "from random import choice\ndef choice(): pass\nchoice()", "", "0:0", ""},
		{"python", np + "import random\nrandom.seed(S)\nnp.random.rand()", "random.seed=", "", "1:4 numpy.random.rand"},
		{"python", np + "np.random.seed(1)\nnp.random.default_rng()", "numpy.random.seed=1", "", "1:3 numpy.random.default_rng"},
		{"python", np + "np.random.RandomState(2).rand()", "numpy.random.RandomState=2", "", ""},
		{"python", sk + "KFold(); split(x, shuffle=False); split(x, **options)", "", "0:0", ""},
		{"python", sk + "split(x, random_state=None)", "", "1:2 " + tts, ""},
		{"python", sk + "split(x, random_state=0)\nsplit(y)", "random_state=0", "", "1:3 " + tts},
		{"python", np + sk + "np.random.seed(0)\nsplit(y); df.sample(frac=1)", "numpy.random.seed=0", "", ""},
		{"python", "model.sample(3)\ndf.sample(n=3)", "", "1:2 df.sample", ""},
		{"python", np + "from transformers import set_seed\nset_seed(1)\nnp.random.rand()", "transformers.set_seed=1", "", ""},
		{"python", np + "import torch\ndef set_seed(s): np.random.seed(s)\nset_seed(1)\ntorch.rand(1)", "numpy.random.seed= set_seed=1", "", "1:5 torch.rand"},
		{"python", np + "from keras import layers\nnp.random.seed(1)\nlayers.Dense(1)", "numpy.random.seed=1", "", ""},
		{"r", "x <- stats::rnorm(3)", "", "1:1 stats.rnorm", ""},
		{"r", "set.seed(7)\nsample(3)", "set.seed=7", "", ""},
		{"julia", "rand(3)", "", "1:1 rand", ""},
		{"julia", "using Random\nRandom.seed!(7)\nrand(3)", "Random.seed!=7", "", ""},
		{"julia", "rng = MersenneTwister(1)\nrand(rng)\nrandn()", "MersenneTwister=1", "", "1:3 randn"},
	} {
		t.Run(c.source, func(t *testing.T) {
			n := notebookOf(c.language, c.source)
			var seeds []string
			for _, seed := range n.Seeds {
				seeds = append(seeds, fmt.Sprintf("%s=%s", seed.Pattern, seed.Value))
			}
			if got := strings.Join(seeds, " "); got != c.seeds {
				t.Errorf("seeds are %q, want %q", got, c.seeds)
			}
			for code, want := range map[string]string{"no_seed": c.noSeed, "unseeded_generator": c.unseeded} {
				wantFindings(t, code, n, strings.FieldsFunc(want, func(r rune) bool { return r == ',' })...)
			}
		})
	}
}

func TestAliasesFollowTheNotebooksOrder(t *testing.T) {
	n := notebookOf("python", "def f(): random.random()", "import random", "from numpy import random\nrandom.random()", "random = Mine()\nrandom.random()")
	wantFindings(t, "no_seed", n, "1:1 random.random", "3:2 numpy.random.random")
}

func TestNoImports(t *testing.T) {
	wantFindings(t, "no_imports", notebookOf("python", "x = 'import os'"), "0:0")
	for _, source := range []string{"import os", "# nothing", "%run prep.py", "library(hdm)", "x = 1\n%R library(hdm)", "%%sql\nselect 1"} {
		wantFindings(t, "no_imports", notebookOf("python", source))
	}
}
