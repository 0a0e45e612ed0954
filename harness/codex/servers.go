package codex

import (
	"maps"
	"slices"
	"strings"
)

const serversKey = "mcp_servers"

// mcpServers are the overrides for a thread's MCP servers, by name. They go to
// Codex as one table, since a name may have a dot and a dotted path cannot say so.
type mcpServers map[string]table

// takeServers moves what options say of servers into the result, which also has
// an entry for each server in the layers that are on.
func takeServers(options table, layers []layer) mcpServers {
	servers := mcpServers{}
	for _, l := range layers {
		for name, entry := range l.servers() {
			if servers[name] == nil {
				servers[name] = table{}
			}
			if l.Name.Type == "sessionFlags" { // the layer that our table replaces
				maps.Copy(servers[name], entry)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		path := strings.Split(key, ".")
		if len(path) < 2 || path[0] != serversKey {
			continue
		}
		holder := table{path[1]: servers[path[1]]}
		put(holder, path[1:], options[key])
		if entry, ok := holder[path[1]].(table); ok {
			servers[path[1]] = entry
			delete(options, key)
		}
	}
	return servers
}

// put sets the value at a path, making tables on the way.
func put(t table, path []string, value any) {
	if len(path) > 1 {
		inner, _ := t[path[0]].(table)
		copied := table{}
		maps.Copy(copied, inner)
		put(copied, path[1:], value)
		value = copied
	}
	t[path[0]] = value
}

// servers returns the layer's MCP servers, unless it is off.
func (l layer) servers() mcpServers {
	entries, _ := l.Config[serversKey].(table)
	servers := mcpServers{}
	for name, value := range entries {
		if entry, ok := value.(table); ok && l.Disabled == "" {
			servers[name] = entry
		}
	}
	return servers
}
