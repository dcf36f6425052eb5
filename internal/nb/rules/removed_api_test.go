package rules

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

// notebookAmong prepares cells, parted by " ¦ ", in the folder nb of a project with some files: a name, its text, and so on.
func notebookAmong(cells string, files ...string) *Notebook {
	tree := fstest.MapFS{"nb/a.ipynb": {}}
	for i := 0; i < len(files); i += 2 {
		tree[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return Prepare(documentOf("python", strings.Split(cells, " ¦ ")...), project.New(tree).Folder("nb"))
}

func removedIn(t *testing.T, n *Notebook) string {
	t.Helper()
	var names []string
	for _, finding := range runRule(t, "removed_api", n) {
		name, _, _ := strings.Cut(finding.Subject, " (removed")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

const usualImports = "import numpy as np, pandas as pd, matplotlib.pyplot as plt ¦ "

func TestRemovedAPISaysWhenAndWhatInstead(t *testing.T) {
	wantFindings(t, "removed_api", notebookAmong(usualImports+"x = 1\nnp.float(x) ¦ import cgi\nplt.hist([1],\n  normed=True)"),
		"2:2 numpy.float (removed in NumPy 1.24; use float)", "3:1 cgi (removed in Python 3.13)",
		"3:2 matplotlib.pyplot.hist(normed=) (removed in Matplotlib 3.2; use density=)")
}

func TestRemovedAPI(t *testing.T) {
	for cells, want := range map[string]string{
		"from sklearn.cross_validation import KFold, cross_val_score\nKFold()": "sklearn.cross_validation",
		"import sklearn.grid_search":                           "sklearn.grid_search",
		"from sklearn import (svm,\n  grid_search)":            "sklearn.grid_search",
		"from sklearn.grid_search import *":                    "sklearn.grid_search",
		"import urllib2\nprint 'a'":                            "urllib2",
		"%tensorflow_version 1.x":                              "%tensorflow_version 1.x",
		"np.zeros(1, dtype=np.int)":                            "numpy.int",
		"xp = np ¦ f'{xp.NaN}'":                                "numpy.NaN",
		"c = plt.cm ¦ c.get_cmap('a')":                         "matplotlib.pyplot.cm.get_cmap",
		"%time np.product([1])":                                "numpy.product",
		"class A:\n  def f(self): return np.Inf":               "numpy.Inf",
		"plt.style.use('seaborn-whitegrid')":                   `matplotlib.pyplot.style.use(style="seaborn-whitegrid")`,
		"from pandas import read_csv as r\nr(p, squeeze=True)": "pandas.read_csv(squeeze=)",
		"try:\n  np.int\nexcept KeyError:\n  pass":             "numpy.int",
		"try:\n  pass\nexcept:\n  pass\nnp.int":                "numpy.int",
		"if a:\n  np.int":                                      "numpy.int",

		"d = pd.read_csv(p).dropna() ¦ e = d\ne.ix[0]":                         "pandas.DataFrame.ix",
		"d = pd.DataFrame()\nfor r in rows:\n  d = d.append(r)":                "pandas.DataFrame.append",
		"for p in ps:\n  d = pd.read_csv(p)\n  d.resample('M')":                `pandas.DataFrame.resample(rule="M")`,
		"d = pd.DataFrame()\nd = d.fillna(method='ffill')":                     "pandas.DataFrame.fillna(method=)",
		"d = pd.DataFrame()\nd.drop('a', 1)":                                   "pandas.DataFrame.drop(_, _)",
		"d = pd.DataFrame()\nd.drop('a', axis=1)\nd.drop('a', **k)":            "",
		"d = pd.DataFrame() ¦ d = []\nd.append(1)":                             "",
		"d = []\nif a:\n  d = pd.DataFrame()\nd.append(1)":                     "",
		"d = pd.DataFrame()\nfor d in lists:\n  d.append(1)":                   "",
		"d = pd.DataFrame()\ndef f(d): d.append(1)":                            "",
		"d = pd.DataFrame()\ndef f(): d.append(1)":                             "",
		"d = pd.DataFrame()\n[d.append(1) for d in lists]":                     "",
		"d = pd.DataFrame()\nd.mad.mean()\nd.lookup":                           "",
		"d = pd.DataFrame().values.tolist()\nd.append(1)":                      "",
		"d = [pd.DataFrame()]\nd.append(1)":                                    "",
		"d, e = pd.DataFrame(), []\ne.append(1)":                               "",
		"d = pd.read_csv(p, chunksize=9)\nd.append(1)":                         "",
		"d = pd.read_excel(p, sheet_name=None)\nd.iteritems()":                 "",
		"d = pd.DataFrame() ¦ %run a.py ¦ d.append(1)":                         "",
		"def f():\n  global d\n  d = []\nd = pd.DataFrame()\nf()\nd.append(1)": "",

		"np.float64, np.int_, a.np.float, 'np.float' # np.float":                                         "",
		"def f(np): return np.float":                                                                     "",
		"import cupy as np\nnp.float":                                                                    "",
		"import tensorflow.compat.v1 as tf\ntf.Session()":                                                "",
		"import tensorflow as tf\ntf.keras.layers.experimental":                                          "tensorflow.keras.layers.experimental",
		"os.environ['TF_USE_LEGACY_KERAS'] = '1'\nimport tensorflow as tf\ntf.keras.layers.experimental": "",
		"%env TF_USE_LEGACY_KERAS=1\nimport tensorflow as tf\ntf.keras.layers.experimental":              "",
		"from . import imp": "",
		"from numpy import * ¦ alltrue([float(1)])\ndef f(): return NaN":                                   "numpy.alltrue numpy.NaN",
		"from numpy import *\nfrom itertools import * ¦ product([1])":                                      "",
		"from numpy import *\ndef f(mat): return product(mat) ¦ from itertools import product":             "",
		"def f():\n  import numpy as xp\n  return xp.float(1)\ndef g(xp): xp.int(1)":                       "numpy.float",
		"def f():\n  from pandas import read_csv\n  read_csv(p, squeeze=True)":                             "pandas.read_csv(squeeze=)",
		"def f():\n  from numpy import product\n  product([1])":                                            "numpy.product",
		"for t in [int, float]: setattr(np, t.__name__, t) ¦ np.float, pd.np":                              "pandas.np",
		"old = sys.version_info < (3, 12) ¦ if old:\n  import imp":                                         "",
		"def f():\n  if hasattr(np, 'trapezoid'): return np.trapezoid\n  return np.trapz\ndef g(): np.int": "numpy.int",
		"if 'seaborn' in plt.style.available:\n  plt.style.use('seaborn')":                                 "",
		"if False:\n  np.int\nelse:\n  np.float\nif 0: import imp":                                         "numpy.float",
		"if conversion_rate > 1:\n  np.int":                                                                "numpy.int",
		"plt.style.use('seaborn-v0_8')\nplt.hist(f(normed=1))":                                             "",
		"np.float = float ¦ np.float(1)":                                                                   "",
		"pd.DataFrame.append = f\nd = pd.DataFrame()\nd.append(1)":                                         "",
		"sys.modules['sklearn.externals.six'] = six\nimport sklearn.externals.six":                         "",
		"try:\n  import cPickle\nexcept ImportError:\n  import pickle":                                     "",
		"try: np.trapezoid\nexcept AttributeError: np.trapz":                                               "",
		"try:\n  if a:\n    np.int\nexcept KeyError:\n  pass\nexcept:\n  pass":                             "",
		"if np.__version__ > '2':\n  pass\nelse:\n  np.trapz":                                              "",
		"f = np.trapezoid if hasattr(np, 'trapezoid') else np.trapz":                                       "",
		"%tensorflow_version 2.x":                                                                          "",
		"%%writefile a.py\nimport imp":                                                                     "",
	} {
		if got := removedIn(t, notebookAmong(usualImports+cells)); got != want {
			t.Errorf("%q: found %q, want %q", cells, got, want)
		}
	}
}

func TestRemovedAPIRespectsPins(t *testing.T) {
	const float, imp, lr = usualImports + "np.float", "import imp", "import keras\nkeras.optimizers.Adam(lr=1)"
	for _, c := range []struct {
		cells  string
		files  []string
		silent bool
	}{
		{float, []string{"requirements.txt", "numpy==1.23.5"}, true},
		{float, []string{"requirements.txt", "numpy==1.24.0"}, false},
		{float, []string{"requirements.txt", "numpy>=1.19\npandas<1"}, false},
		{float, []string{".python-version", "3.7.9"}, true},
		{"%pip install 'numpy<1.24' ¦ " + float, nil, true},
		{"%pip install numpy ¦ " + float, nil, false},
		{"!pip install numpy=={wanted} ¦ " + float, nil, true},
		{"%pip install -r old.txt ¦ " + float, []string{"nb/old.txt", "numpy~=1.19.0"}, true},
		{"%pip install -r new.txt ¦ " + float, []string{"nb/new.txt", "numpy"}, false},
		{"%pip install -r cloned/requirements.txt ¦ " + float, nil, true},
		{"# /// script\n# dependencies = ['numpy<1.20']\n# /// ¦ " + float, nil, true},
		{"# /// script\n# requires-python = '<3.12'\n# /// ¦ " + imp, nil, true},
		{imp, []string{"environment.yml", "dependencies: [python=3.11]"}, true},
		{imp, []string{"environment.yml", "dependencies: [python=3.12]"}, false},
		{"%tensorflow_version 1.x", []string{"requirements.txt", "tensorflow==1.15"}, false},
		{imp, []string{"nb/imp.py", ""}, true},
		{"import cgi", []string{"requirements.txt", "legacy-cgi"}, true},
		{lr, []string{"requirements.txt", "tensorflow-gpu==2.10.0"}, true},
		{"from keras import Sequential\nm = Sequential()\nm.predict_classes(x)", []string{"requirements.txt", "tensorflow==2.5.0"}, true},
		{"from keras import Sequential\nm = Sequential()\nm.predict_classes(x)", []string{"requirements.txt", "tensorflow==2.6.0"}, false},
		{lr, []string{"requirements.txt", "tensorflow==2.16.1"}, false},
	} {
		if got := removedIn(t, notebookAmong(c.cells, c.files...)); (got == "") != c.silent {
			t.Errorf("%q with %q: found %q", c.cells, c.files, got)
		}
	}
	wantFindings(t, "removed_api", notebookOf("python", "!pip install numpy==1.19.5", "import numpy\nnumpy.float"))
}

func FuzzRemovedAPI(f *testing.F) {
	f.Add("d = pd.read_csv('a.csv').copy()\ntry:\n  d.ix[0]\nexcept:\n  np.float = 1\nelse: import google.colab\n%run -i a")
	f.Add("if a:\r  plt.cm.get_cmap(\n'a')\n else:\n\tnp.int\nexcept")
	f.Fuzz(func(t *testing.T, source string) {
		n := notebookAmong(usualImports + source)
		for _, code := range []string{"removed_api", "platform_only", "missing_file"} {
			for _, finding := range runRule(t, code, n) {
				if lines := 1 + strings.Count(n.Code[finding.Cell-1].Source, "\n"); finding.Line < 1 || finding.Line > lines {
					t.Errorf("%s is at line %d of %d", code, finding.Line, lines)
				}
			}
		}
	})
}
