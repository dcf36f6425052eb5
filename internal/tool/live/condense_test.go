package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
)

func TestRoundFloats(t *testing.T) {
	run := strings.Repeat("0.7071067811865476, ", 12)
	if _, ok := roundFloats(run[:60]); ok {
		t.Error("a short run was rounded")
	}
	for text, want := range map[string]string{
		"-1.2345678912e-09, 1700000000.123456789": "-1.23457e-09, 1700000000.12",
		"'a 0.123456789', \"it's 0.223456789\"":   "",
		"{0.123456789: 1}":                        "",
		"12:00:01.123456789":                      "",
		"0.123456789...":                          "",
		"'cut 0.123456789 sho...":                 "",
		"\n0.123456789 | 1":                       "",
		"\n'a b' | 'c 0.123456789'":               "",
		"0.50000001, 0.50000002":                  "",
		"0.25, 0.25000001":                        "",
		"0.99999999":                              "",
	} {
		if want == "" {
			want = text
		}
		if got, _ := roundFloats(run + text); got != strings.Repeat("0.707107, ", 12)+want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestWellKnownValuesAreCondensed(t *testing.T) {
	s := tooltest.For(t, InspectVariable)
	s.Kernel.Value = inspect.Value{
		Name: "df", Type: "DataFrame", Repr: "1 row x 2 columns\n   city    n\n0  'a  b'  1", Length: new(int64(1)), Shape: []int64{1, 2},
		Columns: []string{"'city'", "'n'"}, Dtypes: []string{"str", "int64"}, Attributes: []string{"abs"},
	}
	reply := s.Call(InspectVariable, args{"name": "df"}).Has("1 row x 2 columns\n | city | n\n0 | 'a  b' | 1\nDetails:\n  dtypes: [str, int64]").Lacks("Attributes:")
	if got := reply.Value.(Inspection).Value; fmt.Sprint(got.Attributes, got.Shape, got.Columns) != "[abs] [1 2] ['city' 'n']" {
		t.Errorf("a program got %+v", got)
	}
	s.Kernel.Value = inspect.Value{Name: "x", Type: "list", Length: new(int64(13)), Repr: "[" + strings.Repeat("0.7071067811865476, ", 12) + "1]"}
	s.Call(InspectVariable, args{"name": "x"}).Has("[0.707107, ", "offset=0 gives them exactly")
	s.Kernel.Value.Page = &inspect.Table{Header: []string{"", "value"}, Rows: [][]string{{"0", "0.7071067811865476"}}, Total: 1}
	s.Call(InspectVariable, args{"name": "x", "offset": 0}).Has("0 | 0.7071067811865476").Lacks("rounded")
	s.Kernel.Value = inspect.Value{Name: "c", Type: "Counter", Repr: "<Counter n=1>", Attributes: []string{"n", "step"}}
	s.Call(InspectVariable, args{"name": "c"}).Has("Attributes: n, step")
}

func TestStoredAttributesAreRedacted(t *testing.T) {
	s := tooltest.For(t, InspectVariable)
	for _, text := range []string{
		"<Client host='db', password='correct horse'>", "<Client host='db', api_key='correct horse', n=1>", "<Client host='db', password='correct hor...",
		"[<Client host='db', options={'secret': 'correct horse'}>]", "fitted Model(host='db')\napi_key_='correct horse'",
	} {
		s.Kernel.Value = inspect.Value{Name: "x", Type: "Client", Repr: text, Attributes: []string{"connect"}}
		s.Call(InspectVariable, args{"name": "x"}).Has("host='db'", "[REDACTED]", "Attributes: connect").Lacks("correct")
	}
}

func TestImportsShareALine(t *testing.T) {
	s := tooltest.For(t, ListVariables)
	s.Kernel.Listing = inspect.Listing{Total: 4, Variables: []inspect.Variable{
		{Name: "Ridge", Type: "ABCMeta", Preview: "<class 'sklearn._ridge.Ridge'>", Module: "sklearn._ridge"},
		{Name: "n", Type: "int", Preview: "1"},
		{Name: "np", Type: "module", Preview: "<module 'numpy' 2.1>", Module: "numpy"},
		{Name: "os", Type: "module", Preview: "<module 'os'>", Module: "os"},
	}}
	reply := s.Call(ListVariables, nil).Has("4 variable(s):\n  Imported numpy as np, os; Ridge from sklearn\n  n: int = 1")
	if got := reply.Value.(Variables).Variables; len(got) != 4 {
		t.Errorf("a program got %v", got)
	}
	s.Call(ListVariables, args{"filter": "*"}).Has("np: module = <module 'numpy' 2.1>")
}
