package charts

import (
	"context"
	"slices"
	"strings"
	"time"
)

const surveyDeadline = 10 * time.Second

// listModules prints those of its arguments that could be imported, and imports none.
const listModules = "import sys, importlib.util as u; print(*filter(u.find_spec, sys.argv[1:]))"

// Installed names the program that would be tried first for each kind of chart, or "" if there is none.
type Installed struct {
	SVG    string `json:"svg"`
	Vega   string `json:"vega"`
	Plotly string `json:"plotly"`
}

// Survey looks where Draw would for these kernels, and draws nothing. Kaleido may still lack Chrome.
func Survey(ctx context.Context, kernelPIDs []int) (installed Installed) {
	ctx, cancel := context.WithTimeout(ctx, surveyDeadline)
	defer cancel()
	if len(kernelPIDs) == 0 {
		kernelPIDs = []int{0}
	}
	asked := map[string]bool{}
	for _, pid := range kernelPIDs {
		found := findPrograms(ctx, pid)
		if installed.SVG == "" && len(found.svg) > 0 {
			installed.SVG = found.svg[0][0]
		}
		for _, python := range found.pythons {
			if !asked[python] && (installed.Vega == "" || installed.Plotly == "") {
				asked[python] = true
				installed.addLibrariesOf(ctx, python)
			}
		}
	}
	return installed
}

func (i *Installed) addLibrariesOf(ctx context.Context, python string) {
	output, _ := command{python, "-c", listModules, "vl_convert", "plotly", "kaleido", "choreographer"}.run(ctx, nil)
	present := strings.Fields(string(output))
	offer := func(slot *string, needs ...string) {
		if *slot == "" && !slices.ContainsFunc(needs, func(module string) bool { return !slices.Contains(present, module) }) {
			*slot = python
		}
	}
	offer(&i.SVG, "vl_convert")
	offer(&i.Vega, "vl_convert")
	offer(&i.Plotly, "plotly", "kaleido", "choreographer") // Kaleido before 1.0 lacks the last
}
