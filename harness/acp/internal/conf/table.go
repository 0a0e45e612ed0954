// Package conf reads and changes an agent's settings, of which we know only a few.
package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/textfile"
)

// A Table is a file of settings, or a table in one. A key is a path with dots; a
// name is one step, and may have dots of its own.
type Table map[string]any

// ReadJSON returns an empty Table for a file that is missing.
func ReadJSON(path string) (Table, error) {
	var t Table
	err := vet.ReadJSON(path, &t)
	if t == nil {
		t = Table{}
	}
	return t, err
}

// ReadTOML returns an empty Table for a file that is missing.
func ReadTOML(path string) (Table, error) {
	t := Table{}
	text, err := textfile.Read(path)
	if err == nil {
		err = toml.Unmarshal([]byte(text), &t)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &driver.Error{Err: fmt.Errorf("cannot read %s: %w", path, err), Fix: "Mend that file, then try again."}
	}
	return t, nil
}

// Get returns the value at key, or nil.
func (t Table) Get(key string) any {
	var value any = map[string]any(t)
	for name := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// Sub returns the table at key, or nil.
func (t Table) Sub(key string) Table {
	sub, _ := t.Get(key).(map[string]any)
	return sub
}

// Named returns the table of that name, or nil.
func (t Table) Named(name string) Table {
	sub, _ := t[name].(map[string]any)
	return sub
}

// Text returns the string at key.
func (t Table) Text(key string) string {
	text, _ := t.Get(key).(string)
	return text
}

// Texts returns the string or strings at key.
func (t Table) Texts(key string) []string { return Texts(t.Get(key)) }

// Texts reads a value that is one string or several.
func Texts(value any) (texts []string) {
	if texts, ok := value.([]string); ok {
		return slices.Clone(texts)
	}
	items, _ := value.([]any)
	for _, item := range append(slices.Clip(items), value) {
		if text, _ := item.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Set puts value at key.
func (t Table) Set(key string, value any) { t.SetPath(strings.Split(key, "."), value) }

// SetPath copies the tables on its way, which may be shared with Reins's config.
func (t Table) SetPath(names []string, value any) {
	for _, name := range names[:len(names)-1] {
		inner := map[string]any{}
		maps.Copy(inner, t.Named(name))
		t[name], t = inner, inner
	}
	t[names[len(names)-1]] = value
}

// Add appends to the strings at key.
func (t Table) Add(key string, texts ...string) {
	if len(texts) > 0 {
		t.Set(key, append(t.Texts(key), texts...))
	}
}

// Merge lays over on t, table by table. It changes none of the tables in either.
func (t Table) Merge(over map[string]any) {
	for name, value := range over {
		if table, isTable := value.(map[string]any); isTable {
			merged := map[string]any{}
			maps.Copy(merged, t.Named(name))
			Table(merged).Merge(table)
			value = merged
		}
		t[name] = value
	}
}

// Leaves yields each value that is not a table, in the order of their paths.
func (t Table) Leaves() iter.Seq2[[]string, any] {
	return func(yield func([]string, any) bool) { t.walk(nil, yield) }
}

func (t Table) walk(path []string, yield func([]string, any) bool) bool {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		path := append(slices.Clip(path), name)
		if inner, ok := t[name].(map[string]any); ok {
			if !Table(inner).walk(path, yield) {
				return false
			}
		} else if !yield(path, t[name]) {
			return false
		}
	}
	return true
}
