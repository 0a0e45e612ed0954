package codex

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

var _ driver.MCPKeeper = codex{}

// An mcpEntry is a table under mcp_servers in the user's config.
type mcpEntry struct {
	Enabled *bool `toml:"enabled"`

	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Dir     string            `toml:"cwd"`
	Env     map[string]string `toml:"env"`
	// Inherit names variables to pass on, each alone or in a table.
	Inherit []any `toml:"env_vars"`

	URL             string            `toml:"url"`
	Headers         map[string]string `toml:"http_headers"`
	HeaderVariables map[string]string `toml:"env_http_headers"`
	TokenVariable   string            `toml:"bearer_token_env_var"`
}

func (codex) MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	var typed struct {
		Servers map[string]mcpEntry `toml:"mcp_servers"`
	}
	var whole struct {
		Servers map[string]table `toml:"mcp_servers"`
	}
	path := filepath.Join(codexHome(h), configFile)
	for _, config := range []any{&typed, &whole} {
		if err := readConfig(path, config); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var servers []driver.MCPServer
	for _, name := range slices.Sorted(maps.Keys(typed.Servers)) {
		if entry := typed.Servers[name]; entry.Enabled == nil || *entry.Enabled {
			server := entry.server(name)
			server.Limit = entry.limit(whole.Servers[name])
			servers = append(servers, server)
		}
	}
	return servers, nil
}

func (e mcpEntry) server(name string) driver.MCPServer {
	s := driver.MCPServer{Name: name, Dir: e.Dir, URL: e.URL, Env: maps.Clone(e.Env), Headers: maps.Clone(e.Headers)}
	set := func(m *map[string]string, key, value string) {
		if *m == nil {
			*m = map[string]string{}
		}
		(*m)[key] = value
	}
	if e.Command != "" {
		s.Command = append([]string{e.Command}, e.Args...)
	}
	for _, variable := range e.Inherit {
		if described, ok := variable.(table); ok {
			variable = described["name"]
		}
		key, _ := variable.(string)
		if _, given := e.Env[key]; key != "" && !given {
			set(&s.Env, key, "${"+key+":-}") // Codex does not mind if it is unset
		}
	}
	for header, variable := range e.HeaderVariables {
		set(&s.Headers, header, "${"+variable+"}")
	}
	if e.TokenVariable != "" {
		set(&s.Headers, "Authorization", "Bearer ${"+e.TokenVariable+"}")
	}
	return s
}

// limit says what the server would lose in the hub, given all of its table.
func (e mcpEntry) limit(whole table) string {
	for _, key := range slices.Sorted(maps.Keys(whole)) {
		switch key {
		case "enabled", "command", "args", "cwd", "env", "env_vars", "url", "http_headers", "env_http_headers", "bearer_token_env_var":
		case "name", "type", "required", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec",
			"supports_parallel_tool_calls", "omit_tools_from", "default_tools_approval_mode", "tools": // the hub and the gate see to these
		default:
			return "the hub has no counterpart of its " + key
		}
	}
	literals := slices.Concat([]string{e.Command, e.Dir, e.URL}, e.Args,
		slices.Collect(maps.Values(e.Env)), slices.Collect(maps.Values(e.Headers)))
	switch {
	case e.Command == "" && e.URL == "":
		return "it has neither a command nor a url"
	case slices.ContainsFunc(literals, func(s string) bool { return strings.Contains(s, "${") }):
		return "the hub would expand a ${...} that Codex passes on as it is"
	case strings.HasPrefix(e.URL, "https:") && len(e.Headers)+len(e.HeaderVariables) == 0 && e.TokenVariable == "":
		return "it has no token, so it may depend on an OAuth login that Codex holds" // in a keyring, where we cannot look
	}
	return ""
}
