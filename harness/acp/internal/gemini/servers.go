package gemini

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

// enablementFile is where `gemini mcp disable` notes a server, in lower case.
const enablementFile = "mcp-server-enablement.json"

// MCPServers returns the enabled servers in the user's settings.
func MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	s, err := surveyUser(driver.Config{Harness: h})
	if err != nil {
		return nil, err
	}
	disabled := s.disabledServers()
	return slices.DeleteFunc(ServersIn(s.user, s.userPath(""), "Gemini CLI"), func(server driver.MCPServer) bool {
		return disabled[strings.ToLower(server.Name)]
	}), nil
}

// ServersIn returns those that a user's settings allow, for Gemini CLI or a
// descendant with that title and folder.
func ServersIn(user conf.Table, folder, title string) (servers []driver.MCPServer) {
	type login struct {
		Server string `json:"serverName"`
	}
	var logins []login
	_ = vet.ReadJSON(filepath.Join(folder, "mcp-oauth-tokens.json"), &logins) // none that it could use either
	entries, allowed := user.Sub("mcpServers"), user.Texts("mcp.allowed")
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if allowed != nil && !slices.Contains(allowed, name) || slices.Contains(user.Texts("mcp.excluded"), name) {
			continue
		}
		entry := entries.Named(name)
		server := serverOf(name, entry)
		switch {
		case slices.Contains(logins, login{name}), isOn(entry.Get("oauth.enabled")), entry["authProviderType"] != nil:
			server.Limit = title + " holds its login"
		case entry["includeTools"] != nil, entry.Texts("excludeTools") != nil:
			server.Limit = "includeTools or excludeTools hides some of its tools"
		}
		servers = append(servers, server)
	}
	return servers
}

func serverOf(name string, entry conf.Table) driver.MCPServer {
	server := entry.Server(name)
	if url := cmp.Or(entry.Text("httpUrl"), entry.Text("url")); url != "" { // which outranks a command
		server = conf.Table{"url": conf.Brace(url), "headers": entry["headers"]}.Server(name)
		// Given no type it tries both transports, and only the path hints at which works.
		path, _, _ := strings.Cut(url, "?")
		server.SSE = entry["httpUrl"] == nil && (entry["type"] == "sse" || entry["type"] == nil && strings.HasSuffix(path, "/sse"))
	}
	for i, word := range server.Command {
		server.Command[i] = conf.Brace(word)
	}
	server.Dir = conf.Brace(server.Dir)
	conf.BraceValues(server.Env, server.Headers)
	return server
}

func (s *setup) disabledServers() map[string]bool {
	states, _ := readSettings(s.userPath(enablementFile)) // Gemini CLI skips a broken one
	disabled := map[string]bool{}
	for key, value := range states.Leaves() {
		if len(key) == 2 && key[1] == "enabled" && value == false {
			disabled[key[0]] = true
		}
	}
	return disabled
}
