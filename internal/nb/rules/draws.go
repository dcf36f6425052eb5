package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

const pythonRandomDraws = " random randint randrange choice choices sample shuffle uniform gauss normalvariate " +
	"expovariate betavariate gammavariate lognormvariate triangular getrandbits randbytes "

// unseededDraws finds the calls that draw from a generator that nothing in the notebook seeds.
func unseededDraws(n *Notebook, problem string) []Finding {
	var seeded generators
	own, frames := map[string]bool{}, map[string]bool{}
	for _, cell := range n.Code {
		for _, definition := range cell.Facts.Definitions {
			own[definition.Name] = true
		}
		for _, assignment := range cell.Facts.Assignments {
			if call := assignment.Value.Call; call > 0 && strings.HasPrefix(cell.Facts.Calls[call-1].Name, "pandas.") {
				frames[assignment.Name] = true
			}
		}
	}
	for _, seed := range n.Seeds {
		if !own[seed.function] { // what the notebook's own helper seeds is seen in its body
			seeded |= seed.reach
		}
	}

	var findings []Finding
	var layered generators
	for _, cell := range n.Code {
		for i := range cell.Facts.Calls {
			call := &cell.Facts.Calls[i]
			generator, draws := drawOf(cell.Facts.Language, call, frames)
			if layer := layerGenerator(call); layer&^layered != 0 {
				generator, draws = layer, true
				layered |= layer // the first layer speaks for all
			}
			if draws && generator&seeded == 0 && !own[call.Name] && !bringsGenerator(call) {
				findings = append(findings, Finding{
					Problem: problem, Subject: strings.TrimPrefix(call.Name, "."), Cell: cell.Number, Line: call.Line,
					Fix: generator.advice(cell.Facts.Language),
				})
			}
		}
	}
	return findings
}

// bringsGenerator reports whether a call is given a seed or a generator, or may be.
func bringsGenerator(call *facts.Call) bool {
	for _, argument := range call.Arguments {
		if argument.Kind == facts.Spread && strings.HasPrefix(argument.Text, "**") ||
			(isSeedKeyword(argument.Keyword) || argument.Keyword == "generator" || argument.Keyword == "rng") && !isNoSeed(argument) {
			return true
		}
	}
	return false
}

func drawOf(language string, call *facts.Call, frames map[string]bool) (generators, bool) {
	switch language {
	case "r":
		return languageGenerator, drawsInR(call)
	case "julia":
		return juliaDraw(call)
	}
	function := functionOf(call.Name)
	if makesGenerator(call) {
		return ownGenerator, call.Imported && (len(call.Arguments) == 0 || isNoSeed(call.Arguments[0]))
	}
	if function == "rvs" {
		return numpyGenerator, true
	}
	if !call.Imported {
		return methodDraw(call, function, frames)
	}
	module := strings.TrimSuffix(call.Name[:len(call.Name)-len(function)], ".")
	switch library, _, _ := strings.Cut(module, "."); library {
	case "random":
		return pythonGenerator, module == library && wordListed(pythonRandomDraws, function)
	case "numpy", "scipy":
		return numpyGenerator, (module == "numpy.random" || module == "scipy.random") && isDrawName(function)
	case "sklearn", "imblearn", "umap":
		return numpyGenerator, drawsInSklearn(call, function)
	case "torch":
		switch function {
		case "rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like", "normal", "bernoulli", "multinomial", "random_split":
			return torchGenerator, true
		}
		return torchGenerator, function == "DataLoader" && keywordIs(call, "shuffle", "True")
	case "tensorflow", "keras":
		return tensorflowGenerator, strings.HasSuffix(module, ".random") && isDrawName(function) ||
			function == "random_normal" || function == "random_uniform" || function == "truncated_normal"
	}
	return ownGenerator, false
}

// isDrawName reports whether a function of a library's random module draws from its global generator.
func isDrawName(function string) bool {
	return function != "" && function[0] >= 'a' && !strings.Contains(function, "seed") && !strings.Contains(function, "state") &&
		!strings.Contains(function, "generator")
}

// methodDraw knows the sampling methods of data frames. Models and distributions have a sample too.
func methodDraw(call *facts.Call, function string, frames map[string]bool) (generators, bool) {
	if function == "randomSplit" {
		return ownGenerator, len(call.Arguments) == 1
	}
	if function != "sample" || call.Name == function {
		return ownGenerator, false
	}
	if _, spark := call.Keyword("fraction"); spark {
		return ownGenerator, true
	}
	_, counted := call.Keyword("n")
	_, fraction := call.Keyword("frac")
	_, replaces := call.Keyword("replace")
	receiver, _, _ := strings.Cut(call.Name, ".")
	return numpyGenerator, counted || fraction || replaces || frames[receiver]
}

func keywordIs(call *facts.Call, keyword, text string) bool {
	value, ok := call.Keyword(keyword)
	return ok && value.Text == text
}

func drawsInSklearn(call *facts.Call, function string) bool {
	given := func(keyword string) bool {
		value, ok := call.Keyword(keyword)
		return ok && value.Kind != facts.Null
	}
	switch function {
	case "train_test_split", "SGDClassifier", "SGDRegressor":
		return !keywordIs(call, "shuffle", "False")
	case "KFold", "StratifiedKFold", "StratifiedGroupKFold", "GroupKFold":
		return keywordIs(call, "shuffle", "True")
	case "KMeans", "MiniBatchKMeans":
		start, ok := call.Keyword("init")
		return !ok || start.Kind == facts.Text
	case "PCA":
		return keywordIs(call, "svd_solver", "randomized")
	case "LogisticRegression", "Ridge":
		return keywordIs(call, "solver", "sag") || keywordIs(call, "solver", "saga")
	case "SVC":
		return keywordIs(call, "probability", "True")
	case "DecisionTreeClassifier", "DecisionTreeRegressor":
		return given("max_features") || keywordIs(call, "splitter", "random")
	case "GradientBoostingClassifier", "GradientBoostingRegressor":
		return given("max_features") || given("subsample") && !keywordIs(call, "subsample", "1.0")
	case "RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor", "BaggingClassifier",
		"BaggingRegressor", "IsolationForest", "MLPClassifier", "MLPRegressor", "ShuffleSplit", "StratifiedShuffleSplit",
		"GroupShuffleSplit", "RepeatedKFold", "RepeatedStratifiedKFold", "RandomizedSearchCV", "GaussianMixture", "GMM",
		"BayesianGaussianMixture", "TSNE", "MDS", "FastICA", "LatentDirichletAllocation", "SpectralClustering", "RandomizedPCA",
		"GaussianRandomProjection", "SparseRandomProjection", "RANSACRegressor", "permutation_importance", "shuffle", "resample",
		"make_blobs", "make_classification", "make_regression", "make_moons", "make_circles", "make_swiss_roll", "make_s_curve",
		"SMOTE", "SMOTETomek", "ADASYN", "RandomOverSampler", "RandomUnderSampler", "UMAP":
		return true
	}
	return false
}

// layerGenerator returns the generator that gives a layer of a neural network its first weights, if the call makes one.
func layerGenerator(call *facts.Call) generators {
	if !call.Imported {
		return ownGenerator
	}
	switch functionOf(call.Name) {
	case "Dense", "Linear", "Conv1D", "Conv2D", "Conv1d", "Conv2d", "LSTM", "GRU", "SimpleRNN", "RNN", "Embedding":
		if strings.HasPrefix(call.Name, "torch.nn.") {
			return torchGenerator
		}
		if strings.HasPrefix(call.Name, "keras.layers.") {
			return tensorflowGenerator | numpyGenerator | pythonGenerator // which one depends on the version of Keras
		}
		if strings.Contains(call.Name, "keras.layers.") {
			return tensorflowGenerator
		}
	}
	return ownGenerator
}

func drawsInR(call *facts.Call) bool {
	switch rFunctionOf(call.Name) {
	case "sample", "sample.int", "rnorm", "runif", "rbinom", "rpois", "rexp", "rgamma", "rbeta", "rt", "rchisq", "rlnorm", "rlogis",
		"rnbinom", "rgeom", "rweibull", "rcauchy", "rmultinom", "mvrnorm", "rmvnorm", "sample_n", "sample_frac", "slice_sample",
		"createDataPartition", "createFolds", "initial_split", "vfold_cv", "bootstraps", "randomForest", "ranger", "kmeans", "boot":
		return true
	case "cv.glmnet":
		_, fixed := call.Keyword("foldid")
		return !fixed
	}
	return false
}

func juliaDraw(call *facts.Call) (generators, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(call.Name, "Random."), "Base.")
	if isJuliaGenerator(name) {
		return ownGenerator, len(call.Arguments) == 0
	}
	switch name {
	case "rand", "randn", "rand!", "randn!", "randexp", "randperm", "randstring", "bitrand", "shuffle", "shuffle!", "sprand", "sprandn":
		first, _ := call.Positional(0)
		function, _, _ := strings.Cut(first.Text, "(")
		return languageGenerator, !isJuliaGenerator(functionOf(function)) && !strings.Contains(strings.ToLower(function), "rng")
	}
	return ownGenerator, false
}
