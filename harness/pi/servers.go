package pi

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

// serverConfig is an entry of mcp.json.
type serverConfig struct {
	Enabled      *bool             `json:"enabled"`
	Command      string            `json:"command"`
	Args         []string          `json:"args"`
	Env          map[string]string `json:"env"`
	Cwd          string            `json:"cwd"`
	URL          string            `json:"url"`
	Headers      map[string]string `json:"headers"`
	OAuth        wire.Raw          `json:"oauth"`
	Auth         wire.Raw          `json:"auth"`
	Exposure     string            `json:"exposure"`
	ToolExposure map[string]string `json:"toolExposure"`
}

// readServers leaves the entries raw, so that a bad one hides no other.
func readServers(dir string) (map[string]wire.Raw, error) {
	var file struct {
		Servers map[string]wire.Raw `json:"mcpServers"`
	}
	err := vet.ReadJSON(filepath.Join(dir, "mcp.json"), &file)
	return file.Servers, err
}

// MCPServers implements [driver.MCPKeeper].
func (pi) MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	entries, err := readServers(agentDir(h))
	hasLogins := fspath.Exists(filepath.Join(agentDir(h), "mcp-auth.json"))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var c serverConfig
		if err := wire.Unmarshal(entries[name], &c); err != nil {
			servers = append(servers, driver.MCPServer{Name: name, Limit: "its entry cannot be read: " + err.Error()})
		} else if c.Enabled == nil || *c.Enabled {
			servers = append(servers, c.portable(name, vet.Home(h), hasLogins))
		}
	}
	return servers, err
}

func (c serverConfig) portable(name, home string, hasLogins bool) driver.MCPServer {
	tilde := func(word string) string {
		if strings.HasPrefix(word, "~/") {
			return filepath.Join(home, word[1:])
		}
		return word
	}
	s := driver.MCPServer{Name: name, URL: c.URL, Headers: c.Headers}
	if c.Command != "" {
		s = driver.MCPServer{Name: name, Env: c.Env, Dir: tilde(c.Cwd)}
		for _, word := range append([]string{c.Command}, c.Args...) {
			s.Command = append(s.Command, tilde(word))
		}
	}
	// Pi also expands "$NAME", "$$" and "!command", where the hub knows only "${NAME}".
	special := func(value string) bool {
		return strings.HasPrefix(value, "!") || strings.Count(value, "$") > strings.Count(value, "${")
	}
	switch {
	case c.Command == "" && c.URL == "":
		s.Limit = "it has neither a command nor a URL"
	case c.OAuth != nil, c.Auth != nil, hasLogins && s.URL != "" && c.Headers["Authorization"] == "":
		s.Limit = "it may use a login that Pi holds"
	case c.Exposure == "hidden", slices.Contains(slices.Collect(maps.Values(c.ToolExposure)), "hidden"):
		s.Limit = "Pi hides some of its tools"
	case slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Values(c.Env)), maps.Values(c.Headers)), special):
		s.Limit = "a value of it runs a command, or names a variable without braces"
	}
	return s
}
