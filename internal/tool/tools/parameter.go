package tools

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// The JSON Schema types of parameters.
const (
	TypeString  = "string"
	TypeBoolean = "boolean"
	TypeInteger = "integer"
	TypeNumber  = "number"
	TypeStrings = "array"
	TypeObject  = "object"
)

// Parameter is one argument of a tool. It is read from a field of the tool's argument
// struct, with the tags json, help, required, enum, min and max.
type Parameter struct {
	Name     string
	Type     string
	Help     string
	Required bool
	Enum     []string
	Min, Max int // for an integer or a number; a Max of 0 is no limit of its own
}

func schemaType(field reflect.Type) string {
	switch field {
	case reflect.TypeFor[jsontext.Value]():
		return TypeObject
	case reflect.TypeFor[string](), reflect.TypeFor[*string]():
		return TypeString
	case reflect.TypeFor[bool](), reflect.TypeFor[*bool]():
		return TypeBoolean
	case reflect.TypeFor[int](), reflect.TypeFor[*int]():
		return TypeInteger
	case reflect.TypeFor[*float64]():
		return TypeNumber
	case reflect.TypeFor[[]string]():
		return TypeStrings
	}
	panic("no schema for a parameter of type " + field.String())
}

func parametersOf[A any]() []Parameter {
	var parameters []Parameter
	for field := range reflect.TypeFor[A]().Fields() {
		p := Parameter{
			Name: field.Tag.Get("json"), Type: schemaType(field.Type),
			Help: field.Tag.Get("help"), Required: field.Tag.Get("required") != "",
		}
		p.Enum = strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
		p.Min, _ = strconv.Atoi(field.Tag.Get("min"))
		p.Max, _ = strconv.Atoi(field.Tag.Get("max"))
		parameters = append(parameters, p)
	}
	return parameters
}

// InputSchema returns the tool's JSON Schema, flat and without the nullable types that some hosts refuse.
func (t *Tool) InputSchema() ([]byte, error) {
	type property struct {
		Type        string            `json:"type"`
		Items       map[string]string `json:"items,omitzero"`
		Enum        []string          `json:"enum,omitempty"`
		Minimum     *int              `json:"minimum,omitzero"`
		Maximum     int               `json:"maximum,omitzero"`
		Description string            `json:"description"`
	}
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
		Additional bool                `json:"additionalProperties"`
	}{Type: "object", Properties: map[string]property{}}
	for _, p := range t.Parameters {
		entry := property{Type: p.Type, Enum: p.Enum, Maximum: p.Max, Description: p.Help}
		switch p.Type {
		case TypeStrings:
			entry.Items = map[string]string{"type": TypeString}
		case TypeInteger, TypeNumber:
			entry.Minimum = &p.Min
		}
		schema.Properties[p.Name] = entry
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return json.Marshal(schema, json.Deterministic(true))
}

// decodeArguments checks arguments against parameters. Null counts as left out, as models often send it.
func decodeArguments[A any](parameters []Parameter, arguments map[string]any) (decoded A, err error) {
	var names []string
	for _, p := range parameters {
		names = append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.Contains(names, name) {
			return decoded, fault.New(fault.InvalidInput, "Unknown argument %q. This tool takes: %s.", termtext.Line(name, 60), strings.Join(names, ", "))
		}
	}
	for _, p := range parameters {
		value := arguments[p.Name]
		if p.Required && (value == nil || value == "") {
			return decoded, fault.New(fault.InvalidInput, "%s is required. %s.", p.Name, p.Help)
		}
		if wanted, ok := p.accepts(value); value != nil && !ok {
			return decoded, fault.New(fault.InvalidInput, "%s must be %s.", p.Name, wanted)
		}
	}
	encoded, err := json.Marshal(arguments, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	return decoded, err
}

func (p Parameter) accepts(value any) (wanted string, ok bool) {
	switch p.Type {
	case TypeBoolean:
		_, ok = value.(bool)
		return "true or false", ok
	case TypeInteger:
		number, isNumber := value.(float64)
		ok = isNumber && number == math.Trunc(number) && number >= float64(p.Min)
		if p.Max == 0 {
			return fmt.Sprintf("an integer from %d", p.Min), ok && number <= 1<<53
		}
		return fmt.Sprintf("an integer from %d to %d", p.Min, p.Max), ok && number <= float64(p.Max)
	case TypeNumber:
		number, isNumber := value.(float64)
		return fmt.Sprintf("a number from %d to %d", p.Min, p.Max), isNumber && number >= float64(p.Min) && number <= float64(p.Max)
	case TypeStrings:
		items, isList := value.([]any)
		return "an array of strings", isList && !slices.ContainsFunc(items, func(item any) bool { _, text := item.(string); return !text })
	case TypeObject:
		_, ok = value.(map[string]any)
		return "an object", ok
	}
	text, ok := value.(string)
	if len(p.Enum) > 0 {
		return "one of " + strings.Join(p.Enum, ", "), slices.Contains(p.Enum, text)
	}
	return "a string", ok
}
