package mount

import (
	"fmt"
	"strings"
	"testing"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

var schemas = map[string]bool{
	`{"type":"object"}`: true,
	`{"type":"object","$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"items":[{}]}}}`: true,
	`{"type":"object","properties":{"a":{"pattern":"^(?!x)"}}}`:                                               true,
	`{"type":"string"}`:                                                        false,
	`{"type":"object","properties":{"a":true}}`:                                false,
	`{"type":"object","properties":{"a":{"$ref":"#/absent"}}}`:                 false,
	`{"type":"object","properties":{"a":{"type":"object","x-mcp-header":""}}}`: false,
	`{"type":"object"`:                                                         false,
	``:                                                                         false,
}

func TestSchemas(t *testing.T) {
	for schema, valid := range schemas {
		if err := checkSchema([]byte(schema)); (err == nil) != valid {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

// FuzzSchema holds that what is admitted can be listed: the library panics at some schemas.
func FuzzSchema(f *testing.F) {
	for schema := range schemas {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		if checkSchema([]byte(schema)) == nil {
			declared := protocol.NewToolWithRawSchema("a", "", []byte(schema))
			server.NewMCPServer("", "").AddTool(declared, nil)
			if _, err := declared.MarshalJSON(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestNamesThatCollide(t *testing.T) {
	object := []byte(`{"type":"object"}`)
	found := definition{name: "db"}.admit([]Declaration{{Name: "a.b", InputSchema: object}, {Name: "a/b", InputSchema: object}})
	if len(found.tools) != 1 || found.tools[0].Name != "a.b" || !strings.Contains(found.leftOut[0], "same name") {
		t.Errorf("got %+v", found)
	}
}

func TestAListIsBounded(t *testing.T) {
	var declared []Declaration
	for i := range 30 {
		declared = append(declared, Declaration{Name: fmt.Sprint("t", i), InputSchema: fmt.Appendf(nil, `{"type":"object","title":"%30000s"}`, "")})
	}
	found := definition{name: "db"}.admit(declared)
	if len(found.tools) != 17 || len(found.leftOut) != 1 || !strings.Contains(found.leftOut[0], "db__t17 and the tools after it") {
		t.Errorf("got %d tools, and %q", len(found.tools), found.leftOut)
	}
}

func TestHider(t *testing.T) {
	hide := hiderOf(settings.Endpoint{
		Env:     map[string]string{"DEBUG": "1", "DB_PASSWORD": "pw12", "A": `two "words"`, "B": `two "words" more`, "DSN": "pg://u:inner@h/d", "PEM": "first line\nsecond line"},
		Headers: map[string]string{"Authorization": "Bearer abcde"},
	})
	for text, want := range map[string]string{
		"1 row": "1 row", "pw12 inner abcde": "* * *", `two "words" more`: "*", `two \"words\" two+%22words%22`: "* *", "  second line": "  *", "pw\x1b[0m12": "*",
	} {
		if got := strings.ReplaceAll(hide.text(text), "[REDACTED]", "*"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
