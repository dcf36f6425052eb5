package mount

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

const (
	maxTools            = 200
	maxNameBytes        = 64
	maxDescriptionChars = 2000
	maxSchemaBytes      = 32 << 10
	// maxListBytes is already over half of most models' context.
	maxListBytes = 512 << 10
)

// Declaration is a server's tool, under the server's own name for it.
type Declaration struct {
	Name        string         `json:"name"`
	Title       string         `json:"title,omitempty"`
	Description string         `json:"description,omitempty"`
	InputSchema jsontext.Value `json:"inputSchema"`
}

type listing struct {
	tools   []Declaration
	leftOut []string // each follows "The mount NAME"
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// servedName has only the characters that every model's API takes.
func (d definition) servedName(name string) string {
	return d.name + settings.MountSeparator + notInNames.ReplaceAllString(name, "_")
}

func (d definition) list(ctx context.Context, c *connection) (listing, error) {
	var declared []Declaration
	var request protocol.ListToolsRequest
	for range maxTools {
		listed, err := within(ctx, func() (*protocol.ListToolsResult, error) { return c.client.ListToolsByPage(ctx, request) })
		if err != nil {
			return listing{}, err
		}
		for _, t := range listed.Tools {
			t.InputSchema.Type = cmp.Or(t.InputSchema.Type, "object")
			encoded, _ := t.InputSchema.MarshalJSON() // without one, the tool is left out
			schema := jsontext.Value(encoded)
			_ = schema.Format() // undoes the library's escapes, under which a value would not be found
			declared = append(declared, Declaration{
				Name: t.Name, Title: c.hide.line(cmp.Or(t.Title, t.Annotations.Title)),
				Description: page.CutMiddle(secrets.Redact(c.hide.text(t.Description)), maxDescriptionChars, "too long"),
				InputSchema: jsontext.Value(c.hide.Replace(string(schema))),
			})
		}
		if request.Params.Cursor = listed.NextCursor; listed.NextCursor == "" || len(declared) > maxTools {
			break
		}
	}
	return d.admit(declared), nil
}

// admit leaves out each tool for which a host could refuse the whole list, our own tools with it.
func (d definition) admit(declared []Declaration) (found listing) {
	if len(declared) > maxTools {
		declared, found.leftOut = declared[:maxTools], []string{fmt.Sprintf("has more than %d tools; the rest are left out", maxTools)}
	}
	size := 0
	for _, t := range declared {
		name := d.servedName(t.Name)
		var err error
		switch {
		case t.Name == "" || len(name) > maxNameBytes:
			err = fmt.Errorf("its name, with the mount's, must have at most %d characters", maxNameBytes)
		case slices.ContainsFunc(found.tools, func(other Declaration) bool { return d.servedName(other.Name) == name }):
			err = errors.New("another has the same name")
		default:
			err = checkSchema(t.InputSchema)
		}
		if err != nil {
			found.leftOut = append(found.leftOut, fmt.Sprintf("has a tool %s that is left out: %v", termtext.Line(name, maxNameBytes), err))
			continue
		}
		if size += len(t.Description) + len(t.InputSchema); size > maxListBytes {
			found.leftOut = append(found.leftOut, fmt.Sprintf("has more than %d KiB of descriptions and schemas; %s and the tools after it are left out", maxListBytes>>10, name))
			break
		}
		found.tools = append(found.tools, t)
	}
	return found
}

func checkSchema(schema jsontext.Value) error {
	if len(schema) > maxSchemaBytes {
		return fmt.Errorf("its schema is larger than %d KiB", maxSchemaBytes>>10)
	}
	var shape struct {
		Type       string              `json:"type"`
		Properties map[string]struct{} `json:"properties"`
	}
	const address = "urn:schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})                                             // a reference opens no file
	compiler.UseRegexpEngine(func(string) (jsonschema.Regexp, error) { return notInNames, nil }) // nothing is matched, and Go lacks some of the syntax
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err = errors.Join(err, json.Unmarshal(schema, &shape), compiler.AddResource(address, document)); err == nil {
		_, err = compiler.Compile(address)
	}
	if err != nil || shape.Type != "object" || protocol.ValidateParamHeaderAnnotations(&protocol.Tool{RawInputSchema: []byte(schema)}) != nil {
		return errors.New("its arguments have no valid schema of an object")
	}
	return nil
}
