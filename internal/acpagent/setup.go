package acpagent

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/reins/reins"
)

// A setupRequest opens a session: new, loaded, resumed or forked.
type setupRequest struct {
	ID           string      `json:"sessionId"`
	Dir          string      `json:"cwd"`
	Dirs         []string    `json:"additionalDirectories"`
	Servers      []mcpServer `json:"mcpServers"`
	SystemPrompt *struct {
		Mode    string  `json:"mode"`
		Content []block `json:"content"`
	} `json:"systemPrompt"`
}

type mcpServer struct {
	Type    string   `json:"type"`
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     pairs    `json:"env"`
	URL     string   `json:"url"`
	Headers pairs    `json:"headers"`
}

type pairs []struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (p pairs) table() map[string]string {
	table := map[string]string{}
	for _, pair := range p {
		table[pair.Name] = pair.Value
	}
	return table
}

// A setup is what an editor brings to a session.
type setup struct {
	dirs         []string
	servers      map[string]reins.MCPServer
	instructions string
}

func (r setupRequest) read() (s setup, err error) {
	if !filepath.IsAbs(r.Dir) {
		return s, relative("cwd", r.Dir)
	}
	for _, dir := range r.Dirs {
		if !filepath.IsAbs(dir) {
			return s, relative("each of additionalDirectories", dir)
		}
	}
	s.dirs, s.servers = r.Dirs, map[string]reins.MCPServer{}
	for _, server := range r.Servers {
		name := serverName(server.Name)
		for s.servers[name].Command != nil || s.servers[name].URL != "" {
			name += "-2"
		}
		if s.servers[name], err = server.read(); err != nil {
			return s, err
		}
	}
	s.instructions, err = r.instructions()
	return s, err
}

func relative(field, path string) error {
	return invalid("%s must be an absolute path, and %q is not", field, path)
}

func (s mcpServer) read() (reins.MCPServer, error) {
	switch s.Type {
	case "", "stdio":
		return reins.MCPServer{Command: append([]string{s.Command}, s.Args...), Env: s.Env.table()}, nil
	case "http", "sse":
		return reins.MCPServer{URL: s.URL, Headers: s.Headers.table(), SSE: s.Type == "sse"}, nil
	}
	return reins.MCPServer{}, invalid("the MCP server %q has the type %q; use stdio, http or sse", s.Name, s.Type)
}

// serverName makes a part of a tool's name out of an editor's, which may be any text.
func serverName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", r)
	})
	return cmp.Or(strings.Trim(strings.Join(words, "-"), "_"), "editor")
}

func (r setupRequest) instructions() (string, error) {
	if r.SystemPrompt == nil {
		return "", nil
	}
	if mode := r.SystemPrompt.Mode; mode != "append" {
		return "", invalid("a system prompt cannot have the mode %q; use append", mode)
	}
	var texts []string
	for _, b := range r.SystemPrompt.Content {
		if b.Type != "text" {
			return "", invalid("a system prompt cannot hold a block of type %q; use text", b.Type)
		}
		texts = append(texts, b.Text)
	}
	return strings.Join(texts, "\n\n"), nil
}

// apply leaves a session its servers and instructions if the editor has none. The
// protocol has no such leeway for folders.
func (s setup) apply(ctx context.Context, to *reins.Session) error {
	err := to.Configure(ctx, func(v *reins.Settings) {
		v.AddDirs, v.Instructions = s.dirs, cmp.Or(s.instructions, v.Instructions)
	})
	if err != nil || len(s.servers) == 0 {
		return err
	}
	return to.Mount(ctx, s.servers)
}
