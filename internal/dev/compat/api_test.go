package compat

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"
)

const promise = "The exported API is stable: a program written against it keeps working in later releases."

func TestFrozenGoAPI(t *testing.T) {
	var lines []string
	for path, p := range packages(t) {
		path, ours := strings.CutPrefix(path, module)
		if !ours || p.Name == "main" || isInternal(path) {
			continue
		}
		a := api{t: t, source: load(t, path)}
		for _, name := range a.Scope().Names() {
			if object := a.Scope().Lookup(name); object.Exported() {
				a.object(object)
			}
		}
		a.requireDocs()
		lines = append(lines, a.lines...)
	}
	Require(t, "api.txt", lines)
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

type api struct {
	*source
	t     *testing.T
	lines []string
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, a.Name()+": "+fmt.Sprintf(format, args...))
}

// spell fails the test for a type that we cannot promise to keep.
func (a *api) spell(typ types.Type) string {
	return types.TypeString(typ, func(p *types.Package) string {
		host, _, _ := strings.Cut(p.Path(), "/")
		if isInternal(p.Path()) || strings.Contains(host, ".") && !strings.HasPrefix(p.Path(), module) {
			a.t.Errorf("%s exports a type of %s", a.Name(), p.Path())
		}
		if p == a.Package {
			return ""
		}
		return p.Name()
	})
}

// signature leaves out the names of parameters, which no caller depends on.
func (a *api) signature(f *types.Func) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(variables...)
	}
	s := f.Signature()
	return f.Name() + strings.TrimPrefix(a.spell(types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())), "func")
}

func (a *api) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.add("const %s %s = %s", object.Name(), a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("var %s %s", object.Name(), a.spell(object.Type()))
	case *types.Func:
		a.add("func %s", a.signature(object))
	case *types.TypeName:
		if object.IsAlias() {
			a.add("type %s = %s", object.Name(), a.spell(types.Unalias(object.Type())))
		} else {
			a.named(object.Name(), object.Type())
		}
	}
}

func (a *api) named(name string, typ types.Type) {
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		a.add("type %s struct", name)
		a.fields(name, fields)
	} else {
		a.add("type %s %s", name, a.spell(typ.Underlying())) // so an interface cannot gain a method
	}
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if f := method.Obj().(*types.Func); f.Exported() {
			receiver := "*" + name
			if types.NewMethodSet(typ).Lookup(f.Pkg(), f.Name()) != nil {
				receiver = name
			}
			a.add("type %s, method (%s) %s", name, receiver, a.signature(f))
		}
	}
}

func (a *api) fields(name string, fields *types.Struct) {
	plain := true
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if plain = plain && field.Exported(); !field.Exported() {
			continue
		}
		kind := "field"
		if field.Embedded() {
			kind = "embedded"
		}
		a.add("%s", strings.TrimSpace(fmt.Sprintf("type %s, %s %s %s %s", name, kind, field.Name(), a.spell(field.Type()), fields.Tag(i))))
	}
	// A handle, such as a Client, is compared by its pointer.
	if isHandle := !plain && !slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Exported); !isHandle && types.Comparable(fields) {
		a.add("type %s, comparable", name)
	}
}

func (a *api) requireDocs() {
	promised := false
	need := func(name *ast.Ident, comments ...*ast.CommentGroup) {
		if name.IsExported() && !slices.ContainsFunc(comments, func(c *ast.CommentGroup) bool { return c != nil }) {
			a.t.Errorf("%s: %s has no doc comment", fileSet.Position(name.Pos()), name)
		}
	}
	for _, file := range a.files {
		promised = promised || strings.Contains(strings.Join(strings.Fields(file.Doc.Text()), " "), promise)
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				if d.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*")) {
					need(d.Name, d.Doc)
				}
			case *ast.GenDecl:
				each(d, func(spec *ast.TypeSpec) { need(spec.Name, d.Doc, spec.Doc) })
				each(d, func(spec *ast.ValueSpec) { need(spec.Names[0], d.Doc, spec.Doc, spec.Comment) })
			}
		}
	}
	if !promised {
		a.t.Errorf("the doc of package %s does not say %q", a.Name(), promise)
	}
}
