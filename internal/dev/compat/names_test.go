package compat

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
	"github.com/kerneltap/kerneltap/notebook"
)

var (
	doctorWord = regexp.MustCompile(`^(area|host|probe|tab)[A-Z]`)
	toolsWord  = regexp.MustCompile(`^(change|decision|source|status|relation|holder)[A-Z]`)
	// toolsOwner says whose word it is. A change is a listed variable's, and a decision is in the call log.
	toolsOwner = map[string]string{"source": "check_state ", "status": "execute_in_copy ", "relation": "get_stack ", "holder": "list_variables "}
)

func TestFrozenCodes(t *testing.T) {
	var lines []string
	for _, rule := range notebook.Rules() {
		lines = append(lines, "rule "+rule.Code)
	}
	for _, host := range hosts.Names() {
		lines = append(lines, "host "+host)
	}
	for _, c := range load(t, "cmd/kerneltap").constants() {
		if name, ok := strings.CutPrefix(c.Name(), "exit"); ok {
			lines = append(lines, fmt.Sprintf("exit %s: %s", c.Val(), strings.ToLower(name)))
		} else if strings.HasPrefix(c.Name(), "action") {
			lines = append(lines, "setup action "+constant.StringVal(c.Val()))
		} else if c.Name() == "jupyterLab" {
			lines = append(lines, "setup takes "+constant.StringVal(c.Val()))
		}
	}
	for _, c := range load(t, "internal/kernel/replay").constants() {
		if named, ok := c.Type().(*types.Named); ok && (named.Obj().Name() == "Verdict" || named.Obj().Name() == "Status") {
			lines = append(lines, "replay "+strings.ToLower(named.Obj().Name())+" "+constant.StringVal(c.Val()))
		}
	}
	for _, c := range load(t, "internal/setup/doctor").constants() {
		if what := doctorWord.FindStringSubmatch(c.Name()); what != nil && c.Val().Kind() == constant.String {
			lines = append(lines, "doctor "+what[1]+" "+constant.StringVal(c.Val()))
		}
	}
	for _, c := range slices.Concat(load(t, "internal/tool").constants(), load(t, "internal/tool/live").constants()) {
		if what := toolsWord.FindStringSubmatch(c.Name()); what != nil {
			lines = append(lines, toolsOwner[what[1]]+what[1]+" "+constant.StringVal(c.Val()))
		}
	}
	// The words that these packages export are the values of JSON members.
	for path, what := range map[string]string{
		"internal/base/fault": "error", "internal/nb/drift": "check_state kind", "internal/audit/evidence": "verify status",
		"internal/state/approvals": "approval state", "internal/setup/hosts": "setup action", "internal/kernel/connect": "kernel state", "internal/kernel": "kernel state",
	} {
		for _, c := range load(t, path).constants() {
			if c.Exported() && c.Val().Kind() == constant.String {
				lines = append(lines, what+" "+constant.StringVal(c.Val()))
			}
		}
	}
	Require(t, "codes.txt", lines)
}

func TestFrozenRoutes(t *testing.T) {
	var lines []string
	for _, path := range []string{"mcp", "internal/panel"} {
		s := load(t, path)
		for _, file := range s.files {
			each(file, func(call *ast.CallExpr) {
				switch name := lastName(call.Fun); {
				case name == "Handle" || name == "HandleFunc":
					// The panel's API is for its own page, which comes in the same binary.
					if route := s.text(call.Args[0]); !strings.Contains(route, "/api/") {
						lines = append(lines, s.Name()+" route "+route)
					}
				case name == "Get" && path == "mcp" && s.TypeOf(call.Fun.(*ast.SelectorExpr).X).String() == "net/url.Values":
					lines = append(lines, "mcp query "+s.text(call.Args[0]))
				}
			})
			each(file, func(literal *ast.BasicLit) {
				if strings.HasPrefix(s.text(literal), "kerneltap://") {
					lines = append(lines, "mcp resource "+s.text(literal))
				}
			})
		}
	}
	Require(t, "routes.txt", lines)
}

func TestFrozenEnvironment(t *testing.T) {
	variable := regexp.MustCompile(`^"((KERNELTAP|JUPYTER|JUPYTERHUB)_[A-Z_]*[A-Z]|NO_COLOR)"$`)
	var names []string
	for path, p := range packages(t) {
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles) { // those for other systems too
			if !strings.HasPrefix(path, module) || strings.HasSuffix(name, "_test.go") {
				continue
			}
			each(parse(t, p.Dir, name), func(literal *ast.BasicLit) {
				if match := variable.FindStringSubmatch(literal.Value); match != nil {
					names = append(names, match[1])
				}
			})
		}
	}
	Require(t, "environment.txt", names)

	page, err := os.ReadFile(filepath.Join(kerneltest.Root(t), "docs", "settings.md"))
	must(t, err)
	for _, name := range names {
		if strings.HasPrefix(name, "KERNELTAP_") && !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/settings.md does not tell of %s", name)
		}
	}
}
