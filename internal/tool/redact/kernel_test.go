package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
)

func TestALocalCredentialIsHiddenUnderOtherNames(t *testing.T) {
	locals := []inspect.Variable{{Name: "user", Type: "str", Preview: "'annabelle'"}, {Name: "password", Type: "str", Preview: "'hunter2xyzQ9w'"}}
	for name, show := range map[string]func(Redactor){
		"trace": func(r Redactor) { r.trace(&execute.Trace{Steps: []execute.Step{{Changed: locals}}}) },
		"stack": func(r Redactor) { r.stack(inspect.Stack{Frames: []inspect.Frame{{Locals: locals}}}) },
	} {
		r := Redactor{Known: &secrets.Known{}}
		show(r)
		if got, want := r.Text("('annabelle', 'hunter2xyzQ9w')"), "('annabelle', '"+secrets.Redacted+"')"; got != want {
			t.Errorf("after a %s: %s, want %s", name, got, want)
		}
	}
}

func BenchmarkRedactListing(b *testing.B) {
	previews := []string{"42", "'hello'", "1000 rows x 3 columns: id, price, city", "{'lr': 0.001, 'epochs': 10}", "500 items: [" + strings.Repeat("0.25, ", 14) + "0..."}
	variables := make([]inspect.Variable, 200)
	for i := range variables {
		variables[i] = inspect.Variable{Name: fmt.Sprintf("train_data_%d", i), Type: "list", Preview: previews[i%len(previews)]}
	}
	variables[0] = inspect.Variable{Name: "api_key", Type: "str", Preview: "'correct horse'"}
	listing := make([]inspect.Variable, len(variables))
	for b.Loop() {
		copy(listing, variables)
		redactVariables(listing)
	}
}
