package reins

import (
	"context"
	"maps"
	"slices"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/mount"
)

// An MCPServer is one to mount in the hub, as an [mcp.NAME] table of config.toml
// describes it. It has a Command or a URL. A ${NAME} is filled in from the
// environment. Other values of Env and Headers are stored under this home's key.
type MCPServer struct {
	Command []string          `json:"command,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	// SSE is set for a URL that speaks the older transport.
	SSE bool `json:"sse,omitzero"`
}

// Mount replaces the session's own MCP servers, for the runs submitted from now
// on. They join those of config.toml, and take the place of any of the same name.
func (s *Session) Mount(ctx context.Context, servers map[string]MCPServer) error {
	checked, err := s.rt.sealServers(servers)
	if err == nil {
		_, err = s.save(ctx, func(v *saved) error {
			v.MCP = checked
			return nil
		})
	}
	return err
}

// sealServers checks them, and returns them as the store may hold them.
func (rt *Runtime) sealServers(servers map[string]MCPServer) (map[string]config.MCP, error) {
	if len(servers) == 0 {
		return nil, nil
	}
	checked := map[string]config.MCP{}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		s := servers[name]
		_, def, err := config.MCP{Command: s.Command, Env: s.Env, URL: s.URL, Headers: s.Headers, SSE: s.SSE}.Table(name)
		if err != nil {
			return nil, invalidError{err}
		}
		if checked[name], err = mount.Seal(def, rt.commons.Key); err != nil {
			return nil, err
		}
	}
	return checked, nil
}
