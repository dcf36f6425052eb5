package project

import (
	_ "embed" // for the tables
	"strings"
	"sync"
)

// A table's lines are "NAME provides MODULE..." or "NAME needs PACKAGE...". Names in parentheses
// are not packages. NAME+EXTRA is a package with one of its extras.
var (
	//go:embed tables/python.txt
	pythonTable string
	//go:embed tables/r.txt
	rTable string
	//go:embed tables/julia.txt
	juliaTable string
)

// kernelEntry is what every notebook of a language has: its standard library and its kernel.
const kernelEntry = "(kernel)"

// knowledge is what is known of a language's popular packages, by key.
type knowledge struct {
	modules, needs map[string][]string
	packageOf      map[string]string   // by module: the first package that the table gives for it
	namespaced     map[string][]string // the modules with dots, by their first name
}

var tables = map[string]func() knowledge{
	python: sync.OnceValue(func() knowledge { return parseTable(pythonTable) }),
	rlang:  sync.OnceValue(func() knowledge { return parseTable(rTable) }),
	julia:  sync.OnceValue(func() knowledge { return parseTable(juliaTable) }),
}

func knowledgeOf(language string) knowledge {
	if load, ok := tables[language]; ok {
		return load()
	}
	return knowledge{}
}

func parseTable(text string) knowledge {
	known := knowledge{map[string][]string{}, map[string][]string{}, map[string]string{}, map[string][]string{}}
	note := func(module, name string) {
		if _, ok := known.packageOf[key(module)]; !ok && name[0] != '(' {
			known.packageOf[key(module)] = name
		}
	}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] == "#" {
			continue
		}
		id, values := key(words[0]), words[2:]
		if words[1] == "provides" {
			known.modules[id] = append(known.modules[id], values...)
			for _, module := range values {
				note(module, words[0])
				if root, _, dotted := strings.Cut(module, "."); dotted {
					known.namespaced[root] = append(known.namespaced[root], module)
				}
			}
			continue
		}
		known.needs[id] = append(known.needs[id], values...)
		for _, name := range append(values, words[0]) {
			note(name, name)
		}
	}
	return known
}

// PackageOf returns the popular package that provides a module, if there is one.
func PackageOf(language, module string) (string, bool) {
	name, ok := knowledgeOf(language).packageOf[key(module)]
	return name, ok
}

// ModuleOf returns the part of an imported path that one package provides. That is its first name, or more
// for a known module in a namespace that many packages share, such as google.cloud.bigquery.
func ModuleOf(imported string) string {
	root, _, _ := strings.Cut(imported, ".")
	for _, module := range knowledgeOf(python).namespaced[root] {
		// Google's clients also have a module for each version of their service.
		if rest, ok := strings.CutPrefix(imported, module); ok && (rest == "" || rest[0] == '.' || strings.HasPrefix(rest, "_v")) {
			return module
		}
	}
	return root
}

// PlatformEntry is a name for Environment.With that stands for what a hosted platform adds to any environment.
func PlatformEntry(platform string) string {
	return "(" + platform + ")"
}
