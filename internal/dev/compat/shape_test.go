package compat

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// shape is the form of a JSON value.
type shape struct {
	kind    string // "object", "list", "map", a scalar's type, or a name from sharedShapes
	members []member
	element *shape
}

type member struct {
	name     string
	optional bool
	*shape
}

// sharedShapes names the types that several answers hold, so that each is spelt out once.
var sharedShapes = map[string]string{
	"notebook.Analysis": "ANALYSIS", "evidence.Capture": "CAPTURE", "connect.Row": "KERNEL", "approvals.Request": "APPROVAL",
	"tool.TargetSummary": "TARGET", "fault.Error": "ERROR",
}

// shapes holds each answer by its name.
type shapes map[string]*shape

// of follows the rules of encoding/json/v2, which writes no nil list or map as null.
func (all shapes) of(typ types.Type) *shape {
	name := types.TypeString(types.Unalias(typ), (*types.Package).Name)
	if shared := sharedShapes[name]; shared != "" {
		all[shared] = all.of(typ.Underlying())
		return &shape{kind: shared}
	}
	switch {
	case name == "time.Time":
		return &shape{kind: "time"}
	case strings.HasPrefix(strings.ToLower(name), "report.sarif"): // a standard's, and tested against its schema
		return &shape{kind: "SARIF"}
	}
	switch typ := typ.Underlying().(type) {
	case *types.Pointer:
		return all.of(typ.Elem())
	case *types.Slice:
		return &shape{kind: "list", element: all.of(typ.Elem())}
	case *types.Map:
		return &shape{kind: "map", element: all.of(typ.Elem())}
	case *types.Struct:
		return &shape{kind: "object", members: all.members(typ)}
	case *types.Basic:
		kinds := map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsInteger: "integer", types.IsFloat: "number", types.IsString: "string"}
		return &shape{kind: kinds[typ.Info()&^(types.IsUnsigned|types.IsUntyped)]}
	}
	return &shape{kind: "any"}
}

func (all shapes) members(fields *types.Struct) (members []member) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() && name == "" {
			members = append(members, all.members(inner)...)
		} else if pointer, ok := field.Type().(*types.Pointer); ok && field.Embedded() && name == "" {
			for _, m := range all.members(pointer.Elem().Underlying().(*types.Struct)) {
				m.optional = true
				members = append(members, m)
			}
		} else if field.Exported() && name != "-" {
			m := member{cmp.Or(name, field.Name()), strings.Contains(options, "omit"), all.of(field.Type())}
			if _, pointer := field.Type().(*types.Pointer); pointer && !m.optional {
				m.kind += " or null"
			}
			members = append(members, m)
		}
	}
	return members
}

// add merges in another form that an answer takes. What only one form has is optional.
func (all shapes) add(name string, other *shape) {
	known := all[name]
	if known == nil {
		all[name] = other
		return
	}
	has := func(s *shape, m member) bool {
		return slices.ContainsFunc(s.members, func(n member) bool { return n.name == m.name })
	}
	for i, m := range known.members {
		known.members[i].optional = m.optional || !has(other, m)
	}
	for _, m := range other.members {
		if !has(known, m) {
			known.members = append(known.members, member{m.name, true, m.shape})
		}
	}
}

// lines gives each member a line, so that a new one changes no other.
func (s *shape) lines(path, note string) []string {
	lines := []string{path + " " + s.kind + note}
	if s.element != nil {
		lines = append(lines, s.element.lines(path+"[]", "")...)
	}
	for _, m := range s.members {
		note := ""
		if m.optional {
			note = ", optional"
		}
		lines = append(lines, m.lines(path+"."+m.name, note)...)
	}
	return lines
}

// brief is the shape for a reader, and "" for a scalar.
func (s *shape) brief() string {
	switch {
	case s.kind == "list":
		return "[" + cmp.Or(s.element.brief(), s.element.kind) + "]"
	case s.kind == strings.ToUpper(s.kind):
		return s.kind
	case s.members == nil:
		return ""
	}
	var members []string
	for _, m := range s.members {
		text := m.name
		if m.optional {
			text += "?"
		}
		if inner := m.brief(); inner != "" {
			text += ": " + inner
		}
		members = append(members, text)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
