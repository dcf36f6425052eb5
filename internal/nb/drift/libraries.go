package drift

import (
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
func (m *machine) forgetFit(e *scope.Effect) {
	if !e.Is(scope.Invoked) || m.doubtful || !slices.Contains(fitMethods, e.Attribute) {
		return
	}
	o := m.names[e.Name].object
	if o == nil || !o.estimator || o.fittedBy == m.now {
		return
	}
	if o.value.previous != nil && o.value.step == o.fittedBy {
		o.value = o.value.previous
	}
	o.fittedBy = m.now
}

// returnsCopy reports whether a method that changes a list or a set leaves this variable alone.
func (m *machine) returnsCopy(e *scope.Effect) bool {
	kind := m.types[e.Name]
	return (e.Attribute == "append" || e.Attribute == "add") && (kind == "DataFrame" || kind == "Series" || kind == "Index" || kind == "Tensor")
}
