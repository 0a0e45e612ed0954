package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/internal/shape"
)

// JSON Schema's keywords, by what they hold. A validator ignores any other, which
// would let `requierd` pass unnoticed.
var (
	schemaKeywords = []string{
		"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
	}
	schemaListKeywords = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	schemaMapKeywords  = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
	keywordTypes       = map[string]*valueType{
		"type": nil, "enum": nil, "const": nil, "default": nil, "examples": nil, "dependentRequired": nil,
		"title": stringType, "description": stringType, "pattern": stringType, "format": stringType,
		"$ref": stringType, "$schema": stringType, "$id": stringType, "$anchor": stringType, "$comment": stringType,
		"minimum": numberType, "maximum": numberType, "exclusiveMinimum": numberType, "exclusiveMaximum": numberType, "multipleOf": numberType,
		"minLength": integerType, "maxLength": integerType, "minItems": integerType, "maxItems": integerType,
		"minProperties": integerType, "maxProperties": integerType, "minContains": integerType, "maxContains": integerType,
		"uniqueItems": booleanType, "deprecated": booleanType, "required": {name: "array", items: stringType},
	}
)

// schema reads a JSON Schema. A type's name alone stands for {type: NAME}.
func (r *reader) schema(n *node) (json.RawMessage, *shape.Schema, *valueType) {
	before := len(r.problems)
	text := r.subschema(n)
	decoded, _ := decodeJSON(text)
	if len(r.problems) > before {
		return nil, nil, nil
	}
	compiled, err := shape.Compile(text)
	if err != nil {
		r.add(n.line, "%v", err)
	}
	return text, compiled, schemaType(decoded)
}

// subschema writes JSON in the file's order, which is the order that a model answers in.
func (r *reader) subschema(n *node) json.RawMessage {
	if n.form == scalar {
		if flag, ok := parseScalar(n.text, booleanType); ok {
			return mustJSON(flag)
		}
		return mustJSON(map[string]any{"type": r.typeName(n)})
	}
	if !r.keys("a schema", n, slices.Concat(sortedKeys(keywordTypes), schemaKeywords, schemaListKeywords, schemaMapKeywords)) {
		return mustJSON(true)
	}
	var own *valueType
	if name := n.get("type"); name != nil && slices.Contains(typeNames, name.text) {
		own = &valueType{name: name.text}
	}
	text := jsonObject(n, func(f field) json.RawMessage {
		switch v := f.value; {
		case slices.Contains(schemaKeywords, f.key):
			return r.subschema(v)
		case slices.Contains(schemaListKeywords, f.key) && r.expect(f.key, v, list):
			return jsonArray(v, r.subschema)
		case slices.Contains(schemaMapKeywords, f.key) && r.expect(f.key, v, mapping):
			return jsonObject(v, func(f field) json.RawMessage { return r.subschema(f.value) })
		case f.key == "type" && v.form == list:
			return jsonArray(v, func(n *node) json.RawMessage { return mustJSON(r.typeName(n)) })
		case f.key == "type":
			return mustJSON(r.typeName(v))
		case f.key == "enum" || f.key == "examples":
			return r.literal(f.key, v, arrayOf(own))
		case f.key == "const" || f.key == "default":
			return r.literal(f.key, v, declaredType(n))
		case f.key == "required" && v.form == scalar:
			r.add(v.line, "required lists an object's properties, as in [name]; an input is required unless it has a default")
			return mustJSON(nil)
		}
		return r.literal(f.key, f.value, keywordTypes[f.key])
	})
	if required, properties := n.get("required"), n.get("properties"); required != nil && properties != nil {
		for _, name := range required.items {
			if properties.get(name.text) == nil {
				r.add(name.line, "%.40q is required, and not among the properties%s", name.text, suggest(name.text, properties.keys()))
			}
		}
	}
	return text
}

// declaredType is enough of a schema's type to read its default by.
func declaredType(schema *node) *valueType {
	if schema == nil {
		return nil
	}
	name := schema.text
	if n := schema.get("type"); n != nil {
		name = n.text
	}
	if !slices.Contains(typeNames, name) {
		return nil
	}
	t := &valueType{name: name, items: declaredType(schema.get("items")), fields: map[string]*valueType{}}
	if properties := schema.get("properties"); properties != nil {
		for _, f := range properties.fields {
			t.fields[f.key] = declaredType(f.value)
		}
	}
	return t
}

func (r *reader) typeName(n *node) string {
	if n.text != "null" && r.expect("type", n, scalar) && !slices.Contains(typeNames, n.text) {
		r.add(n.line, "unknown type %.40q%s", n.text, suggest(n.text, typeNames))
	}
	return n.text
}

// literal reads YAML that has no expressions as JSON.
func (r *reader) literal(key string, n *node, want *valueType) json.RawMessage {
	switch {
	case n.form == list && want.accepts(arrayOf(nil)):
		return jsonArray(n, func(item *node) json.RawMessage { return r.literal("an item of "+key, item, want.item()) })
	case n.form == mapping && want.accepts(objectOf(nil)):
		return jsonObject(n, func(f field) json.RawMessage { return r.literal(f.key, f.value, want.field(f.key)) })
	case n.form == scalar && key == "default" && strings.Contains(n.text, opening):
		r.add(n.line, "a default cannot have ${{ }}: put the expression where the value is used")
	case n.form == scalar && !n.plain && want == nil:
		return mustJSON(n.text)
	case n.form == scalar:
		if v, ok := parseScalar(n.text, want); ok {
			return mustJSON(v)
		}
		r.add(n.line, "%s must be %s, and is %s", key, want, clip(n.text))
	case n.form != broken && want != nil:
		r.add(n.line, "%s must be %s, and is %s", key, want, n.form)
	}
	return mustJSON(nil)
}

// mustJSON encodes what a file held, which is always possible.
func mustJSON(v any) json.RawMessage {
	data, _ := encodeJSON(v)
	return data
}

func jsonArray(n *node, each func(*node) json.RawMessage) json.RawMessage {
	items := make([]json.RawMessage, len(n.items))
	for i, item := range n.items {
		items[i] = each(item)
	}
	return mustJSON(items)
}

func jsonObject(n *node, each func(field) json.RawMessage) json.RawMessage {
	members := make([]string, len(n.fields))
	for i, f := range n.fields {
		members[i] = string(mustJSON(f.key)) + ":" + string(each(f))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func (n *node) keys() []string {
	keys := make([]string, len(n.fields))
	for i, f := range n.fields {
		keys[i] = f.key
	}
	return keys
}
