package rules

import "github.com/kerneltap/kerneltap/internal/nb/facts"

// pylabBindings are the names that %pylab binds.
var pylabBindings = []facts.Binding{
	{Name: "*", Path: "pylab"},
	{Name: "np", Path: "numpy"},
	{Name: "numpy", Path: "numpy"},
	{Name: "plt", Path: "matplotlib.pyplot"},
	{Name: "random", Path: "numpy.random"},
}

// starExport is some names, separated by spaces, and the module that they come from.
type starExport struct {
	module, names string
}

const (
	numpyRandomExports = "seed default_rng RandomState rand randn randint random_integers random_sample choice shuffle " +
		"permutation normal standard_normal uniform binomial poisson exponential gamma beta multivariate_normal multinomial"
	numpyExports = "load loadtxt genfromtxt fromfile save savez savetxt"
)

// starExports returns those names of `from module import *` that some rule cares about.
func starExports(module string) []starExport {
	switch module {
	case "random":
		return []starExport{{module, "seed Random" + pythonRandomDraws}}
	case "numpy.random":
		return []starExport{{module, "random sample " + numpyRandomExports}}
	case "numpy":
		return []starExport{{module, "random " + numpyExports}}
	case "pylab", "matplotlib.pylab":
		return []starExport{
			{"numpy", numpyExports}, {"numpy.random", "random " + numpyRandomExports}, {"matplotlib.pyplot", "imread savefig"},
		}
	case "matplotlib.pyplot":
		return []starExport{{module, "imread imsave savefig"}}
	case "pandas":
		return []starExport{{module, "read_csv read_table read_excel read_json read_parquet read_pickle"}}
	case "os":
		return []starExport{{module, "system popen chdir mkdir makedirs listdir path"}}
	case "os.path":
		return []starExport{{module, "join exists expanduser"}}
	case "pathlib":
		return []starExport{{module, "Path"}}
	case "subprocess":
		return []starExport{{module, "run call check_call check_output Popen"}}
	case "sklearn.model_selection":
		return []starExport{{module, "train_test_split KFold StratifiedKFold ShuffleSplit StratifiedShuffleSplit RandomizedSearchCV"}}
	case "sklearn.ensemble":
		return []starExport{{module, "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor"}}
	}
	return nil
}
