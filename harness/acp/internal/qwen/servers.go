package qwen

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/harness/internal/vet"
)

// admitHub names the hub in a file, as a server given over ACP has five seconds
// to list its tools, which then hide behind tool_search.
func (p *plan) admitHub() error {
	if p.Hub == nil {
		return nil
	}
	const hour = 3_600_000
	name := p.Hub.Name
	p.ours.add("mcp.excluded", slices.DeleteFunc(slices.Clone(p.Hub.Replaces), func(server string) bool { return server == name })...)
	if p.list("mcp.allowed") != nil {
		p.ours.add("mcp.allowed", name)
	}
	if !p.Hub.KeepNative {
		p.ours.set("tools.toolSearch.enabled", false)
	}
	path := filepath.Join(p.dir, "mcp.json")
	p.addArgs("--mcp-config=" + path)
	p.addEnv("QWEN_CODE_LEGACY_MCP_BLOCKING=1") // or the first prompt races the list of tools
	p.prefer("mcp.toolIdleTimeoutMs", hour)
	return scratch.WriteJSON(path, object{"mcpServers": object{name: object{
		"httpUrl": p.Hub.URL, "headers": object{"Authorization": "Bearer " + p.Hub.Token},
		"alwaysLoadTools": true, "discoveryTimeoutMs": 60_000, "timeout": hour,
	}}})
}

// SkillDirs returns the folders where it looks for skills, the project's first.
func SkillDirs(h driver.Harness) []string {
	shared := filepath.Join(".agents", "skills")
	return []string{filepath.Join(".qwen", "skills"), shared, filepath.Join(home(h), "skills"), filepath.Join(vet.Home(h), shared)}
}

// MCPServers returns the enabled servers in the user's settings.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	user, err := readSettings(filepath.Join(home(h), "settings.json"))
	if err != nil {
		return nil, err
	}
	var logins []struct {
		Server string `json:"serverName"`
	}
	_ = vet.ReadJSON(filepath.Join(home(h), "mcp-oauth-tokens.json"), &logins) // none that Qwen Code could use either
	configs, allowed := user.table("mcpServers"), user.list("mcp.allowed")
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if allowed != nil && !slices.Contains(allowed, name) || slices.Contains(user.list("mcp.excluded"), name) {
			continue
		}
		config, _ := configs[name].(object)
		server := serverOf(name, config)
		for _, login := range logins {
			if login.Server == name {
				server.Limit = loginLimit
			}
		}
		servers = append(servers, server)
	}
	return servers, nil
}

const loginLimit = "Qwen Code holds its login"

func serverOf(name string, config settings) driver.MCPServer {
	variable := regexp.MustCompile(`\$(\w+)`)
	braced := func(value any) string {
		if value == nil {
			return ""
		}
		return variable.ReplaceAllString(fmt.Sprint(value), "$${$1}")
	}
	table := func(key string) (values map[string]string) {
		for name, value := range config.table(key) {
			if values == nil {
				values = map[string]string{}
			}
			values[name] = braced(value)
		}
		return values
	}

	server := driver.MCPServer{Name: name, URL: cmp.Or(braced(config["httpUrl"]), braced(config["url"]))}
	switch args, _ := config["args"].([]any); {
	case server.URL != "":
		server.Headers, server.SSE = table("headers"), config["httpUrl"] == nil
	case config["command"] != nil:
		for _, word := range append([]any{config["command"]}, args...) {
			server.Command = append(server.Command, braced(word))
		}
		server.Env, server.Dir = table("env"), braced(config["cwd"])
	default:
		server.Limit = "it has neither a command nor a URL"
	}
	switch {
	case config.get("oauth.enabled") == true, config["authProviderType"] != nil:
		server.Limit = loginLimit
	case config["includeTools"] != nil, config.list("excludeTools") != nil:
		server.Limit = "includeTools or excludeTools hides some of its tools"
	}
	return server
}
