package rules

var _ = register(Rule{
	Code:     "unseeded_generator",
	Severity: Warning,
	Impact:   Differs,
	Summary:  "One generator is seeded and another is used without a seed.",
	Why: "Python, NumPy, PyTorch and TensorFlow each have their own generator, and a seed for one does nothing for the others. " +
		"`random_state=` seeds only the call that it is passed to, and `default_rng()` ignores every global seed. " +
		"scikit-learn, SciPy and pandas draw from NumPy's generator, so `numpy.random.seed` covers them. " +
		"A seed counts wherever it is in the notebook, and a library's helper such as `seed_everything` counts for all generators.",
	Example: "import random\nimport numpy as np\nrandom.seed(0)\nnoise = np.random.normal(size=100)",
	Fix:     "Seed each generator that the notebook draws from.",
	Check: func(n *Notebook) []Finding {
		if len(n.Seeds) == 0 {
			return nil
		}
		return unseededDraws(n, "The notebook's seeds do not reach these random calls")
	},
})
