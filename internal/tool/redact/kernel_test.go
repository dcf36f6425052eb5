package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
)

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
