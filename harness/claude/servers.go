package claude

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

var _ driver.MCPKeeper = claude{}

// serverConfig is an entry of "mcpServers". Its variables are written as ours are.
type serverConfig struct {
	Type          string            `json:"type"`
	Command       string            `json:"command"`
	Args          []string          `json:"args"`
	Env           map[string]string `json:"env"`
	URL           string            `json:"url"`
	Headers       map[string]string `json:"headers"`
	HeadersHelper string            `json:"headersHelper"`
	OAuth         object            `json:"oauth"`
}

// A serverList leaves its entries raw, so that a bad one hides no other.
type serverList struct {
	Servers map[string]wire.Raw `json:"mcpServers"`
}

func (claude) MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	var own serverList
	if err := readJSON(stateFile(h), &own); err != nil || len(own.Servers) == 0 {
		return nil, err
	}
	settings, err := readUserSettings(h)
	if err != nil {
		return nil, err
	}
	logins := serverLogins(h)
	var servers []driver.MCPServer
	for _, name := range slices.Sorted(maps.Keys(own.Servers)) {
		if slices.Contains(settings.DeniedServers, deniedServer{name}) {
			continue
		}
		s := readServer(name, own.Servers[name])
		switch {
		case s.Limit != "":
		case slices.ContainsFunc(settings.Permissions.Deny, func(rule string) bool { return aboutServer(rule, name) }):
			s.Limit = "a deny rule in Claude Code's settings is about its tools"
		case s.URL != "" && logins[name]:
			s.Limit = oauthLimit
		case runtime.GOOS == "darwin" && strings.HasPrefix(s.URL, "https:") && len(s.Headers) == 0:
			s.Limit = "Claude Code may hold an OAuth login for it in the keychain"
		}
		servers = append(servers, s)
	}
	return servers, nil
}

const oauthLimit = "it uses an OAuth login, which Claude Code holds"

func readServer(name string, raw wire.Raw) driver.MCPServer {
	var c serverConfig
	if err := wire.Unmarshal(raw, &c); err != nil {
		return driver.MCPServer{Name: name, Limit: "its entry cannot be read: " + err.Error()}
	}
	s := driver.MCPServer{Name: name}
	switch kind := cmp.Or(c.Type, "stdio"); {
	case kind == "stdio" && c.Command != "":
		s.Command, s.Env = append([]string{c.Command}, c.Args...), c.Env
	case (kind == "http" || kind == "streamable-http" || kind == "sse") && c.URL != "":
		s.URL, s.Headers, s.SSE = c.URL, c.Headers, kind == "sse"
	default:
		s.Limit = "it has neither a command, nor a url with the type http or sse"
	}
	switch {
	case c.OAuth != nil:
		s.Limit = oauthLimit
	case c.HeadersHelper != "":
		s.Limit = "its headers come from a headersHelper"
	}
	return s
}

// aboutServer reports whether a permission rule names any tool of that server.
func aboutServer(rule, name string) bool {
	rest, ok := strings.CutPrefix(rule, "mcp__")
	spelt := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	pattern, _, _ := strings.Cut(rest, "__")
	matches, _ := path.Match(pattern, spelt)
	return ok && (matches || strings.HasPrefix(rest+"__", spelt+"__"))
}

// serverLogins names the servers that have asked for OAuth. No token is decoded.
func serverLogins(h driver.Harness) map[string]bool {
	var stored struct {
		Logins map[string]struct {
			Server string `json:"serverName"`
		} `json:"mcpOAuth"`
	}
	_ = readJSON(filepath.Join(configDir(h), ".credentials.json"), &stored) // then Claude Code has none either
	names := map[string]bool{}
	for _, login := range stored.Logins {
		names[login.Server] = true
	}
	return names
}

// replacedServers returns the user's servers to switch off. The switch goes by
// name, so it spares a name that the hub or the project has taken: the user's
// server does not run then anyway.
func (c *conn) replacedServers() []string {
	if c.cfg.NoUserConfig || len(c.hub.Replaces) == 0 {
		return nil
	}
	taken := map[string]wire.Raw{c.hub.Name: nil}
	if c.loadsProject() {
		maps.Copy(taken, projectServers(c.cfg))
	}
	return slices.DeleteFunc(slices.Clone(c.hub.Replaces), func(name string) bool {
		_, ok := taken[name]
		return ok
	})
}

// projectServers returns the servers of project and local scope. It is for
// Claude Code to complain of a file that cannot be read.
func projectServers(cfg driver.Config) map[string]wire.Raw {
	var state struct {
		Projects map[string]serverList `json:"projects"`
	}
	_ = readJSON(stateFile(cfg.Harness), &state)
	servers := map[string]wire.Raw{}
	for dir := fspath.Real(cfg.Dir); ; dir = filepath.Dir(dir) {
		var shared serverList
		if text, err := readFile(filepath.Join(dir, ".mcp.json")); err == nil {
			_ = wire.Unmarshal([]byte(trimSpace(string(text))), &shared)
		}
		maps.Copy(servers, shared.Servers)
		if dir == fspath.Real(cfg.Dir) || fspath.Exists(filepath.Join(dir, ".git")) {
			maps.Copy(servers, state.Projects[filepath.ToSlash(dir)].Servers)
		}
		if dir == filepath.Dir(dir) {
			return servers
		}
	}
}
