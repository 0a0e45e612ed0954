package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/checker/nature"
	"github.com/expr-lang/expr/types"
)

// A valueType is what is known of a value before anything runs. Nil is any value.
type valueType struct {
	// name is JSON Schema's.
	name string
	// fields are all that expressions may read of an object. If nil, they may read any.
	fields map[string]*valueType
	items  *valueType
	// choices, unless empty, are all that a string can be.
	choices []string
}

var (
	stringType  = &valueType{name: "string"}
	integerType = &valueType{name: "integer"}
	numberType  = &valueType{name: "number"}
	booleanType = &valueType{name: "boolean"}
	typeNames   = []string{"string", "integer", "number", "boolean", "array", "object"}
)

func arrayOf(items *valueType) *valueType { return &valueType{name: "array", items: items} }

func objectOf(fields map[string]*valueType) *valueType {
	return &valueType{name: "object", fields: fields}
}

func (t *valueType) is(name string) bool { return t != nil && t.name == name }

func (t *valueType) field(name string) *valueType {
	if t == nil {
		return nil
	}
	return t.fields[name]
}

func (t *valueType) item() *valueType {
	if t == nil {
		return nil
	}
	return t.items
}

func (t *valueType) String() string {
	switch {
	case t == nil:
		return "any value"
	case t.is("array") && t.items != nil:
		return "an array of " + t.items.name + "s"
	case strings.ContainsAny(t.name[:1], "aio"):
		return "an " + t.name
	}
	return "a " + t.name
}

// accepts reports whether a value of type from may be a t.
func (t *valueType) accepts(from *valueType) bool {
	switch {
	case t == nil || from == nil || t.is("number") && from.is("integer"):
		return true
	case t.name != from.name:
		return false
	}
	for name, field := range t.fields {
		if !field.accepts(from.fields[name]) {
			return false
		}
	}
	return t.items.accepts(from.items)
}

// schemaType reads a decoded JSON Schema. What it cannot follow is any value.
func schemaType(root any) *valueType {
	top, _ := root.(map[string]any)
	refs := map[string]*valueType{}
	var read func(any) *valueType
	read = func(v any) *valueType {
		schema, _ := v.(map[string]any)
		if ref, ok := schema["$ref"].(string); ok {
			if _, seen := refs[ref]; !seen {
				refs[ref] = nil // for a schema that holds itself
				section, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/"), "/")
				defs, _ := top[section].(map[string]any)
				refs[ref] = read(defs[name])
			}
			return refs[ref]
		}
		name, _ := schema["type"].(string)
		properties, hasProperties := schema["properties"].(map[string]any)
		choices := stringsOf(schema["enum"])
		switch {
		case name == "string", schema["type"] == nil && choices != nil:
			return &valueType{name: "string", choices: choices}
		case name == "array":
			return arrayOf(read(schema["items"]))
		case hasProperties && (name == "object" || schema["type"] == nil):
			fields := make(map[string]*valueType, len(properties))
			for key, property := range properties {
				fields[key] = read(property)
			}
			return objectOf(fields)
		case slices.Contains(typeNames, name):
			return &valueType{name: name}
		}
		return nil
	}
	return read(root)
}

// stringsOf returns v if it is a list of nothing but strings.
func stringsOf(v any) (texts []string) {
	items, _ := v.([]any)
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// expr returns t for the type checker of expressions.
func (t *valueType) expr() types.Type {
	if t == nil {
		return types.Any
	}
	switch t.name {
	case "string":
		return types.String
	case "integer":
		return types.Int
	case "number":
		return types.Float64
	case "boolean":
		return types.Bool
	case "array":
		return types.Array(t.items.expr())
	}
	if t.fields == nil {
		return types.Map{types.Extra: types.Any}
	}
	fields := make(types.Map, len(t.fields))
	for name, field := range t.fields {
		fields[name] = field.expr()
	}
	return fields
}

// natureType is the inverse of [valueType.expr].
func natureType(n *nature.Nature) *valueType {
	switch {
	case n == nil:
		return nil
	case n.IsInteger:
		return integerType
	case n.IsFloat:
		return numberType
	case n.Kind == reflect.String:
		return stringType
	case n.Kind == reflect.Bool:
		return booleanType
	case n.Kind == reflect.Slice:
		return arrayOf(natureType(n.Ref))
	case n.Kind != reflect.Map:
		return nil
	case !n.Strict || n.TypeData == nil:
		return objectOf(nil)
	}
	fields := make(map[string]*valueType, len(n.Fields))
	for name, field := range n.Fields {
		fields[name] = natureType(&field)
	}
	return objectOf(fields)
}

// fill returns v with an empty value wherever t promises one that is missing, so
// that an expression which passed its check does not trip over a skipped step.
func (t *valueType) fill(v any) any {
	switch {
	case t.is("object"):
		given, _ := v.(map[string]any)
		filled := make(map[string]any, len(t.fields))
		maps.Copy(filled, given)
		for name, field := range t.fields {
			filled[name] = field.fill(given[name])
		}
		return filled
	case t.is("array"):
		given, _ := v.([]any)
		filled := make([]any, len(given))
		for i, item := range given {
			filled[i] = t.items.fill(item)
		}
		return filled
	case v != nil || t == nil:
		return wholeNumber(v)
	case t.is("string"):
		return ""
	case t.is("boolean"):
		return false
	}
	return 0
}
