package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/textfile"
)

// settings is a settings.json, or a table in one.
type settings map[string]any

// readSettings returns none for a file that does not exist.
func readSettings(path string) (settings, error) {
	content, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return settings{}, nil
	}
	if err != nil {
		return nil, err
	}
	var s settings
	plain, err := hujson.Standardize([]byte(content + "\n"))
	if err == nil {
		err = json.Unmarshal(plain, &s)
	}
	if err == nil && s == nil {
		err = errors.New("it is null")
	}
	if err != nil {
		return nil, &driver.Error{
			Code: event.CodeError,
			Err:  fmt.Errorf("cannot use %s: %w", path, err),
			Fix:  "Make that file a JSON object, or remove it.",
		}
	}
	return s, nil
}

// get returns the value at a dotted key, or nil.
func (s settings) get(key string) any {
	var value any = map[string]any(s)
	for name := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

func (s settings) set(key []string, value any) {
	table := map[string]any(s)
	for _, name := range key[:len(key)-1] {
		inner, ok := table[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			table[name] = inner
		}
		table = inner
	}
	table[key[len(key)-1]] = value
}

// leaves yields each value that is not a table, in the order of their keys.
func (s settings) leaves() iter.Seq2[[]string, any] {
	return func(yield func([]string, any) bool) { walk(nil, s, yield) }
}

func walk(key []string, table map[string]any, yield func([]string, any) bool) bool {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := append(slices.Clip(key), name)
		if inner, ok := table[name].(map[string]any); ok {
			if !walk(key, inner, yield) {
				return false
			}
		} else if !yield(key, table[name]) {
			return false
		}
	}
	return true
}

// trustedServers names the MCP servers whose tools skip asking, which no policy
// can undo.
func (s settings) trustedServers() []string {
	var names []string
	for key, value := range s.leaves() {
		if len(key) >= 3 && key[0] == "mcpServers" && key[2] == "trust" && value != nil && value != false {
			names = append(names, key[1])
		}
	}
	return names
}

func isOn(value any) bool {
	return value != nil && !slices.Contains([]string{"", "0", "false"}, strings.ToLower(fmt.Sprint(value)))
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// texts reads a setting that holds one string or several.
func texts(value any) []string {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var all []string
	for _, item := range list {
		if s := text(item); s != "" {
			all = append(all, s)
		}
	}
	return all
}
