package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
)

func TestToolsReadKernelsThroughRedaction(t *testing.T) {
	direct := regexp.MustCompile(`Inspector\.(Variables|Value|Stack|Environment|History)\(`)
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if call := direct.Find(source); call != nil && !strings.HasPrefix(file, "redact") {
			t.Errorf("%s calls %s...), whose answer is not redacted. Use the Registry's method in redact*.go.", file, call)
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
