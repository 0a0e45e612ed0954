package claude

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

func configDir(h driver.Harness) string {
	return cmp.Or(h.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(vet.Home(h), ".claude"))
}

// stateFile holds the user's MCP servers, among much else.
func stateFile(h driver.Harness) string {
	if early := filepath.Join(configDir(h), ".config.json"); fspath.Exists(early) {
		return early
	}
	return filepath.Join(cmp.Or(h.Getenv("CLAUDE_CONFIG_DIR"), vet.Home(h)), ".claude.json")
}

// userSettings is the part of the user's settings.json that the hub depends on.
type userSettings struct {
	Plugins     map[string]any `json:"enabledPlugins"`
	Permissions struct {
		Deny []string `json:"deny"`
	} `json:"permissions"`
	DeniedServers []deniedServer `json:"deniedMcpServers"`
}

type deniedServer struct {
	Name string `json:"serverName"`
}

func readUserSettings(h driver.Harness) (s userSettings, err error) {
	err = readJSON(filepath.Join(configDir(h), "settings.json"), &s)
	return s, err
}

// readJSON decodes one of the user's files, which may be absent, empty or of
// many megabytes.
func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = wire.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("%s: %w: correct its JSON", path, err)
	}
	return nil
}
