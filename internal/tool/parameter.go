package tool

import (
	"cmp"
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
	TypeArray   = "array"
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
	Min, Max int         // for an integer or a number; a Max of 0 is no limit of its own
	Items    *Parameter  // of an array
	Fields   []Parameter // of an object; nil if it may hold anything
}

func parameterOf(typ reflect.Type) (p Parameter, err error) {
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	switch kind := typ.Kind(); {
	case typ == reflect.TypeFor[jsontext.Value]():
		p.Type = TypeObject
	case kind == reflect.String:
		p.Type = TypeString
	case kind == reflect.Bool:
		p.Type = TypeBoolean
	case kind == reflect.Int:
		p.Type = TypeInteger
	case kind == reflect.Float64:
		p.Type = TypeNumber
	case kind == reflect.Slice:
		p.Type, p.Items = TypeArray, new(Parameter)
		*p.Items, err = parameterOf(typ.Elem())
	case kind == reflect.Struct:
		p.Type = TypeObject
		p.Fields, err = fieldsOf(typ)
	default:
		err = fmt.Errorf("no schema for a parameter of type %s", typ)
	}
	return p, err
}

func fieldsOf(typ reflect.Type) ([]Parameter, error) {
	parameters := []Parameter{}
	for field := range typ.Fields() {
		p, err := parameterOf(field.Type)
		if err != nil {
			return nil, err
		}
		p.Name, p.Help, p.Required = field.Tag.Get("json"), field.Tag.Get("help"), field.Tag.Get("required") != ""
		p.Enum = strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
		p.Min, _ = strconv.Atoi(field.Tag.Get("min"))
		p.Max, _ = strconv.Atoi(field.Tag.Get("max"))
		parameters = append(parameters, p)
	}
	return parameters, nil
}

type schema struct {
	Type        string            `json:"type"`
	Items       *schema           `json:"items,omitzero"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Additional  *bool             `json:"additionalProperties,omitzero"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     *int              `json:"minimum,omitzero"`
	Maximum     int               `json:"maximum,omitzero"`
	Description string            `json:"description,omitempty"`
}

// InputSchema returns the tool's JSON Schema, without the references and nullable types that some hosts refuse.
func (t *Tool) InputSchema() ([]byte, error) {
	if t.IsMounted() {
		return t.mountedSchema, nil
	}
	return json.Marshal(Parameter{Type: TypeObject, Fields: t.Parameters}.schema(), json.Deterministic(true))
}

func (p Parameter) schema() schema {
	s := schema{Type: p.Type, Enum: p.Enum, Maximum: p.Max, Description: p.Help}
	switch {
	case p.Type == TypeInteger || p.Type == TypeNumber:
		s.Minimum = &p.Min
	case p.Items != nil:
		s.Items = new(p.Items.schema())
	case p.Fields != nil:
		s.Properties, s.Additional = map[string]schema{}, new(false)
		for _, field := range p.Fields {
			s.Properties[field.Name] = field.schema()
			if field.Required {
				s.Required = append(s.Required, field.Name)
			}
		}
	}
	return s
}

func decodeArguments[A any](parameters []Parameter, arguments map[string]any) (decoded A, err error) {
	if err := checkFields("", parameters, arguments); err != nil {
		return decoded, err
	}
	encoded, err := json.Marshal(arguments, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	return decoded, err
}

// checkFields counts null, and "" for a word of a list, as left out: models often send those. The prefix is like "edits[2].".
func checkFields(prefix string, parameters []Parameter, object map[string]any) error {
	var names []string
	for _, p := range parameters {
		names = append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(names, name) {
			taker := cmp.Or(strings.TrimSuffix(prefix, "."), "This tool")
			return fault.New(fault.InvalidInput, "Unknown argument %q. %s takes: %s.", termtext.Line(name, 60), taker, strings.Join(names, ", "))
		}
	}
	for _, p := range parameters {
		switch value := object[p.Name]; {
		case p.Required && (value == nil || value == ""):
			return fault.New(fault.InvalidInput, "%s is required. %s.", prefix+p.Name, p.Help)
		case value != nil && (value != "" || len(p.Enum) == 0):
			if err := p.check(prefix+p.Name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p Parameter) check(path string, value any) error {
	if wanted, ok := p.accepts(value); !ok {
		return fault.New(fault.InvalidInput, "%s must be %s.", path, wanted)
	}
	if p.Fields != nil {
		return checkFields(path+".", p.Fields, value.(map[string]any))
	}
	items, _ := value.([]any)
	for i, item := range items {
		if err := p.Items.check(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
			return err
		}
	}
	return nil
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
	case TypeArray:
		_, ok = value.([]any)
		return "an array of " + p.Items.Type + "s", ok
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

// RequireOne fails unless exactly one of two arguments was given.
func RequireOne(first, second string, hasFirst, hasSecond bool) error {
	if hasFirst == hasSecond {
		return fault.New(fault.InvalidInput, "Pass exactly one of %s and %s.", first, second)
	}
	return nil
}
