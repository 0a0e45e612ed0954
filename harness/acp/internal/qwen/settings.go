package qwen

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

type object = map[string]any

// settingsVersion marks a file as up to date. Qwen Code rewrites any other.
const settingsVersion = 4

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
	ours conf.Table
	// project is empty unless it will be loaded.
	project, user, defaults conf.Table
}

// effective returns the highest layer that has the key.
func (l layers) effective(key string) conf.Table {
	for _, layer := range []conf.Table{l.ours, l.project, l.user} {
		if layer.Get(key) != nil {
			return layer
		}
	}
	return l.defaults
}

func (l layers) get(key string) any       { return l.effective(key).Get(key) }
func (l layers) list(key string) []string { return l.effective(key).Texts(key) }

func (l layers) text(key string) string {
	text, _ := l.get(key).(string)
	return text
}

// prefer sets what nobody has chosen otherwise.
func (l layers) prefer(key string, value any) {
	if l.get(key) == nil {
		l.ours.Set(key, value)
	}
}
