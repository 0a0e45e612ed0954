package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/textfile"
)

// readSettings returns none for a file that does not exist.
func readSettings(path string) (conf.Table, error) {
	content, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return conf.Table{}, nil
	}
	if err != nil {
		return nil, err
	}
	var s conf.Table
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

// trustedServers names the MCP servers whose tools skip asking, which no policy
// can undo.
func trustedServers(s conf.Table) []string {
	var names []string
	for key, value := range s.Leaves() {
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
