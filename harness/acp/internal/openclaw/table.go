package openclaw

import (
	"regexp"
	"slices"
	"strings"
)

// A table is an object of OpenClaw's config. Its paths are keys joined by dots.
type table = map[string]any

func get(t table, path string) (value any) {
	value = t
	for key := range strings.SplitSeq(path, ".") {
		value = asTable(value)[key]
	}
	return value
}

// set makes the tables on the way, in place of anything else that is there.
func set(t table, path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		t[key] = value
		return
	}
	if asTable(t[key]) == nil {
		t[key] = table{}
	}
	set(asTable(t[key]), rest, value)
}

// drop removes keys from the table at path.
func drop(t table, path string, keys ...string) {
	for _, key := range keys {
		delete(asTable(get(t, path)), key)
	}
}

// extend adds to the list at path.
func extend(t table, path string, more ...string) {
	all := append(texts(get(t, path)), more...)
	list := make([]any, len(all))
	for i, item := range all {
		list[i] = item
	}
	set(t, path, list)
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

func texts(value any) (all []string) {
	list, _ := value.([]any)
	for _, item := range list {
		all = append(all, text(item))
	}
	return all
}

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
