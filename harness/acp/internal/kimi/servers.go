package kimi

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

// SkillDirs names the folders where Kimi Code looks for skills.
func SkillDirs(h driver.Harness) []string {
	shared := filepath.Join(".agents", "skills")
	return []string{filepath.Join(".kimi-code", "skills"), shared, filepath.Join(Home(h), "skills"), filepath.Join(vet.Home(h), shared)}
}

func readServers(h driver.Harness) (conf.Table, error) {
	var file struct {
		Servers table `json:"mcpServers"`
	}
	err := vet.ReadJSON(filepath.Join(Home(h), "mcp.json"), &file)
	return file.Servers, err
}

// MCPServers returns the enabled servers in the user's mcp.json.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	all, err := readServers(h)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry := all.Named(name)
		if entry["enabled"] == false {
			continue
		}
		server := entry.Server(name)
		server.SSE = entry.Text("transport") == "sse"
		conf.Bearer(&server, entry.Text("bearerTokenEnvVar"))
		switch {
		case entry.Text("auth") == "oauth":
			server.Limit = "Kimi Code holds its login"
		case entry["enabledTools"] != nil, entry.Texts("disabledTools") != nil:
			server.Limit = "Kimi Code hides some of its tools"
		}
		servers = append(servers, server)
	}
	return servers, err
}

// otherServers returns the user's mcp.json without what the hub stands for.
func (s Setup) otherServers() ([]byte, error) {
	servers, err := readServers(s.Harness)
	if err != nil || servers == nil {
		return nil, err
	}
	if s.Hub != nil {
		maps.DeleteFunc(servers, func(name string, _ any) bool { return name == s.Hub.Name || slices.Contains(s.Hub.Replaces, name) })
	}
	return json.Marshal(table{"mcpServers": servers})
}
