package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// generators is a set of global random generators. The empty set stands for a generator of
// the call's own, which no global seed reaches.
type generators uint8

const (
	pythonGenerator generators = 1 << iota
	numpyGenerator
	torchGenerator
	tensorflowGenerator
	languageGenerator            // R's or Julia's
	ownGenerator      generators = 0
	everyGenerator               = ^ownGenerator
)

// advice says how to seed a generator.
func (g generators) advice(language string) string {
	switch {
	case g == ownGenerator:
		return "Pass a seed to the call itself: no global seed reaches it."
	case g == pythonGenerator:
		return "Call random.seed(0) before the first use."
	case g == numpyGenerator:
		return "Call numpy.random.seed(0) before the first use, or pass random_state where the call takes it."
	case g == torchGenerator:
		return "Call torch.manual_seed(0) before the first use."
	case g&tensorflowGenerator != 0:
		return "Call keras.utils.set_random_seed(0) or tf.random.set_seed(0) before the first use."
	case language == "r":
		return "Call set.seed(0) before the first use."
	}
	return "Call Random.seed!(0) before the first use."
}

// findSeeds fills in n.Seeds.
func findSeeds(n *Notebook) {
	for _, cell := range n.Code {
		for i := range cell.Facts.Calls {
			if seed, reach, ok := seedOf(cell.Facts.Language, &cell.Facts.Calls[i]); ok {
				seed.Cell, seed.function, seed.reach = cell.Number, cell.Facts.Calls[i].Name, reach
				n.Seeds = append(n.Seeds, seed)
			}
		}
	}
}

// seedOf returns the seed that a call sets or is given, and the global generators that it reaches.
func seedOf(language string, call *facts.Call) (Seed, generators, bool) {
	seed := Seed{Pattern: strings.TrimPrefix(call.Name, "."), Line: call.Line}
	reach, seeds := seedingCall(language, call)
	for i, argument := range call.Arguments {
		if !seeds && !isSeedKeyword(argument.Keyword) {
			continue
		}
		if isNoSeed(argument) {
			break
		}
		if !seeds {
			seed.Pattern = argument.Keyword
		}
		if seeds && language == "julia" && i+1 < len(call.Arguments) {
			argument, reach = call.Arguments[i+1], ownGenerator // seed!(rng, 1)
		}
		if argument.Kind == facts.Number {
			seed.Value = argument.Text
		}
		return seed, reach, true
	}
	// A helper such as seed_everything() has a default of its own.
	return seed, reach, reach == everyGenerator && len(call.Arguments) == 0
}

func isNoSeed(value facts.Value) bool {
	return value.Kind == facts.Null || value.Text == "FALSE" || value.Text == "False" || value.Text == "NA" ||
		value.Call > 0 && strings.HasSuffix(value.Text, "time()")
}

func isSeedKeyword(keyword string) bool {
	switch keyword {
	case "random_state", "seed", "random_seed", "rng_seed", "rseed", "randomSeed", "random.seed":
		return true
	}
	return false
}

// seedingCall reports whether a call's first argument is a seed, and for which generators.
func seedingCall(language string, call *facts.Call) (generators, bool) {
	function := functionOf(call.Name)
	switch language {
	case "r":
		name := rFunctionOf(call.Name)
		if name == "set.seed" || name == "with_seed" || name == "local_seed" {
			return languageGenerator, true
		}
		return ownGenerator, false
	case "julia":
		if function == "seed!" || function == "srand" {
			return languageGenerator, true
		}
		return ownGenerator, isJuliaGenerator(function)
	}
	switch function {
	case "seed":
		switch call.Name {
		case "random.seed":
			return pythonGenerator, true
		case "numpy.random.seed", "scipy.random.seed", "pylab.seed":
			return numpyGenerator, true
		}
		return ownGenerator, true
	case "manual_seed", "manual_seed_all":
		if strings.HasPrefix(call.Name, "torch.") {
			return torchGenerator, true
		}
		return ownGenerator, true
	case "set_seed", "set_random_seed":
		if strings.HasPrefix(call.Name, "tensorflow.") && !strings.Contains(call.Name, "keras") {
			return tensorflowGenerator, true
		}
		return everyGenerator, true
	case "seed_everything", "seed_all", "set_seeds", "set_all_seeds", "set_global_seed", "fix_seed", "set_determinism":
		return everyGenerator, true
	case "PRNGKey", "key":
		return ownGenerator, strings.HasPrefix(call.Name, "jax.random.")
	}
	return ownGenerator, makesGenerator(call)
}

func makesGenerator(call *facts.Call) bool {
	switch functionOf(call.Name) {
	case "default_rng", "RandomState", "SeedSequence", "PCG64", "MT19937", "Philox", "SFC64":
		return true
	}
	return call.Name == "random.Random"
}

func isJuliaGenerator(function string) bool {
	return function == "MersenneTwister" || function == "Xoshiro" || function == "StableRNG"
}

// functionOf returns the last component of a dotted name.
func functionOf(name string) string {
	return name[strings.LastIndexByte(name, '.')+1:]
}

// rFunctionOf drops a well-known package from a name. In R a dot is also part of names.
func rFunctionOf(name string) string {
	switch head, rest, _ := strings.Cut(name, "."); head {
	case "base", "stats", "withr", "dplyr", "MASS", "caret", "rsample", "glmnet", "randomForest", "ranger", "mvtnorm", "boot":
		if rest != "" {
			return rest
		}
	}
	return name
}
