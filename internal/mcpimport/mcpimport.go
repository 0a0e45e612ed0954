// Package mcpimport copies the user's MCP servers from their harnesses into config.toml.
package mcpimport

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/mount"
)

// A Source is one harness's servers. With an Err, it may still have some.
type Source struct {
	Harness string
	Servers []driver.MCPServer
	Err     error
}

// Read returns the servers of the named harnesses. It runs nothing.
func Read(drivers []driver.Driver, file *config.File, env, names []string) ([]Source, error) {
	registry, err := launch.NewRegistry(drivers, env, "")
	if err != nil {
		return nil, err
	}
	registry.Configure(file)
	sources := make([]Source, len(names))
	for i, name := range names {
		h, err := registry.Get(name)
		if sources[i] = (Source{Harness: name, Err: err}); err == nil {
			sources[i].Servers, sources[i].Err = h.MCPServers()
		}
	}
	return sources, nil
}

// A Status says what became of a server.
type Status string

// The statuses. Unread is that of a harness whose settings are broken.
const (
	Added   Status = "added"
	Present Status = "present"
	Skipped Status = "skipped"
	Unread  Status = "unread"
)

// An Outcome holds nothing of a server's definition, which may be secret.
type Outcome struct {
	Harness string `json:"harness"`
	Name    string `json:"name,omitzero"`
	Status  Status `json:"status"`
	// As is its name in config.toml.
	As     string `json:"as,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Import adds the servers that config.toml lacks to its end, unless dryRun is set.
func Import(dirs config.Dirs, sources []Source, dryRun bool) ([]Outcome, error) {
	lock := flock.New(filepath.Join(dirs.Data, "import.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	file, err := config.Load(dirs.Config)
	if err != nil {
		return nil, err
	}

	p := plan{servers: map[string]config.MCP{}, wished: map[string]bool{}}
	maps.Copy(p.servers, file.MCP)
	for _, source := range sources {
		for _, server := range source.Servers {
			p.wished[strings.ToLower(server.Name)] = true
		}
	}
	var outcomes []Outcome
	for _, source := range sources {
		for _, server := range source.Servers {
			outcomes = append(outcomes, p.add(source.Harness, server))
		}
		if source.Err != nil {
			outcomes = append(outcomes, Outcome{Harness: source.Harness, Status: Unread, Reason: source.Err.Error()})
		}
	}
	if len(p.tables) == 0 {
		return outcomes, nil
	}
	tables := strings.Join(p.tables, "\n")
	if err := file.CheckAppend(tables); err != nil || dryRun {
		return outcomes, err
	}
	return outcomes, file.Append(tables)
}

// A plan is config.toml as it is to be.
type plan struct {
	servers map[string]config.MCP
	// wished are the names in the harnesses, in lower case, which no renaming takes.
	wished map[string]bool
	tables []string
}

func (p *plan) add(harness string, s driver.MCPServer) Outcome {
	o := Outcome{Harness: harness, Name: s.Name, Status: Skipped}
	def := config.MCP{Command: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Headers: s.Headers, SSE: s.SSE}
	name := p.freeName(s.Name, harness)
	table, loaded, err := def.Table(name)
	switch {
	case servesDelegation(s.Command):
		o.Reason = "it is Reins itself, whose subagents every harness has already"
	case s.Limit != "":
		o.Reason = s.Limit
	case err != nil:
		o.Reason = err.Error()
	default:
		for _, known := range slices.Sorted(maps.Keys(p.servers)) {
			if mount.Same(known, p.servers[known], s) {
				o.Status, o.As = Present, known
				return o
			}
		}
		o.Status, o.As = Added, name
		p.servers[name], p.tables = loaded, append(p.tables, table)
	}
	return o
}

// freeName ignores letter case, as the names of tools do.
func (p *plan) freeName(wish, harness string) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(p.servers)), func(known string) bool { return strings.EqualFold(known, name) })
	}
	if !taken(wish) {
		return wish
	}
	name := wish + "-" + harness
	for n := 2; taken(name) || p.wished[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(wish, "-", harness, "-", n)
	}
	return name
}

// servesDelegation reports whether a command runs `reins mcp`, also by way of env or a shell.
func servesDelegation(command []string) bool {
	words := strings.Fields(strings.NewReplacer(`\`, "/", `"`, "", "'", "").Replace(strings.Join(command, " ")))
	for i := 1; i < len(words); i++ {
		if words[i] == "mcp" && strings.TrimSuffix(strings.ToLower(path.Base(words[i-1])), ".exe") == "reins" {
			return true
		}
	}
	return false
}
