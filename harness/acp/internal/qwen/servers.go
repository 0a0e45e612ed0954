package qwen

import (
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/acp/internal/gemini"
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
	p.ours.Add("mcp.excluded", slices.DeleteFunc(slices.Clone(p.Hub.Replaces), func(server string) bool { return server == name })...)
	if p.list("mcp.allowed") != nil {
		p.ours.Add("mcp.allowed", name)
	}
	if !p.Hub.KeepNative {
		p.ours.Set("tools.toolSearch.enabled", false)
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
func MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	user, err := conf.ReadJSON(filepath.Join(home(h), "settings.json"))
	if err != nil {
		return nil, err
	}
	servers := gemini.ServersIn(user, home(h), "Qwen Code")
	for i, server := range servers { // unlike Gemini CLI, it takes any url for SSE
		servers[i].SSE = server.URL != "" && user.Sub("mcpServers").Named(server.Name)["httpUrl"] == nil
	}
	return servers, nil
}
