package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
)

func serversIn(t *testing.T, config string) ([]driver.MCPServer, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, configFile), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return codex{}.MCPServers(driver.Harness{Env: []string{"CODEX_HOME=" + home}})
}

func TestMCPServers(t *testing.T) {
	const config = `model = "m"
[mcp_servers.files]
command = "npx"
args = ["-y", "files"]
cwd = "/srv"
env = { A = "1" }
env_vars = ["A", "B", { name = "C", source = "local" }]
startup_timeout_sec = 20

[mcp_servers."my.web"]
url = "https://example.com/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-A = "1" }
env_http_headers = { X-B = "B" }

[mcp_servers]
off = { command = "x", enabled = false }
oauth = { url = "https://example.com/mcp" }
picky = { command = "x", disabled_tools = ["rm"] }
shell = { command = "sh", args = ["-c", "x ${PWD}"] }
`
	want := []driver.MCPServer{
		{Name: "files", Command: []string{"npx", "-y", "files"}, Dir: "/srv", Env: map[string]string{"A": "1", "B": "${B:-}", "C": "${C:-}"}},
		{Name: "my.web", URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer ${TOKEN}", "X-A": "1", "X-B": "${B}"}},
		{Name: "oauth", URL: "https://example.com/mcp", Limit: "it has no token, so it may depend on an OAuth login that Codex holds"},
		{Name: "picky", Command: []string{"x"}, Limit: "the hub has no counterpart of its disabled_tools"},
		{Name: "shell", Command: []string{"sh", "-c", "x ${PWD}"}, Limit: "the hub would expand a ${...} that Codex passes on as it is"},
	}
	for name, text := range map[string]string{
		"plain":        config,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"),
		"over 1 MiB":   strings.Repeat("# padding\n", 1<<17) + config,
	} {
		got, err := serversIn(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, servers (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestMCPServersOfABrokenOrMissingConfig(t *testing.T) {
	for _, config := range []string{"[mcp_servers.a\n", "[mcp_servers.a]\nargs = 'x'\n"} {
		if _, err := serversIn(t, config); err == nil || !strings.Contains(err.Error(), configFile) {
			t.Errorf("%q: error = %v, want it to name the file", config, err)
		}
	}
	if got, err := (codex{}).MCPServers(driver.Harness{Env: []string{"CODEX_HOME=" + t.TempDir()}}); got != nil || err != nil {
		t.Errorf("with no config: %v, %v", got, err)
	}
}
