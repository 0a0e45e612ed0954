package copilot

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

func home(h driver.Harness) string {
	return vet.Folder(h, "COPILOT_HOME", ".copilot")
}

// SessionDir is where it keeps a session, with the model's notes.
func SessionDir(h driver.Harness, id string) string {
	return filepath.Join(home(h), "session-state", id)
}

// stateDirs are where it keeps its sessions and logs, and unpacks its program.
func stateDirs(h driver.Harness) []string {
	caches := vet.Folder(h, "XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(vet.Home(h), "Library", "Caches")
	}
	cache := cmp.Or(h.Getenv("COPILOT_PKG_CACHE_HOME"), h.Getenv("COPILOT_CACHE_HOME"), filepath.Join(caches, "copilot"))
	if _, err := os.Stat(filepath.Join(home(h), "settings.json.lock")); err != nil {
		return []string{home(h), cache} // its first start fails unless it can set up its home
	}
	return []string{SessionDir(h, ""), filepath.Join(home(h), "logs"), cache}
}

// SkillDirs returns the folders where it looks for skills, the project's first.
func SkillDirs(h driver.Harness) []string {
	shared := filepath.Join(".agents", "skills")
	return []string{
		filepath.Join(".github", "skills"), shared, filepath.Join(".claude", "skills"),
		filepath.Join(home(h), "skills"), filepath.Join(vet.Home(h), shared),
	}
}

type server struct {
	Type     string            `json:"type"`
	Command  string            `json:"command"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	Dir      string            `json:"cwd"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Tools    *[]string         `json:"tools"`
	ClientID string            `json:"oauthClientId"`
}

// MCPServers returns the enabled servers in the user's config.
func MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	var config struct {
		Servers map[string]server `json:"mcpServers"`
	}
	var settings struct {
		Disabled []string `json:"disabledMcpServers"`
	}
	if err := cmp.Or(
		vet.ReadJSON(filepath.Join(home(h), "mcp-config.json"), &config),
		vet.ReadJSON(filepath.Join(home(h), "settings.json"), &settings),
	); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		if !slices.Contains(settings.Disabled, name) {
			servers = append(servers, config.Servers[name].portable(name))
		}
	}
	return servers, nil
}

func (s server) portable(name string) driver.MCPServer {
	p := driver.MCPServer{Name: name, URL: s.URL, Headers: s.Headers, SSE: s.Type == "sse", Env: s.Env, Dir: s.Dir}
	conf.BraceValues(p.Headers, p.Env)
	if s.Command != "" {
		p.Command = append([]string{s.Command}, s.Args...)
	}
	switch {
	case s.Command == "" && s.URL == "":
		p.Limit = "it has neither a command nor a URL"
	case s.ClientID != "":
		p.Limit = "Copilot CLI holds its login"
	case s.Tools != nil && !slices.Contains(*s.Tools, "*"):
		p.Limit = "its list of tools hides some of them"
	}
	return p
}
