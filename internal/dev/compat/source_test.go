package compat

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const module = "github.com/kerneltap/kerneltap/"

type listedPackage struct {
	ImportPath, Dir, Export, Name string
	GoFiles, IgnoredGoFiles       []string
}

// source is a package of this module, with its types.
type source struct {
	*types.Package
	types.Info
	files map[string]*ast.File // by name
}

// The tests here run one at a time, and share what is loaded.
var (
	fileSet = token.NewFileSet()
	listed  = map[string]listedPackage{}
	sources = map[string]*source{}
)

// packages returns all that the command is built from, by import path.
func packages(t *testing.T) map[string]listedPackage {
	t.Helper()
	if len(listed) > 0 {
		return listed
	}
	list := exec.Command("go", "list", "-trimpath", "-buildvcs=false", "-export", "-deps", "-json=ImportPath,Dir,Export,Name,GoFiles,IgnoredGoFiles", "./cmd/kerneltap")
	list.Dir, list.Stderr = kerneltest.Root(t), os.Stderr
	list.Env = append(os.Environ(), "CGO_ENABLED=0") // as kerneltest.Binary, whose compiled packages it reuses
	output, err := list.Output()
	must(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listedPackage
		must(t, decoder.Decode(&p))
		listed[p.ImportPath] = p
	}
	return listed
}

func parse(t *testing.T, dir, name string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(fileSet, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
	must(t, err)
	return file
}

func load(t *testing.T, path string) *source {
	t.Helper()
	if s := sources[path]; s != nil {
		return s
	}
	p, known := packages(t)[module+path]
	if !known {
		t.Fatalf("the command has no package %s", path)
	}
	s := &source{files: map[string]*ast.File{}, Info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	var files []*ast.File
	for _, name := range p.GoFiles {
		s.files[name] = parse(t, p.Dir, name)
		files = append(files, s.files[name])
	}
	config := types.Config{Importer: importer.ForCompiler(fileSet, "gc", func(path string) (io.ReadCloser, error) { return os.Open(listed[path].Export) })}
	var err error
	s.Package, err = config.Check(p.ImportPath, fileSet, files, &s.Info)
	must(t, err)
	sources[path] = s
	return s
}

// each calls visit for every node of type N under root.
func each[N ast.Node](root ast.Node, visit func(N)) {
	for node := range ast.Preorder(root) {
		if wanted, ok := node.(N); ok {
			visit(wanted)
		}
	}
}

func (s *source) constants() (all []*types.Const) {
	for _, name := range s.Scope().Names() {
		if c, ok := s.Scope().Lookup(name).(*types.Const); ok {
			all = append(all, c)
		}
	}
	return all
}

// text returns the value of a constant string, or "".
func (s *source) text(e ast.Expr) string {
	if value := s.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

// lastName returns f of f and of x.f.
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
