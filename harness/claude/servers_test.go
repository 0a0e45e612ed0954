package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

// userHome returns a harness whose home has those files.
func userHome(t *testing.T, files map[string]string) driver.Harness {
	home := t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return driver.Harness{Env: []string{"HOME=" + home, "USERPROFILE=" + home}}
}

func TestMCPServers(t *testing.T) {
	state := `{"padding":"` + strings.Repeat("x", 2<<20) + `\ud83d",
		"projects":{"/p":{"mcpServers":{"local":{"command":"no"}}}},
		"mcpServers":{
			"files":{"command":"npx","args":["-y","${DIR:-.}"],"env":{"KEY":"${KEY}"}},
			"web":{"type":"http","url":"https://example.com/mcp","headers":{"Authorization":"Bearer ${T}"}},
			"old":{"type":"sse","url":"http://localhost:1/sse"},
			"off":{"command":"no"},
			"bad":{"command":["no"]},
			"socket":{"type":"ws","url":"wss://example.com"},
			"helped":{"type":"http","url":"https://example.com","headersHelper":"h"},
			"client":{"type":"http","url":"https://example.com","oauth":{"clientId":"c"}},
			"login":{"type":"http","url":"https://example.com"},
			"ruled.out":{"command":"x"}}}`
	got, err := claude{}.MCPServers(userHome(t, map[string]string{
		".claude.json":              "\ufeff" + strings.ReplaceAll(state, "\n", "\r\n"),
		".claude/settings.json":     `{"deniedMcpServers":[{"serverName":"off"}],"permissions":{"deny":["Bash(rm *)","mcp__ruled_out__drop","mcp__file"]}}`,
		".claude/.credentials.json": `{"mcpOAuth":{"login|1":{"serverName":"login"}}}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	var whole []driver.MCPServer
	var limited []string
	for _, s := range got {
		if s.Limit == "" {
			whole = append(whole, s)
		} else {
			limited = append(limited, s.Name)
		}
	}
	wantEqual(t, "servers", whole, []driver.MCPServer{
		{Name: "files", Command: []string{"npx", "-y", "${DIR:-.}"}, Env: map[string]string{"KEY": "${KEY}"}},
		{Name: "old", URL: "http://localhost:1/sse", SSE: true},
		{Name: "web", URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer ${T}"}},
	})
	wantEqual(t, "servers with a limit", limited, strings.Fields("bad client helped login ruled.out socket"))
}

func TestMCPServersOfAbsentMovedAndBrokenConfig(t *testing.T) {
	for _, files := range []map[string]string{nil, {".claude.json": "\r\n"}, {".claude.json": "{}"}} {
		if got, err := (claude{}).MCPServers(userHome(t, files)); got != nil || err != nil {
			t.Errorf("with %q: %v, %v; want nothing", files, got, err)
		}
	}
	h := userHome(t, map[string]string{".claude.json": `{"mcpServers":{`, "work/.claude.json": `{"mcpServers":{"a":{"command":"a"}}}`})
	if _, err := (claude{}).MCPServers(h); err == nil || !strings.Contains(err.Error(), ".claude.json") {
		t.Errorf("error = %v, want one that names the file", err)
	}
	h.Env = append(h.Env, "CLAUDE_CONFIG_DIR="+filepath.Join(vet.Home(h), "work"))
	if got, err := (claude{}).MCPServers(h); len(got) != 1 || err != nil {
		t.Errorf("with CLAUDE_CONFIG_DIR: %v, %v; want one server", got, err)
	}
}
