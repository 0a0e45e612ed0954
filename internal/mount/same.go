package mount

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/fspath"
)

// Same reports whether our server of that name and a harness's are one program or
// URL with the same settings, and so the same account. Under one name, a ${NAME}
// of ours stands for the secret that it has replaced.
func Same(name string, def config.MCP, other driver.MCPServer) bool {
	sameValue := func(ours, theirs string) bool {
		return sameArg(ours, theirs) || name == other.Name && strings.Contains(ours, "${") && !strings.Contains(theirs, "${")
	}
	return sameTarget(def, other) && sameArg(def.Dir, other.Dir) && def.SSE == other.SSE &&
		maps.EqualFunc(def.Env, other.Env, sameValue) && maps.EqualFunc(lowerKeys(def.Headers), lowerKeys(other.Headers), sameValue)
}

func lowerKeys(headers map[string]string) map[string]string {
	lower := map[string]string{}
	for name, value := range headers {
		lower[strings.ToLower(name)] = value
	}
	return lower
}

func sameTarget(def config.MCP, other driver.MCPServer) bool {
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
	if fspath.InHome(theirs) {
		if home, err := os.UserHomeDir(); err == nil && ours == home+theirs[1:] {
			return true
		}
	}
	return ours == theirs
}
