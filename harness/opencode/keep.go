package opencode

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

var (
	_ driver.SkillKeeper = (*opencode)(nil)
	_ driver.MCPKeeper   = (*opencode)(nil)
)

func (*opencode) SkillDirs(h driver.Harness) (dirs []string) {
	for _, dir := range append([]string{".opencode"}, configDirs(h)...) {
		dirs = append(dirs, filepath.Join(dir, "skills"), filepath.Join(dir, "skill"))
	}
	for _, dir := range []string{".claude", ".agents"} {
		dirs = append(dirs, filepath.Join(dir, "skills"), filepath.Join(vet.Home(h), dir, "skills"))
	}
	return dirs
}

func (*opencode) MCPServers(h driver.Harness) (servers []driver.MCPServer, err error) {
	layers, err := readLayers(userFiles(h))
	if err != nil {
		return nil, err
	}
	settings := flatten(layers)
	var logins map[string]struct{}
	_ = vet.ReadJSON(filepath.Join(dataDir(h), "mcp-auth.json"), &logins) // then OpenCode has none either
	entries := section(settings, "mcp")
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := section(entries, name)
		if entry["enabled"] == false || entry["type"] == nil {
			continue
		}
		s := readServer(name, entry)
		if _, loggedIn := logins[name]; loggedIn || section(entry, "oauth") != nil {
			s.Limit = "it uses an OAuth login, which OpenCode holds"
		} else if denies(section(settings, "permission"), name) || denies(section(settings, "tools"), name) {
			s.Limit = "a deny rule in OpenCode's config is about its tools"
		}
		servers = append(servers, s)
	}
	return servers, nil
}

func readServer(name string, entry table) driver.MCPServer {
	text, _ := wire.Marshal(entry) // it came from JSON
	text = regexp.MustCompile(`\{env:([^}]+)\}`).ReplaceAll(text, []byte("$${$1}"))
	var c struct {
		Command []string          `json:"command"`
		Env     map[string]string `json:"environment"`
		Dir     string            `json:"cwd"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	}
	if err := wire.Unmarshal(text, &c); err != nil {
		return driver.MCPServer{Name: name, Limit: "its entry cannot be read: " + err.Error()}
	}
	s := driver.MCPServer{Name: name, Command: c.Command, Env: c.Env, Dir: c.Dir, URL: c.URL, Headers: c.Headers}
	if strings.Contains(string(text), "{file:") {
		s.Limit = "its entry takes a value from a file"
	} else if len(c.Command) == 0 && c.URL == "" {
		s.Limit = "it has neither a command nor a url"
	}
	return s
}

// denies reports whether a rule shuts out any tool of that server.
func denies(rules table, server string) bool {
	for pattern, action := range rules {
		matches, _ := path.Match(pattern, server+"_")
		if (action == "deny" || action == false) && (matches || strings.HasPrefix(pattern, server+"_")) {
			return true
		}
	}
	return false
}
