package doctor

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/secret"
)

// secrets are the values that no finding may show, though a program that fails may print them.
type secrets struct{ secret.Mask }

func newSecrets() secrets { return secrets{secret.Mask{}} }

func (s secrets) addEnv(env []string) {
	maps.Copy(s.Mask, secret.In(env))
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		s.addURL(value)
	}
}

func (s secrets) addURL(text string) {
	if u, err := url.Parse(text); err == nil {
		password, _ := u.User.Password()
		_, encoded, _ := strings.Cut(u.User.String(), ":")
		s.Add(password)
		s.Add(encoded)
		s.Add(u.Query().Get("password"))
	}
}

// addConfig adds those that the file holds, and those of env that it names.
func (s secrets) addConfig(file *config.File, env []string) {
	s.addURL(file.Database)
	for _, h := range file.Harness {
		own := entries(h.Env)
		s.addEnv(own)
		for _, name := range []string{h.Endpoint.APIKeyEnv, h.Remote.TokenEnv} {
			if name != "" {
				s.AddVariable(name, proc.Getenv(slices.Concat(env, own), name))
			}
		}
	}
	for _, server := range file.MCP {
		s.addURL(server.URL)
		s.addEnv(entries(server.Env))
		for _, value := range server.Headers {
			if !strings.Contains(value, "${") {
				s.Add(value)
			}
		}
	}
}

// entries returns a table of variables as KEY=VALUE, but for those that only refer to others.
func entries(table map[string]string) (env []string) {
	for name, value := range table {
		if !strings.HasPrefix(value, "${") {
			env = append(env, name+"="+value)
		}
	}
	return env
}
