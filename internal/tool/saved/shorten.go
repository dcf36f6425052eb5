package saved

import (
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/notebook"
)

// Fitted is the part of every answer in JSON that says what had to be left out.
type Fitted struct {
	OK      bool           `json:"ok"`
	Omitted map[string]int `json:"omitted,omitempty"`
}

// shortener cuts lists to one length, and counts what it leaves out.
type shortener struct {
	keep    int
	omitted map[string]int
}

func shorten[T any](s *shortener, name string, list []T, keep int) []T {
	if len(list) <= keep {
		return list
	}
	s.omitted[name] += len(list) - keep
	return list[:keep]
}

// analysis gives up issues last, since they are what the caller came for.
func (s *shortener) analysis(a notebook.Analysis) notebook.Analysis {
	a.ExecutionOrder = shorten(s, "executionOrder", a.ExecutionOrder, 8*s.keep)
	a.Imports = shorten(s, "imports", a.Imports, 2*s.keep)
	a.Installs = shorten(s, "installs", a.Installs, s.keep)
	a.Seeds = shorten(s, "seeds", a.Seeds, s.keep)
	a.Paths = shorten(s, "paths", a.Paths, s.keep)
	a.Issues = s.issues(a.Issues)
	return a
}

func (s *shortener) issues(all []notebook.Issue) []notebook.Issue {
	issues := append([]notebook.Issue{}, shorten(s, "issues", all, 4*s.keep)...)
	for i := range issues {
		issues[i].Locations = shorten(s, "locations", issues[i].Locations, s.keep)
	}
	return issues
}

// fitted goes on counting what is left out after it is taken.
func (s *shortener) fitted() Fitted { return Fitted{true, s.omitted} }

// fit returns what build makes, with ever shorter lists until its text fits a model's context. A user gets it whole.
func fit[V tool.Value](to tool.Audience, build func(*shortener) V) (V, error) {
	const everything, firstCut = 1 << 24, 256
	for keep := everything; ; keep = min(keep*2/3, firstCut) {
		value := build(&shortener{keep: keep, omitted: map[string]int{}})
		switch {
		case to == tool.User || utf8.RuneCountInString(value.Text(to)) <= page.MaxChars:
			return value, nil
		case keep == 0:
			return value, fault.New(fault.TooLarge, "The answer does not fit in %d characters even with empty lists. The kerneltap command has no such limit.", page.MaxChars)
		}
	}
}
