package hosts

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// notPassedOn are names in the source that an entry need not list.
var notPassedOn = []string{
	"HOME", "PATH", "TERM", // every host passes them on
	"NO_COLOR", "KERNELTAP_HTTP_TOKEN", "CODEX_HOME", // for other commands
	"JPY_INTERRUPT_EVENT", "IPY_INTERRUPT_EVENT", "JPY_PARENT_PID", "JPY_SESSION_NAME", "PWD", // a kernel's, not ours
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", // kept from git
	"UV_PROJECT", "UV_WORKING_DIR", "UV_WORKING_DIRECTORY", "UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_FROZEN", "UV_LOCKED",
	"UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE", "UV_BUILD_CONSTRAINT", // kept from uv
	"KERNEL_ID", "KERNEL_USERNAME", // for `replay --server`
}

var (
	readsEnvironment = regexp.MustCompile(`\.(Getenv|LookupEnv|Environ)\b`)
	variableLike     = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
	capitals         = regexp.MustCompile(`^[A-Z0-9_]+$`)
)

// A name can reach os.Getenv through a variable, so all that look like one count, in any file that reads the environment.
func TestEveryVariableInTheSourceIsPassedOn(t *testing.T) {
	root, found := kerneltest.Root(t), map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "dev" || entry.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			for _, name := range variablesInSource(t, contentOf(t, path)) {
				found[name] = path
			}
		}
		return nil
	}))
	for name, path := range found {
		if !slices.Contains(slices.Concat(ownVariables, borrowedVariables, notPassedOn), name) {
			t.Errorf("%s names %s: add it to ownVariables, or to notPassedOn if `mcp` does not need it", path, name)
		}
	}
	for _, name := range ownVariables {
		if found[name] == "" {
			t.Errorf("%s is in ownVariables, but the source does not read it", name)
		}
	}
}

func variablesInSource(t *testing.T, source string) (names []string) {
	reads := readsEnvironment.MatchString(source)
	if !reads && !strings.Contains(source, "env(") {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	must(t, err)
	add := func(n ast.Node, pattern *regexp.Regexp) {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING && pattern.MatchString(strings.Trim(literal.Value, `"`)) {
			names = append(names, strings.Trim(literal.Value, `"`))
		}
	}
	for n := range ast.Preorder(file) {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) == 1 && strings.HasSuffix(strings.ToLower(source[call.Pos()-1:call.Lparen-1]), "env") {
			add(call.Args[0], capitals)
		} else if reads {
			add(n, variableLike)
		}
	}
	return names
}
