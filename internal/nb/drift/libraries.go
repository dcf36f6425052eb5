package drift

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// The estimators of these libraries start afresh at each fit, whereas a network goes on training.
var estimatorLibraries = []string{"sklearn", "xgboost", "lightgbm", "catboost", "imblearn"}

var fitMethods = []string{"fit", "fit_transform", "fit_predict", "fit_resample"}

// makesEstimator reports whether a definition is an import from such a library, or made by one.
func (m *machine) makesEstimator(e *scope.Effect, source *object) bool {
	if e.Is(scope.Imported) {
		return slices.ContainsFunc(estimatorLibraries, func(library string) bool { return strings.Contains(m.now.text, library) })
	}
	return source != nil && source.estimator && !strings.Contains(m.now.text, "warm_start")
}

// forgetFit takes back an estimator's last fit when a use fits it again.
func (m *machine) forgetFit(name, method string) {
	if m.doubtful || !slices.Contains(fitMethods, method) {
		return
	}
	o := m.names[name].object
	if o == nil || !o.estimator || o.fittedBy == m.now {
		return
	}
	if o.value.previous != nil && o.value.step == o.fittedBy {
		o.value = o.value.previous
		m.now.setInput(name, o.value) // it may have been read as an argument
	}
	o.fittedBy = m.now
}

// returnsCopy reports whether a method that changes a list or a set leaves this variable alone.
func (m *machine) returnsCopy(name, method string) bool {
	kind := m.types[name]
	return (method == "append" || method == "add") && (kind == "DataFrame" || kind == "Series" || kind == "Index" || kind == "Tensor")
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	importedModule = regexp.MustCompile(`\b(?:from|import)\s+(\w+)`)
	// The functions of these change an argument only in the ways that package scope knows.
	knownLibraries = setOf(`IPython PIL altair bisect bokeh catboost collections copy csv cv2 dataclasses datetime decimal functools glob heapq imblearn ipywidgets
		itertools jax joblib json keras lightgbm logging math matplotlib networkx nltk numpy operator os pandas pathlib pickle plotly polars pprint pyarrow
		random re requests scipy seaborn shutil skimage sklearn statistics statsmodels string sympy sys tensorflow textwrap time torch torchvision tqdm
		transformers typing warnings xarray xgboost`)
	// So do the methods of these.
	knownTypes = setOf("list dict set defaultdict OrderedDict Counter deque ndarray DataFrame Series Index LazyFrame Figure Axes Logger")
	// What is read from these is the item itself, and no copy.
	containerTypes = setOf("list dict tuple defaultdict OrderedDict deque SimpleNamespace Namespace")
	// A method that starts with one of these words is taken only to look.
	lookingVerbs = setOf("head tail show plot describe summary info predict score evaluate transform get to print display render draw save count keys values items")
)

func isForeign(importStatement string) bool {
	return slices.ContainsFunc(importedModule.FindAllStringSubmatch(importStatement, -1), func(found []string) bool { return !knownLibraries[found[1]] })
}

func onlyLooks(method string) bool {
	verb, _, _ := strings.Cut(method, "_")
	return lookingVerbs[verb]
}
