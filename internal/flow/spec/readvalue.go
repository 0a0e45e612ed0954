package spec

import (
	"cmp"
	"reflect"
	"strings"
)

// template reads text with expressions in it. One that stands alone keeps its type.
func (r *reader) template(n *node, p place) *Value {
	v := &Value{at: r.at(n.line), source: n.text, gives: stringType}
	lineOf := func(rest string) int {
		if !n.block {
			return n.line
		}
		return n.line + strings.Count(n.text[:len(n.text)-len(rest)], "\n")
	}
	for rest := n.text; rest != ""; {
		text, after, found := strings.Cut(rest, opening)
		if m := misspelt().FindStringSubmatchIndex(text); m != nil {
			r.add(lineOf(rest[m[0]:]), "%s would stay text: write ${{ %s }}", clip(text[m[0]:m[1]]), strings.TrimRight(text[m[4]:m[5]], " }"))
		}
		if !found && v.parts == nil {
			break
		}
		if text != "" {
			v.parts = append(v.parts, part{text: text})
		}
		if !found {
			break
		}
		end := expressionEnd(after)
		if end < 0 {
			r.add(lineOf(after), `${{ has no closing }}, or a quote in it is open; for the text itself write ${{ "${{" }}`)
			v.gives = nil
			break
		}
		v.parts = append(v.parts, part{expr: r.expression(after[:end], lineOf(after), p)})
		rest = after[end+len(closing):]
	}
	switch {
	case v.parts == nil:
		v.constant = n.text
	case len(v.parts) == 1 && v.parts[0].expr != nil:
		v.gives = v.parts[0].expr.gives
	}
	return v
}

// expressionEnd finds the }} that is in no string and closes no object.
func expressionEnd(text string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case depth == 0 && strings.HasPrefix(text[i:], closing):
			return i
		case c == '}' && depth > 0:
			depth--
		}
	}
	return -1
}

func (r *reader) expression(source string, line int, p place) *expression {
	e, err := p.compile(source, r.at(line))
	if err != nil {
		r.add(line, "in %s: %v", clip(source), err)
	}
	return cmp.Or(e, &expression{})
}

// formula reads a key that holds an expression, with or without ${{ }}.
func (r *reader) formula(key string, n *node, p place, want *valueType) *Value {
	if n == nil {
		return nil
	}
	v := &Value{at: r.at(n.line), source: strings.TrimSpace(n.text)}
	switch {
	case n.form == list && want.is("array"):
		return r.value(key, n, p, want)
	case !r.expect(key, n, scalar):
		return v
	case strings.Contains(n.text, opening):
		v = r.template(&node{line: n.line, text: v.source, block: n.block}, p)
		if len(v.parts) > 1 {
			r.add(n.line, "%s is one expression: write all of it without ${{ }}", key)
			return v
		}
	default:
		e := r.expression(n.text, n.line, p)
		v.parts, v.gives = []part{{expr: e}}, e.gives
	}
	r.fits(key, v, want)
	return v
}

func (r *reader) fits(key string, v *Value, want *valueType) {
	if !want.accepts(v.gives) {
		r.add(v.at.Line, "%s must be %s, and %s is %s", key, want, clip(v.source), v.gives)
	}
}

// value reads YAML of any shape, whose strings are templates.
func (r *reader) value(key string, n *node, p place, want *valueType) *Value {
	v := &Value{at: r.at(n.line), source: n.text}
	switch {
	case n.form == list:
		v.items, v.gives = make([]*Value, len(n.items)), arrayOf(nil)
		sources := make([]string, len(n.items))
		for i, item := range n.items {
			v.items[i] = r.value("an item of "+key, item, p, want.item())
			sources[i] = v.items[i].source
			if i == 0 {
				v.gives.items = v.items[i].gives
			} else if !reflect.DeepEqual(v.gives.items, v.items[i].gives) {
				v.gives.items = nil
			}
		}
		v.source = "[" + strings.Join(sources, ", ") + "]"
		r.fits(key, &Value{at: v.at, source: v.source, gives: arrayOf(nil)}, want)
	case n.form == mapping:
		v.fields, v.gives = map[string]*Value{}, objectOf(map[string]*valueType{})
		var sources []string
		for _, f := range n.fields {
			inner := r.value(f.key, f.value, p, want.field(f.key))
			v.fields[f.key], v.gives.fields[f.key] = inner, inner.gives
			sources = append(sources, f.key+": "+inner.source)
		}
		v.source = "{" + strings.Join(sources, ", ") + "}"
		r.fits(key, &Value{at: v.at, source: v.source, gives: objectOf(nil)}, want)
	case n.form == empty && want != nil:
		r.add(n.line, "%s is empty, and must be %s", key, want)
	case n.form != scalar:
	case n.plain && !strings.Contains(n.text, "{"):
		var ok bool
		if v.constant, ok = parseScalar(n.text, want); !ok {
			r.add(n.line, "%s must be %s, and is %s", key, want, clip(n.text))
		}
		v.gives = constantType(v.constant)
	default:
		v = r.template(n, p)
		r.fits(key, v, want)
	}
	return v
}

func constantType(v any) *valueType {
	switch v.(type) {
	case bool:
		return booleanType
	case int:
		return integerType
	case float64:
		return numberType
	}
	return stringType
}
