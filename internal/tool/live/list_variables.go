package live

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// ListVariables lists a kernel's namespace.
var ListVariables = tool.Define(tool.Definition[listArguments, Variables]{
	Spec: tool.Spec{
		Name: "list_variables", Title: "List variables", Effect: tool.Reads, Kernel: tool.OptionalKernel, Stateful: true,
		Description: "List the variables in the user's running Jupyter kernel, with type and a short preview. Works while a cell runs, and runs none of their code.",
	},
	Run: listVariables,
})

type listArguments struct {
	Filter  string `json:"filter" help:"Part of a name, in any case, or a glob"`
	Changed bool   `json:"changed" help:"Only what was added, modified or removed since your last listing; large values are only sampled"`
	Offset  int    `json:"offset" help:"Variables to skip"`
	Sizes   bool   `json:"sizes" help:"Memory by variable, largest first"`
}

// Variables is what ListVariables returns.
type Variables struct {
	inspect.Answer
	Variables []Variable `json:"variables"`
	Total     int        `json:"total"`
	Offset    int        `json:"offset"`
	Memory    *Memory    `json:"memory,omitempty"` // with sizes, in place of Variables

	Age     Age    `json:"-"`
	Restart string `json:"-"` // a note, if there was one since the last listing
	Filter  string `json:"-"`
	Changed bool   `json:"-"` // these are only the changes
	First   bool   `json:"-"` // the client had no listing before
}

// Variable is one name, and perhaps how it has changed.
type Variable struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Preview   string `json:"preview"`
	Change    string `json:"change,omitempty"`
	Was       string `json:"was,omitempty"`       // its type and preview at the last listing
	WasHeldBy string `json:"wasHeldBy,omitempty"` // the Out[n] that still has that value
	Module    string `json:"-"`                   // set for an import
}

// lastListing is what one client has had from one kernel.
type lastListing struct {
	variables map[string]inspect.Variable // nil before the first listing
	restarts  int
}

const (
	changeAdded    = "added"
	changeModified = "modified"
	changeRemoved  = "removed"

	// Beyond this many names, `changed` reports only on the first.
	maxCompared = 20_000
)

func listVariables(ctx context.Context, c *tool.Call, arguments listArguments) (Variables, error) {
	if arguments.Sizes {
		return listSizes(ctx, c, arguments)
	}
	// A later page asks only from its offset on, or paging would take quadratic time. But a busy
	// kernel may have only the whole listing to give, from the last time that it answered.
	request, enough := inspect.ListRequest{Filter: arguments.Filter}, max(maxCompared, arguments.Offset+1)
	if c.Audience == tool.Agent && arguments.Offset > 0 && !arguments.Changed && c.Kernel.State() == kernelproto.Idle {
		request.Offset, enough = arguments.Offset, 0
	}
	listing, err := joinPages(ctx, c.Kernel, request, enough)
	if err != nil {
		return Variables{}, err
	}
	list := Variables{Answer: listing.Answer, Offset: arguments.Offset, Age: ageOf(c, listing.Answer), Filter: arguments.Filter, Changed: arguments.Changed}
	var inOut map[string]int
	if arguments.Changed && listing.AsOf.IsZero() {
		inOut = earlierValuesInOut(ctx, c, listing, arguments.Filter)
	}
	tool.Remember(c, func(last *lastListing) {
		if restarts := c.Kernel.Status().Restarts; restarts != last.restarts {
			last.restarts, list.Restart = restarts, c.Kernel.RestartNote()
		}
		list.First = last.variables == nil
		changes := compare(listing, arguments.Filter, last.variables)
		if arguments.Changed {
			changes, list.Total = changes[min(arguments.Offset, len(changes)):], len(changes)
			list.Variables = allListed(changes, func(c change) Variable { return c.described(inOut) })
			changes = changes[:list.writeChanges(list.begin(), c.Audience)] // those that do not fit stay changed, for the next call
		} else {
			list.Total, list.Variables = listing.Total, allListed(listing.Variables[min(arguments.Offset-request.Offset, len(listing.Variables)):], listed)
		}
		last.remember(changes)
	})
	return list, nil
}

// joinPages asks the probe until it has all variables from the request's offset, or enough.
func joinPages(ctx context.Context, kernel *redact.Kernel, request inspect.ListRequest, enough int) (inspect.Listing, error) {
	var all []inspect.Variable
	for {
		listing, err := kernel.Variables(ctx, request)
		all, request.Offset = append(all, listing.Variables...), request.Offset+len(listing.Variables)
		if err != nil || len(listing.Variables) == 0 || request.Offset >= min(listing.Total, enough) {
			listing.Variables = all
			return listing, err
		}
	}
}

func listed(v inspect.Variable) Variable {
	return Variable{Name: v.Name, Type: v.Type, Preview: v.Preview, Module: v.Module}
}

func allListed[T any](items []T, convert func(T) Variable) []Variable {
	all := make([]Variable, len(items))
	for i, item := range items {
		all[i] = convert(item)
	}
	return all
}

type change struct {
	Variable
	now, before inspect.Variable
}

// compare returns the variables that differ from the last listing, and then those that are gone.
func compare(listing inspect.Listing, filter string, before map[string]inspect.Variable) (changes []change) {
	stayed := 0
	for _, v := range listing.Variables {
		changed := change{listed(v), v, before[v.Name]}
		if _, known := before[v.Name]; !known {
			changed.Change = changeAdded
		} else if stayed++; changed.before.Fingerprint != v.Fingerprint {
			changed.Change = changeModified
		} else {
			continue
		}
		changes = append(changes, changed)
	}
	if stayed == len(before) || len(listing.Variables) < listing.Total {
		return changes
	}
	gone := maps.Clone(before)
	for _, v := range listing.Variables {
		delete(gone, v.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if matchesFilter(name, filter) {
			changes = append(changes, change{Variable: Variable{Name: name, Change: changeRemoved}, before: gone[name]})
		}
	}
	return changes
}

// matchesFilter follows the probe's rule, for names that the kernel no longer has.
func matchesFilter(name, filter string) bool {
	if filter == "" {
		return !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") // only a filter lists these
	}
	name, filter = strings.ToLower(name), strings.ToLower(filter)
	matched, _ := path.Match(strings.ReplaceAll(filter, "[!", "[^"), name)
	return matched || strings.Contains(name, filter)
}

func (l *lastListing) remember(changes []change) {
	if l.variables == nil {
		l.variables = make(map[string]inspect.Variable, len(changes))
	}
	for _, v := range changes {
		if v.Change == changeRemoved {
			delete(l.variables, v.Name)
		} else {
			l.variables[v.Name] = v.now
		}
	}
}

// Text shows as many of the variables as fit, and says how to get the rest.
func (l Variables) Text(to tool.Audience) string {
	text := l.begin()
	switch {
	case l.Memory != nil && l.Total > 0:
		l.writeSizes(text, to)
	case l.Changed:
		l.writeChanges(text, to)
	case l.Total == 0 && l.Filter != "":
		text.Linef("No variable matches %q.", l.Filter)
	case l.Total == 0:
		text.Line("No user-defined variables in the kernel.")
	case len(l.Variables) == 0:
		text.Linef("%d variable(s), and none from %s.", l.Total, to.Hint("offset", l.Offset))
	default:
		text.Linef("%d variable(s):", l.Total)
		next := l.Offset + l.writeVariables(text, to)
		if next < l.Total {
			text.Linef("... and %d more: pass %s, or a filter.", l.Total-next, to.Hint("offset", next))
		}
	}
	return text.String()
}

func (l Variables) begin() *page.Builder {
	text := l.Age.begin()
	if l.Restart != "" {
		text.Line(l.Restart)
	}
	return text
}

func (l Variables) writeChanges(text *page.Builder, to tool.Audience) (shown int) {
	if l.First {
		text.Line("This is your first listing of this kernel, so every variable counts as added.")
	}
	if l.Total == 0 {
		text.Line("No variable has changed since your last listing. Large values are only sampled.")
		return 0
	}
	text.Linef("%d variable(s) changed since your last listing:", l.Total)
	shown = text.Fill(len(l.Variables), func(i int) string {
		return fmt.Sprintf("  %s %s%s", l.Variables[i].Change, l.Variables[i], l.Variables[i].past())
	})
	if more := l.Total - shown; more > 0 {
		text.Linef("... and %d more: call again with %s.", more, to.Hint("changed", true))
	}
	return shown
}

func (v Variable) String() string {
	if v.Change == changeRemoved {
		return v.Name
	}
	return v.Name + ": " + v.Type + " = " + v.Preview
}
