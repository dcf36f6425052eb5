package tools

import (
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/notebook"
)

// JSONOptions is how answers are encoded: alike each time, and in spite of a file name that is not UTF-8.
var JSONOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

func compactJSON(value any) (string, error) {
	text, err := json.Marshal(value, JSONOptions)
	return string(text), err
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

// fitJSON answers with what build makes, with ever shorter lists until it fits a model's
// context. A user gets it whole.
func (s *Session) fitJSON(build func(*shortener) map[string]any) (Result, error) {
	const everything, firstCut = 1 << 24, 256
	for keep := everything; ; keep = min(keep*2/3, firstCut) {
		lists := &shortener{keep: keep, omitted: map[string]int{}}
		data := build(lists)
		data["ok"] = true
		if len(lists.omitted) > 0 {
			data["omitted"] = lists.omitted
		}
		text, err := compactJSON(data)
		switch {
		case err != nil:
			return Result{}, err
		case s.audience == Person || utf8.RuneCountInString(text) <= maxTextChars:
			return Result{Text: text, Data: data}, nil
		case keep == 0:
			return Result{}, fault.New(fault.TooLarge, "The answer does not fit in %d characters even with empty lists. The kerneltap command has no such limit.", maxTextChars)
		}
	}
}
