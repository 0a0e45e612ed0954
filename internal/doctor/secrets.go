package doctor

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/proc"
)

// secrets are the values that no finding may show, though a program that fails may print them.
type secrets map[string]bool

func (s secrets) add(value string) {
	const shortest = 6 // less is a switch, such as "true"
	if value = strings.TrimSpace(value); len(value) >= shortest {
		s[value] = true
	}
}

func (s secrets) addEnv(env []string) {
	telling := regexp.MustCompile(`(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL|COOKIE|HEADER`)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if s.addURL(value); telling.MatchString(name) {
			s.add(value)
		}
	}
}

func (s secrets) addURL(text string) {
	if u, err := url.Parse(text); err == nil {
		password, _ := u.User.Password()
		_, encoded, _ := strings.Cut(u.User.String(), ":")
		s.add(password)
		s.add(encoded)
		s.add(u.Query().Get("password"))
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
				s.add(proc.Getenv(slices.Concat(env, own), name))
			}
		}
	}
	for _, server := range file.MCP {
		s.addURL(server.URL)
		s.addEnv(entries(server.Env))
		for _, value := range server.Headers {
			if !strings.Contains(value, "${") {
				s.add(value)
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

func (s secrets) hide(text string) string {
	// The longest goes first, as one value may hold another.
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, value, "[hidden]")
	}
	return text
}
