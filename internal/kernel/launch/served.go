package launch

import (
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// FindOnServer is Find among a server's kernelspecs. The Spec is for showing: the server starts it.
func FindOnServer(specs server.Kernelspecs, query Query) (_ Spec, found bool) {
	read := func(name string) (Spec, bool) {
		spec, _, err := decodeSpec(specs.All[name].Spec)
		spec.Name = name
		return spec, err == nil
	}
	if name := strings.ToLower(query.Name); name != "" {
		if spec, found := read(name); found || query.Language == "" {
			return spec, found
		}
	}
	for _, name := range append([]string{specs.Default}, slices.Sorted(maps.Keys(specs.All))...) {
		if spec, found := read(name); found && (query.Language == "" || strings.EqualFold(spec.Language, query.Language)) {
			return spec, true
		}
	}
	return Spec{}, false
}
