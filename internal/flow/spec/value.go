package spec

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// A Value is a part of a file that may hold expressions. Its errors are a [Problem].
type Value struct {
	at     Problem
	source string
	gives  *valueType

	// At most one of these is set.
	constant any
	parts    []part
	items    []*Value
	fields   map[string]*Value
}

// A part of a template is text or an expression.
type part struct {
	text string
	expr *expression
}

// String returns the value as it was written.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.source
}

// Text evaluates v as text. Nil gives "".
func (v *Value) Text(scope Scope) (string, error) {
	if v == nil {
		return "", nil
	}
	result, err := v.eval(scope)
	if err != nil {
		return "", err
	}
	return v.text(result)
}

func (v *Value) text(result any) (string, error) {
	text, err := asText(result)
	if err != nil {
		return "", v.at.saying("%s cannot be written as text: %v", clip(v.source), err)
	}
	return text, nil
}

// Holds evaluates a condition. Nil holds.
func (v *Value) Holds(scope Scope) (bool, error) {
	if v == nil {
		return true, nil
	}
	result, err := v.eval(scope)
	holds, ok := result.(bool)
	if err == nil && !ok {
		err = v.mismatch(result, "true or false")
	}
	return holds, err
}

// List evaluates the items of a for-each.
func (v *Value) List(scope Scope) ([]any, error) {
	result, err := v.eval(scope)
	items, ok := asList(result)
	if err == nil && !ok {
		err = v.mismatch(result, "a list")
	}
	return items, err
}

// Count evaluates a whole number of at least 1.
func (v *Value) Count(scope Scope) (int, error) {
	result, err := v.eval(scope)
	count, _ := wholeNumber(result).(int)
	if err == nil && count < 1 {
		err = v.mismatch(result, "a whole number of at least 1")
	}
	return count, err
}

func (v *Value) mismatch(result any, want string) error {
	got, _ := encodeJSON(result)
	return v.at.saying("%s must give %s, and gave %s", clip(v.source), want, clip(string(got)))
}

// eval reads each expression once: what one gives is never searched for more.
func (v *Value) eval(scope Scope) (_ any, err error) {
	switch {
	case v.items != nil:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			if items[i], err = item.eval(scope); err != nil {
				return nil, err
			}
		}
		return items, nil
	case v.fields != nil:
		fields := make(map[string]any, len(v.fields))
		for _, name := range sortedKeys(v.fields) {
			if fields[name], err = v.fields[name].eval(scope); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case v.parts == nil:
		return v.constant, nil
	case len(v.parts) == 1:
		return v.parts[0].expr.eval(scope)
	}
	var out strings.Builder
	for _, p := range v.parts {
		if p.expr != nil {
			result, err := p.expr.eval(scope)
			if err != nil {
				return nil, err
			}
			if p.text, err = v.text(result); err != nil {
				return nil, err
			}
		}
		out.WriteString(p.text)
	}
	return out.String(), nil
}

const opening, closing = "${{", "}}"

// misspelt finds a template in the manner of another tool, which would pass as text.
var misspelt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\{\{|\$\{)\s*((inputs|steps|previous)\.[\w.]+|item\s*\}\})`)
})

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
