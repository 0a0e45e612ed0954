package grok

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

// SkillDirs names the folders where Grok Build looks for skills, but for other harnesses'.
func SkillDirs(h driver.Harness) []string {
	shared := filepath.Join(".agents", "skills")
	return []string{filepath.Join(".grok", "skills"), shared, filepath.Join(Home(h), "skills"), filepath.Join(vet.Home(h), shared)}
}

// MCPServers returns the enabled servers in the user's config.toml.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	config, err := readConfig(h)
	if err != nil {
		return nil, err
	}
	var logins table // by "NAME:URL"
	err = vet.ReadJSON(filepath.Join(Home(h), loginsFile), &logins)
	all := config.Sub("mcp_servers")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry := all.Named(name)
		if entry["enabled"] == false || slices.Contains(config.Texts("disabled_mcp_servers"), name) {
			continue
		}
		server := entry.Server(name)
		server.SSE = entry.Text("type") == "sse" || strings.HasSuffix(server.URL, "/sse")
		conf.Bearer(&server, entry.Text("bearer_token_env_var"))
		switch {
		case logins[name+":"+server.URL] != nil:
			server.Limit = "Grok Build holds its login"
		case conf.Texts(config.Sub("disabled_mcp_tools")[name]) != nil:
			server.Limit = "Grok Build hides some of its tools"
		}
		servers = append(servers, server)
	}
	return servers, err
}
