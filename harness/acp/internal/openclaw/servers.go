package openclaw

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reins/reins/driver"
)

// MCPServers returns the enabled servers in the user's config.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	u, err := readUser(h)
	if err != nil {
		return nil, err
	}
	configs := asTable(get(u.config, "mcp.servers"))
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if config := asTable(configs[name]); config["enabled"] != false {
			servers = append(servers, serverOf(name, config))
		}
	}
	return servers, nil
}

func serverOf(name string, config table) driver.MCPServer {
	server := driver.MCPServer{Name: name}
	if command := text(config["command"]); command != "" {
		server.Command = append([]string{command}, texts(config["args"])...)
		server.Env, server.Dir = textTable(config["env"]), cmp.Or(text(config["cwd"]), text(config["workingDirectory"]))
	} else {
		server.URL, server.Headers = text(config["url"]), textTable(config["headers"])
		server.SSE = config["transport"] != "streamable-http" && config["type"] != "http"
	}
	switch {
	case server.URL == "" && server.Command == nil:
		server.Limit = "it has neither a command nor a URL"
	case config["auth"] == "oauth":
		server.Limit = "OpenClaw holds its login"
	case config["toolFilter"] != nil:
		server.Limit = "toolFilter hides some of its tools"
	case config["clientCert"] != nil, config["sslVerify"] == false:
		server.Limit = "it has TLS settings of its own"
	}
	return server
}

func textTable(value any) (values map[string]string) {
	for key, value := range asTable(value) {
		if values == nil {
			values = map[string]string{}
		}
		values[key] = fmt.Sprint(value)
	}
	return values
}
