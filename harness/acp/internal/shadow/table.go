package shadow

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/textfile"
)

// A Table is an agent's settings, of which we know only a few.
type Table map[string]any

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

// Sub returns the table under key, which is nil if there is none.
func (t Table) Sub(key string) Table {
	sub, _ := t[key].(map[string]any)
	return sub
}

// Text returns the string under key.
func (t Table) Text(key string) string {
	text, _ := t[key].(string)
	return text
}

// Texts returns the strings of the list under key.
func (t Table) Texts(key string) (texts []string) {
	list, _ := t[key].([]any)
	for _, item := range list {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// TextMap returns the table under key, with its values as strings.
func (t Table) TextMap(key string) map[string]string {
	texts := map[string]string{}
	for name, value := range t.Sub(key) {
		texts[name] = fmt.Sprint(value)
	}
	return texts
}

// Merge lays over on t, table by table. It copies over's tables.
func (t Table) Merge(over map[string]any) {
	for key, value := range over {
		table, isTable := value.(map[string]any)
		if !isTable {
			t[key] = value
			continue
		}
		if t.Sub(key) == nil {
			t[key] = map[string]any{}
		}
		t.Sub(key).Merge(table)
	}
}
