package openclaw

import (
	"regexp"
	"slices"

	"github.com/reins/reins/harness/acp/internal/conf"
)

// A table is an object of OpenClaw's config, in the form that a [conf.Table] holds.
type table = map[string]any

// drop removes keys from the table at path.
func drop(t conf.Table, path string, keys ...string) {
	for _, key := range keys {
		delete(t.Sub(path), key)
	}
}

// merge lays over on under as $include does: tables are merged, and lists joined.
func merge(under, over any) any {
	if a, b := asTable(under), asTable(over); a != nil && b != nil {
		for key, value := range b {
			a[key] = merge(a[key], value)
		}
		return a
	}
	a, _ := under.([]any)
	if b, ok := over.([]any); ok && a != nil {
		return slices.Concat(a, b)
	}
	return over
}

// literal keeps OpenClaw from reading ${NAME} in s as a variable.
func literal(s string) string {
	return regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`).ReplaceAllString(s, "$$$0")
}

func asTable(value any) table { t, _ := value.(table); return t }

func text(value any) string { s, _ := value.(string); return s }

func clone(value any) any {
	switch value := value.(type) {
	case table:
		copied := table{}
		for key, item := range value {
			copied[key] = clone(item)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = clone(item)
		}
		return copied
	}
	return value
}
