package mount

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
)

// Same reports whether both run one program with the same arguments, or have one URL.
func Same(def config.MCP, other driver.MCPServer) bool {
	if def.URL != "" || other.URL != "" {
		return plainURL(def.URL) == plainURL(other.URL)
	}
	return len(def.Command) > 0 && slices.EqualFunc(def.Command, other.Command, sameArg)
}

func plainURL(text string) string {
	u, err := config.ServerURL(text)
	if err != nil || strings.Contains(text, "${") {
		return text
	}
	return origin(u) + strings.TrimRight(u.EscapedPath(), "/") + "?" + u.RawQuery
}

// sameArg allows for the ~ that our config has expanded and theirs has not.
func sameArg(ours, theirs string) bool {
	if theirs == "~" || strings.HasPrefix(filepath.ToSlash(theirs), "~/") {
		if home, err := os.UserHomeDir(); err == nil && ours == home+theirs[1:] {
			return true
		}
	}
	return ours == theirs
}
