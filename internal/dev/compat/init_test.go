package compat

import (
	"go/ast"
	"go/parser"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// foreignAssignments returns the variables of imported packages that a file's init functions assign to.
func foreignAssignments(file *ast.File) (found []string) {
	imported := map[string]bool{}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			importPath = spec.Name.Name
		}
		imported[path.Base(importPath)] = true
	}
	each(file, func(function *ast.FuncDecl) {
		if function.Recv != nil || function.Name.Name != "init" {
			return
		}
		each(function, func(assignment *ast.AssignStmt) {
			for _, target := range assignment.Lhs {
				each(target, func(selector *ast.SelectorExpr) {
					if owner, ok := selector.X.(*ast.Ident); ok && imported[owner.Name] {
						found = append(found, owner.Name+"."+selector.Sel.Name)
					}
				})
			}
		})
	})
	return found
}

func TestNoInitAssignsToAnotherPackage(t *testing.T) {
	const sample = `package p; import ("a/hooks"; h "a/more"); func init() { hooks.Save, own.x = nil, 1; h.Table["k"] = hooks.V }`
	file, err := parser.ParseFile(fileSet, "", sample, 0)
	must(t, err)
	if got := foreignAssignments(file); !slices.Equal(got, []string{"hooks.Save", "h.Table"}) {
		t.Fatalf("found %v in the sample", got)
	}
	for importPath, p := range packages(t) {
		if !strings.HasPrefix(importPath, module) {
			continue
		}
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles) {
			for _, variable := range foreignAssignments(parse(t, p.Dir, name)) {
				t.Errorf("init in %s/%s assigns to %s: export a typed name instead", importPath, name, variable)
			}
		}
	}
}
