package spec

import (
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
