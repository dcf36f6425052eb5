package tools

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// ListVariables lists a kernel's namespace.
var ListVariables = liveTool[listArguments]{
	Tool: Tool{
		Name: "list_variables", Title: "List variables", ReadOnly: true, Stateful: true,
		Description: "List the variables in the user's running Jupyter kernel, with type and a short preview. Works while a cell runs, and runs none of their code.",
	},
	empty: variableList{},
	run:   listVariables,
}.define()

type listArguments struct {
	Filter  string `json:"filter" help:"Part of a name, in any case, or a glob"`
	Changed bool   `json:"changed" help:"Only what was added, modified or removed since your last listing; large values are only sampled"`
	Offset  int    `json:"offset" help:"Variables to skip"`
}

type variableList struct {
	inspect.Answer
	Variables []listedVariable `json:"variables"`
	Total     int              `json:"total"`
	Offset    int              `json:"offset"`
}

type listedVariable struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Preview string `json:"preview"`
	Change  string `json:"change,omitempty"`

	fingerprint string
}

const (
	changeAdded    = "added"
	changeModified = "modified"
	changeRemoved  = "removed"

	// Beyond this many names, `changed` reports only on the first.
	maxCompared = 20_000
)

func listVariables(ctx context.Context, s *Session, target *kernel.Kernel, arguments listArguments) (Result, error) {
	// A busy kernel may have only the whole listing to give, from the last time that it answered.
	if s.audience == Agent && arguments.Offset > 0 && !arguments.Changed && target.State() == kernelproto.Idle {
		return s.listLaterPage(ctx, target, arguments)
	}
	request := inspect.ListRequest{Filter: arguments.Filter}
	listing, err := s.wholeListing(ctx, target, request, max(maxCompared, arguments.Offset+1))
	if err != nil {
		return Result{}, err
	}
	text := answered(target, listing.Answer)
	list := variableList{Answer: listing.Answer, Offset: arguments.Offset}
	s.withCursor(target, func(c *cursor) {
		c.noteRestart(text, target)
		changes := compare(listing, arguments.Filter, c.fingerprints)
		if arguments.Changed {
			if c.fingerprints == nil {
				text.line("This is your first listing of this kernel, so every variable counts as added.")
			}
			list.Total, list.Variables = len(changes), changes[min(arguments.Offset, len(changes)):]
			shown := s.writeChanges(text, list)
			c.remember(list.Variables[:shown]) // the rest stay changed, for the next call
			return
		}
		c.remember(changes)
		list.Total, list.Variables = listing.Total, allListed(listing.Variables[min(arguments.Offset, len(listing.Variables)):])
		s.writeVariables(text, list, arguments.Filter)
	})
	return Result{Text: text.String(), Data: list}, nil
}

// listLaterPage asks only from the offset on, or paging through a namespace would take quadratic time.
func (s *Session) listLaterPage(ctx context.Context, target *kernel.Kernel, arguments listArguments) (Result, error) {
	listing, err := s.variables(ctx, target, inspect.ListRequest{Filter: arguments.Filter, Offset: arguments.Offset})
	if err != nil {
		return Result{}, err
	}
	text := answered(target, listing.Answer)
	list := variableList{Answer: listing.Answer, Variables: allListed(listing.Variables), Total: listing.Total, Offset: arguments.Offset}
	s.withCursor(target, func(c *cursor) {
		c.noteRestart(text, target)
		c.remember(list.Variables)
	})
	s.writeVariables(text, list, arguments.Filter)
	return Result{Text: text.String(), Data: list}, nil
}

func (c *cursor) noteRestart(text *page, target *kernel.Kernel) {
	if restarts := target.Status().Restarts; restarts != c.listedRestarts {
		c.listedRestarts = restarts
		text.line(target.RestartNote())
	}
}

// wholeListing joins the probe's pages until it has all variables, or enough.
func (s *Session) wholeListing(ctx context.Context, target *kernel.Kernel, request inspect.ListRequest, enough int) (inspect.Listing, error) {
	var all []inspect.Variable
	for {
		request.Offset = len(all)
		listing, err := s.variables(ctx, target, request)
		all = append(all, listing.Variables...)
		if err != nil || len(listing.Variables) == 0 || len(all) >= min(listing.Total, enough) {
			listing.Variables = all
			return listing, err
		}
	}
}

func listed(v inspect.Variable) listedVariable {
	return listedVariable{Name: v.Name, Type: v.Type, Preview: v.Preview, fingerprint: v.Fingerprint}
}

func allListed(variables []inspect.Variable) []listedVariable {
	all := make([]listedVariable, len(variables))
	for i, v := range variables {
		all[i] = listed(v)
	}
	return all
}

// compare returns the variables that differ from the last listing, and then those that are gone.
func compare(listing inspect.Listing, filter string, before map[string]string) (changes []listedVariable) {
	stayed := 0
	for _, v := range listing.Variables {
		changed := listed(v)
		if fingerprint, known := before[v.Name]; !known {
			changed.Change = changeAdded
		} else if stayed++; fingerprint != v.Fingerprint {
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
			changes = append(changes, listedVariable{Name: name, Change: changeRemoved})
		}
	}
	return changes
}

// matchesFilter follows the probe's rule, for names that the kernel no longer has.
func matchesFilter(name, filter string) bool {
	name, filter = strings.ToLower(name), strings.ToLower(filter)
	matched, _ := path.Match(strings.ReplaceAll(filter, "[!", "[^"), name)
	return matched || strings.Contains(name, filter)
}

func (c *cursor) remember(variables []listedVariable) {
	if c.fingerprints == nil {
		c.fingerprints = make(map[string]string, len(variables))
	}
	for _, v := range variables {
		if v.Change == changeRemoved {
			delete(c.fingerprints, v.Name)
		} else {
			c.fingerprints[v.Name] = v.fingerprint
		}
	}
}

func (s *Session) writeVariables(text *page, list variableList, filter string) {
	switch {
	case list.Total == 0 && filter != "":
		text.linef("No variable matches %q.", filter)
	case list.Total == 0:
		text.line("No user-defined variables in the kernel.")
	case len(list.Variables) == 0:
		text.linef("%d variable(s), and none from %s.", list.Total, s.hint("offset", list.Offset))
	default:
		text.linef("%d variable(s):", list.Total)
		next := list.Offset + text.fill(len(list.Variables), func(i int) string { return "  " + list.Variables[i].String() })
		if next < list.Total {
			text.linef("... and %d more: pass %s, or a filter.", list.Total-next, s.hint("offset", next))
		}
	}
}

func (s *Session) writeChanges(text *page, list variableList) (shown int) {
	if list.Total == 0 {
		text.line("No variable has changed since your last listing. Large values are only sampled.")
		return 0
	}
	text.linef("%d variable(s) changed since your last listing:", list.Total)
	shown = text.fill(len(list.Variables), func(i int) string {
		return fmt.Sprintf("  %s %s", list.Variables[i].Change, list.Variables[i])
	})
	if more := list.Total - shown; more > 0 {
		text.linef("... and %d more: call again with %s.", more, s.hint("changed", true))
	}
	return shown
}

func (v listedVariable) String() string {
	if v.Change == changeRemoved {
		return v.Name
	}
	return v.Name + ": " + v.Type + " = " + v.Preview
}
