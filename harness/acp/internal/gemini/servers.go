package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/textfile"
)

// enablementFile is where `gemini mcp disable` notes a server, in lower case.
const enablementFile = "mcp-server-enablement.json"

// MCPServers returns the enabled servers in the user's settings.
func MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	s, err := surveyUser(driver.Config{Harness: h})
	if err != nil {
		return nil, err
	}
	allowed, excluded := texts(s.user.get("mcp.allowed")), texts(s.user.get("mcp.excluded"))
	disabled, loggedIn := s.disabledServers(), s.serversWithLogin()
	configs, _ := s.user["mcpServers"].(map[string]any)
	var servers []driver.MCPServer
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if allowed != nil && !slices.Contains(allowed, name) || slices.Contains(excluded, name) || disabled[strings.ToLower(name)] {
			continue
		}
		config, _ := configs[name].(map[string]any)
		server := serverOf(name, config)
		if slices.Contains(loggedIn, name) {
			server.Limit = loginLimit
		}
		servers = append(servers, server)
	}
	return servers, nil
}

const loginLimit = "Gemini CLI holds its login"

func serverOf(name string, config settings) driver.MCPServer {
	server := driver.MCPServer{Name: name}
	if server.URL = portable(cmp.Or(text(config["httpUrl"]), text(config["url"]))); server.URL != "" {
		server.Headers = portableTable(config["headers"])
		// Given no type it tries both transports, and only the path hints at which works.
		path, _, _ := strings.Cut(server.URL, "?")
		server.SSE = config["httpUrl"] == nil && (config["type"] == "sse" || config["type"] == nil && strings.HasSuffix(path, "/sse"))
	} else if command := text(config["command"]); command != "" {
		args, _ := config["args"].([]any)
		server.Command = []string{portable(command)}
		for _, arg := range args {
			server.Command = append(server.Command, portable(fmt.Sprint(arg)))
		}
		server.Env, server.Dir = portableTable(config["env"]), portable(text(config["cwd"]))
	}
	switch {
	case server.URL == "" && server.Command == nil:
		server.Limit = "it has neither a command nor a URL"
	case isOn(config.get("oauth.enabled")), config["authProviderType"] != nil:
		server.Limit = loginLimit
	case config["includeTools"] != nil, texts(config["excludeTools"]) != nil:
		server.Limit = "includeTools or excludeTools hides some of its tools"
	}
	return server
}

// portable writes $NAME as ${NAME}.
func portable(value string) string {
	return regexp.MustCompile(`\$(\w+)`).ReplaceAllString(value, "$${$1}")
}

func portableTable(value any) map[string]string {
	table, _ := value.(map[string]any)
	if len(table) == 0 {
		return nil
	}
	values := map[string]string{}
	for key, value := range table {
		values[key] = portable(fmt.Sprint(value))
	}
	return values
}

func (s *setup) disabledServers() map[string]bool {
	states, _ := readSettings(s.userPath(enablementFile)) // Gemini CLI skips a broken one
	disabled := map[string]bool{}
	for key, value := range states.leaves() {
		if len(key) == 2 && key[1] == "enabled" && value == false {
			disabled[key[0]] = true
		}
	}
	return disabled
}

// serversWithLogin names the servers for which Gemini CLI keeps a token in a file.
func (s *setup) serversWithLogin() (names []string) {
	var logins []struct {
		Server string `json:"serverName"`
	}
	content, _ := textfile.Read(s.userPath("mcp-oauth-tokens.json"))
	_ = json.Unmarshal([]byte(content), &logins) // none that Gemini CLI could use either
	for _, login := range logins {
		names = append(names, login.Server)
	}
	return names
}
