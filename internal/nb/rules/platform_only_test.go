package rules

import (
	"testing"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

func TestPlatformOnly(t *testing.T) {
	wantFindings(t, "platform_only", notebookOf("python", "from google.colab import files, drive\nimport google.colab.auth\nfrom google import colab",
		"from kaggle_secrets import UserSecretsClient", "%tensorflow_version 2.x\n%load_ext google.colab.data_table"),
		"1:1 google.colab", "1:2 google.colab", "1:3 google.colab", "2:1 kaggle_secrets", "3:1 %tensorflow_version", "3:2 google.colab")
	for _, source := range []string{
		"try:\n  from google.colab import files\nexcept ImportError:\n  files = None",
		"try:\n  %tensorflow_version 2.x\nexcept Exception:\n  pass",
		"try:\n  import google.colab\nexcept:\n  pass\nelse:\n  from google.colab import drive",
		"with contextlib.suppress(ImportError):\n  import google.colab",
		"if hosted: from google.colab import files",
		"def upload():\n  from google.colab import files",
		"from google.cloud import storage\nimport dlt",
	} {
		wantFindings(t, "platform_only", notebookOf("python", source))
	}
}

func TestNamesThatAHostSupplies(t *testing.T) {
	prepare := func(platform, kernel, file string, cells ...string) *Notebook {
		doc := documentOf("python", cells...)
		doc.Platform, doc.Kernel.Name = platform, kernel
		return Prepare(doc, project.New(fstest.MapFS{file: {}, "requirements.txt": {}}).Folder("src"))
	}
	for _, n := range []*Notebook{
		prepare("", "python3", "databricks.yml", "import pyspark\nspark, dbutils"),
		prepare("databricks", "python3", "databricks.yml", "import dlt\nspark, dbutils"),
		prepare("", "synapse_pyspark", "a", "import pyspark\nspark, mssparkutils\n%run setup"),
		prepare("", "pysparkkernel", "a", "import pyspark\nspark, sc"),
		prepare("databricks", "python3", "a", "from databricks.sdk.runtime import dbutils\ndbutils.fs"),
	} {
		for _, code := range []string{"undefined_name", "undeclared_import", "platform_only", "missing_file"} {
			wantFindings(t, code, n)
		}
	}
	wantFindings(t, "undefined_name", prepare("", "python3", "other/databricks.yml", "spark"), "1:1 `spark` in cell 1")
	wantFindings(t, "undefined_name", prepare("", "pysparkkernel", "a", "dbutils"), "1:1 `dbutils` in cell 1")
	wantFindings(t, "platform_only", prepare("databricks", "python3", "a", "import dlt\ndbutils.fs.ls('/')"), "1:1 dlt", "1:2 dbutils")
}
