package openclaw

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
)

// MCPServers returns the enabled servers in the user's config.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	u, err := readUser(h)
	if err != nil {
		return nil, err
	}
	configs := u.config.Sub("mcp.servers")
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if config := configs.Named(name); config["enabled"] != false {
			servers = append(servers, serverOf(name, config))
		}
	}
	return servers, nil
}

func serverOf(name string, config conf.Table) driver.MCPServer {
	server := config.Server(name)
	if server.Command != nil {
		server.Dir = cmp.Or(server.Dir, config.Text("workingDirectory"))
	} else {
		server.SSE = config["transport"] != "streamable-http" && config["type"] != "http"
	}
	switch {
	case server.Limit != "":
	case config["auth"] == "oauth":
		server.Limit = "OpenClaw holds its login"
	case config["toolFilter"] != nil:
		server.Limit = "toolFilter hides some of its tools"
	case config["clientCert"] != nil, config["sslVerify"] == false:
		server.Limit = "it has TLS settings of its own"
	}
	return server
}
