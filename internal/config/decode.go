package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/phrase"
)

// A value is a part of the file, and the key that leads to it.
type value struct {
	file *File
	key  []string
	data any
}

func (v value) at(name string, data any) value {
	return value{v.file, append(slices.Clip(v.key), name), data}
}

func (v value) errorf(format string, args ...any) error {
	return v.file.Errorf(v.key, "%s: %w", strings.Join(v.key, "."), fmt.Errorf(format, args...))
}

// mismatch does not repeat the value, which may be a secret.
func (v value) mismatch(want string) error {
	got := "a date"
	switch v.data.(type) {
	case string:
		got = "text"
	case int64, float64:
		got = "a number"
	case bool:
		got = "true or false"
	case []any:
		got = "a list"
	case map[string]any:
		got = "a table"
	}
	return v.errorf("found %s: write %s", got, want)
}

// entries calls decode for each entry of a table.
func (v value) entries(decode func(name string, entry value) error) error {
	entries, ok := v.data.(map[string]any)
	if !ok {
		return v.mismatch("a table, under the heading [" + strings.Join(v.key, ".") + "]")
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := decode(name, v.at(name, entries[name])); err != nil {
			return err
		}
	}
	return nil
}

// A decoder checks a value and stores it.
type decoder func(value) error

func (d decoder) then(check decoder) decoder {
	return func(v value) error {
		if err := d(v); err != nil {
			return err
		}
		return check(v)
	}
}

type keys map[string]decoder

// table decodes a table whose keys are fixed.
func table(known keys) decoder {
	return func(v value) error {
		return v.entries(func(name string, entry value) error {
			if decode, ok := known[name]; ok {
				return decode(entry)
			}
			return v.file.Errorf(entry.key, "unknown key %q: %s", name, advice(entry, slices.Sorted(maps.Keys(known))))
		})
	}
}

func advice(unknown value, known []string) string {
	name := unknown.key[len(unknown.key)-1]
	// TOML puts every key after a heading into that table.
	if len(unknown.key) > 1 && slices.Contains([]string{"default_harness", "fallback", "wait_for_reset", "permission", "allow", "deny", "safe_commands"}, name) {
		return "move it to the top of the file, above the first [heading]"
	}
	return phrase.Suggest(name, known, "the keys here are "+strings.Join(known, ", "))
}

// named decodes a table whose keys the user chooses.
func named[T any](to *map[string]T, decoderOf func(*T) decoder) decoder {
	return func(v value) error {
		*to = map[string]T{}
		return v.entries(func(name string, entry value) error {
			var item T
			err := decoderOf(&item)(entry)
			(*to)[name] = item
			return err
		})
	}
}

func anything(to *any) decoder {
	return func(v value) error {
		*to = v.data
		return nil
	}
}

func text[T any](to *T, parse func(string) (T, error)) decoder {
	return func(v value) (err error) {
		s, ok := v.data.(string)
		if !ok {
			return v.mismatch(`text in "quotes"`)
		}
		if *to, err = parse(s); err != nil {
			return v.errorf("%w", err)
		}
		return nil
	}
}

func count(to *int) decoder {
	return func(v value) error {
		n, ok := v.data.(int64)
		if !ok || n < 0 {
			return v.mismatch("a whole number, zero or more")
		}
		*to = int(n)
		return nil
	}
}

func boolean(to *bool) decoder {
	return func(v value) error {
		var ok bool
		if *to, ok = v.data.(bool); !ok {
			return v.mismatch("true or false, without quotes")
		}
		return nil
	}
}

func list(to *[]string, parse func(string) (string, error)) decoder {
	return func(v value) error {
		items, ok := v.data.([]any)
		if !ok {
			return v.mismatch(`a list, such as ["one", "two"]`)
		}
		*to = make([]string, len(items))
		for i, item := range items {
			if err := text(&(*to)[i], parse)(v.at(strconv.Itoa(i+1), item)); err != nil {
				return err
			}
		}
		return nil
	}
}
