package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Validate fails the test unless the document fits the named schema. It skips when there are no schemas.
func Validate(t testing.TB, schemaFile string, document []byte) {
	t.Helper()
	dir := os.Getenv("KERNELTAP_CONFORMANCE_DIR")
	if dir == "" {
		t.Skip("KERNELTAP_CONFORMANCE_DIR is not set")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(dir, "schemas", schemaFile))
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Fatal(err)
	}
}
