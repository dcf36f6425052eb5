package rules

import (
	"testing"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

func TestUndeclaredImport(t *testing.T) {
	type files = map[string]string
	pandas := files{"requirements.txt": "pandas==2.2"}
	cases := []struct {
		name, language, platform string
		files                    files
		cells, want              []string
	}{
		{"once, at the first import", "python", "", pandas, []string{"import pandas\nimport seaborn as sns", "import seaborn"}, []string{"1:2 seaborn"}},
		{"names the package", "python", "", pandas, []string{"import sklearn, cv2"}, []string{"1:1 sklearn (scikit-learn)", "1:1 cv2 (opencv-python)"}},
		{"standard library, kernel and dependencies", "python", "", pandas, []string{"from __future__ import annotations\nimport os, urllib2, IPython, numpy, dateutil\nfrom . import x"}, nil},
		{"no file", "python", "", files{".python-version": "3.12"}, []string{"import seaborn"}, nil},
		{"a file of another language", "python", "", files{"Project.toml": "[deps]"}, []string{"import seaborn"}, nil},
		{"only tool settings", "python", "", files{"pyproject.toml": "[tool.ruff]\nline-length = 99"}, []string{"import seaborn"}, nil},
		{"a broken file", "python", "", files{"requirements.txt": "pandas", "pyproject.toml": "[project"}, []string{"import seaborn"}, nil},
		{"guarded", "python", "", pandas, []string{"try:\n    import seaborn\nexcept ImportError:\n    pass"}, nil},
		{"installed", "python", "", pandas, []string{"%pip install -q scikit-learn==1.5", "import sklearn, scipy, rich"}, []string{"2:1 rich"}},
		{"declared inline", "python", "", pandas, []string{"# /// script\n# dependencies = [\"seaborn>=0.13\"]\n# ///", "import seaborn, rich"}, []string{"2:1 rich"}},
		{"installed from a variable", "python", "", pandas, []string{"!pip install $wanted", "import rich"}, nil},
		{"local modules", "python", "", files{"requirements.txt": "", "nb/util.py": "", "src/lab/__init__.py": "", "torch/notes.ipynb": ""}, []string{"import util, lab, torch"}, []string{"1:1 torch"}},
		{"written by the notebook", "python", "", pandas, []string{"%%writefile helper.py\nx = 1", "!wget https://example.org/a/tool.py", "import helper, tool, other"}, []string{"3:1 other"}},
		{"a changed search path", "python", "", pandas, []string{"import sys\nsys.path.append('../lib')\nimport mine, torch"}, []string{"1:3 torch"}},
		{"found by a package", "python", "", pandas, []string{"!pip install findspark", "import pyspark"}, nil},
		{"Colab's own module", "python", "", pandas, []string{"from google.colab import drive"}, nil},
		{"other names of files", "python", "", files{"dev-requirements.txt": "rich", "requirements/notebooks.txt": "seaborn"}, []string{"import rich, seaborn, torch"}, []string{"1:1 torch"}},
		{"shared namespaces", "python", "", files{"requirements.txt": "google-cloud-storage\nazure-identity"},
			[]string{"from google.cloud import storage, bigquery, exceptions\nimport google.auth, google.cloud.pubsub_v1\nfrom azure.storage.blob import BlobClient\nimport azure.identity, azure.core"},
			[]string{"1:1 google.cloud.bigquery (google-cloud-bigquery)", "1:2 google.cloud.pubsub (google-cloud-pubsub)", "1:3 azure.storage.blob (azure-storage-blob)"}},
		{"a toolkit of Matplotlib", "python", "", files{"requirements.txt": "matplotlib"}, []string{"from mpl_toolkits import mplot3d\nfrom mpl_toolkits.basemap import Basemap"}, []string{"1:2 mpl_toolkits.basemap (basemap)"}},
		{"brought into a namespace", "python", "", files{"requirements.txt": "pandas-gbq"}, []string{"from google.cloud import bigquery\nimport google.auth"}, nil},
		{"Databricks", "python", "databricks", pandas, []string{"import pyspark, dlt, torch"}, []string{"1:1 torch"}},
		{"R", "r", "", files{"install.R": `install.packages(c("tidyverse"))`}, []string{"library(dplyr)\nlibrary(MASS)\nlibrary(glmnet)"}, []string{"1:3 glmnet"}},
		{"R with Python's file", "r", "", pandas, []string{"library(glmnet)"}, nil},
		{"Julia", "julia", "", files{"Project.toml": "[deps]\nCSV = \"1\"", "Manifest.toml": "[[deps.Tables]]"}, []string{"using CSV, Random, Tables"}, []string{"1:1 Tables"}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			tree := fstest.MapFS{"nb/a.ipynb": {}}
			for name, text := range c.files {
				tree[name] = &fstest.MapFile{Data: []byte(text)}
			}
			doc := documentOf(c.language, c.cells...)
			doc.Platform = c.platform
			wantFindings(t, "undeclared_import", Prepare(doc, project.New(tree).Folder("nb")), c.want...)
		})
	}
	wantFindings(t, "undeclared_import", notebookOf("python", "import seaborn"))
}
