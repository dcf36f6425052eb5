package rules

var _ = register(Rule{
	Code:     "no_seed",
	Severity: Warning,
	Impact:   Differs,
	Summary:  "No seed is set: a warning if something random is used, else info.",
	Why: "Without a seed, each run draws other numbers, splits the data otherwise and fits another model. " +
		"The rule knows Python's `random`, NumPy, SciPy, pandas, scikit-learn, PyTorch, TensorFlow, and the usual functions of R and Julia. " +
		"It leaves alone calls that draw nothing, such as `KFold()` or `train_test_split(..., shuffle=False)`. `seed=None` is no seed.",
	Example: "import numpy as np\nnoise = np.random.normal(size=100)",
	Fix:     "If anything here is random, set a seed before it runs.",
	Check: func(n *Notebook) []Finding {
		if len(n.Seeds) > 0 || !hasReadableCode(n) {
			return nil
		}
		if findings := unseededDraws(n, "Random numbers are drawn and no seed is set"); len(findings) > 0 {
			return findings
		}
		return []Finding{{Problem: "No seed is set, though nothing known to be random is used", Severity: Info}}
	},
})

// hasReadableCode reports whether there is code in a language whose calls and imports are understood.
func hasReadableCode(n *Notebook) bool {
	for _, cell := range n.Code {
		if cell.Facts.HasCode && cell.Facts.Language != "" && cell.Facts.Language != "shell" {
			return true
		}
	}
	return false
}
