package qwen

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

type object = map[string]any

// settings is a settings.json. Keys are written with dots.
type settings object

// settingsVersion marks a file as up to date. Qwen Code rewrites any other.
const settingsVersion = 4

func readSettings(path string) (settings, error) {
	var s settings
	err := vet.ReadJSON(path, &s)
	if s == nil {
		s = settings{}
	}
	return s, err
}

func (s settings) get(key string) any {
	var value any = object(s)
	for name := range strings.SplitSeq(key, ".") {
		table, _ := value.(object)
		value = table[name]
	}
	return value
}

func (s settings) table(key string) object {
	table, _ := s.get(key).(object)
	return table
}

// list reads a setting that holds one string or several.
func (s settings) list(key string) (texts []string) {
	value := s.get(key)
	if texts, ok := value.([]string); ok {
		return texts
	}
	items, _ := value.([]any)
	for _, item := range append(slices.Clip(items), value) {
		if text, _ := item.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (s settings) set(key string, value any) { s.setPath(strings.Split(key, "."), value) }

// setPath copies the tables on its way, which may be shared with the config.
func (s settings) setPath(path []string, value any) {
	table := object(s)
	for _, name := range path[:len(path)-1] {
		inner, _ := table[name].(object)
		table[name] = object{}
		table = table[name].(object)
		maps.Copy(table, inner)
	}
	table[path[len(path)-1]] = value
}

// merge sets each value in a table, and leaves the table's other keys alone.
func (s settings) merge(path []string, value any) {
	table, isTable := value.(object)
	if !isTable {
		s.setPath(path, value)
	}
	for name, inner := range table {
		s.merge(append(slices.Clip(path), name), inner)
	}
}

func (s settings) add(key string, items ...string) {
	if len(items) > 0 {
		s.set(key, slices.Concat(s.list(key), items))
	}
}

func home(h driver.Harness) string {
	dir := cmp.Or(h.Getenv("QWEN_HOME"), "~/.qwen")
	if rest, ok := strings.CutPrefix(dir, "~"); ok {
		return filepath.Join(vet.Home(h), rest)
	}
	return dir
}

func systemFile(h driver.Harness) string {
	usual := "/etc/qwen-code"
	switch runtime.GOOS {
	case "darwin":
		usual = "/Library/Application Support/QwenCode"
	case "windows":
		usual = `C:\ProgramData\qwen-code`
	}
	return cmp.Or(h.Getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"), filepath.Join(usual, "settings.json"))
}

func defaultsFile(h driver.Harness) string {
	return cmp.Or(h.Getenv("QWEN_CODE_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(systemFile(h)), "system-defaults.json"))
}

// layers are the settings that the process will see.
type layers struct {
	// ours takes the place of the machine's, and starts as a copy of them.
	ours settings
	// project is empty unless it will be loaded.
	project, user, defaults settings
}

// effective returns the highest layer that has the key.
func (l layers) effective(key string) settings {
	for _, layer := range []settings{l.ours, l.project, l.user} {
		if layer.get(key) != nil {
			return layer
		}
	}
	return l.defaults
}

func (l layers) get(key string) any       { return l.effective(key).get(key) }
func (l layers) list(key string) []string { return l.effective(key).list(key) }

func (l layers) text(key string) string {
	text, _ := l.get(key).(string)
	return text
}

// prefer sets what nobody has chosen otherwise.
func (l layers) prefer(key string, value any) {
	if l.get(key) == nil {
		l.ours.set(key, value)
	}
}
