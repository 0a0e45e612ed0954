package expert

import (
	"maps"
	"slices"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/secret"
)

// Seal is [Define] for a server that goes into the store, or has come from there.
func Seal(name string, s Server, key secret.Key) (config.MCP, error) {
	if secret.Sealed(s.URL) { // it was checked before that
		return config.MCP{URL: s.URL, Headers: s.Headers, SSE: s.SSE}, nil
	}
	def, err := Define(name, s)
	if err != nil {
		return def, err
	}
	return mount.Seal(def, key)
}

// Sealed returns s as the store may hold it.
func (s Set) Sealed(key secret.Key) (Set, error) {
	s.Experts = slices.Clone(s.Experts)
	for i, e := range s.Experts {
		s.Experts[i].MCP = maps.Clone(e.MCP)
		for name, server := range e.MCP {
			def, err := Seal(name, server, key)
			if err != nil {
				return Set{}, err
			}
			server.Env, server.URL, server.Headers = def.Env, def.URL, def.Headers
			s.Experts[i].MCP[name] = server
		}
	}
	return s, nil
}
