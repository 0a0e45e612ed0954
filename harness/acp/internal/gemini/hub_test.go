package gemini

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
)

func TestHubGetsPastListsOfServersButNotTheMachines(t *testing.T) {
	const hooks = `{"hooks":{"BeforeAgent":[{}]}}`
	for name, test := range map[string]struct {
		files   map[string]string
		servers string
		noHub   bool
	}{
		"no lists":         {},
		"the user's list":  {files: map[string]string{userFile: `{"mcp":{"allowed":["a","b"],"excluded":["b"]}}`}, servers: "a reins"},
		"a project's list": {files: map[string]string{userFile: `{"mcpServers":{"a":{}}}`, projectFile: `{"mcp":{"excluded":["reins"]}}`}, servers: "a reins"},
		"a machine's list": {files: map[string]string{"system.json": `{"mcp":{"allowed":["a"]}}`}, noHub: true},
		"hooks":            {files: map[string]string{projectFile: hooks}, servers: "reins"},
		"hooks forced on":  {files: map[string]string{projectFile: hooks, "system.json": `{"hooksConfig":{"enabled":true}}`}, noHub: true},
		"an older switch":  {files: map[string]string{projectFile: `{"hooks":{"enabled":true}}`}, noHub: true},
		"variables too":    {files: map[string]string{projectFile: hooks, "work/.gemini/.env": "A=b"}, noHub: true},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, test.files)
			l, err := Prepare(m.cfg, &driver.Hub{Name: "reins"})
			if err != nil {
				t.Fatal(err)
			}
			var servers []string
			for _, arg := range l.Command.Args {
				if name, ok := strings.CutPrefix(arg, "--allowed-mcp-server-names="); ok {
					servers = append(servers, name)
				}
			}
			if got := strings.Join(servers, " "); got != test.servers || l.NoHub != test.noHub || l.NoHub && m.notices == nil {
				t.Errorf("servers = %q, no hub = %v, notices = %q", got, l.NoHub, m.notices)
			}
		})
	}
}

func TestUsersServersAreRead(t *testing.T) {
	m := newMachine(t, map[string]string{
		userFile: "\ufeff// mine\r\n" + `{"mcp":{"excluded":["excluded"]},"mcpServers":{
			"local":{"command":"run","args":["$A/b","","${C:-d}"],"env":{"KEY":"$KEY"},"cwd":"sub"},
			"http":{"httpUrl":"http://localhost/sse","headers":{"Authorization":"Bearer $TOKEN"}},
			"old":{"url":"http://localhost/sse"},
			"some":{"command":"run","includeTools":["a"]},
			"login":{"url":"http://localhost/mcp"},
			"excluded":{"command":"run"}, "Off":{"command":"run"}}}`,
		"home/.gemini/" + enablementFile:     `{"off":{"enabled":false}}`,
		"home/.gemini/mcp-oauth-tokens.json": `[{"serverName":"login"}]`,
		projectFile:                          `{"mcpServers":{"theirs":{"command":"run"}}}`,
	})
	got, err := MCPServers(m.cfg.Harness)
	want := []driver.MCPServer{
		{Name: "http", URL: "http://localhost/sse", Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}},
		{Name: "local", Command: []string{"run", "${A}/b", "", "${C:-d}"}, Env: map[string]string{"KEY": "${KEY}"}, Dir: "sub"},
		{Name: "login", URL: "http://localhost/mcp", Limit: "Gemini CLI holds its login"},
		{Name: "old", URL: "http://localhost/sse", SSE: true},
		{Name: "some", Command: []string{"run"}, Limit: "includeTools or excludeTools hides some of its tools"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v; servers (-want +got):\n%s", err, diff)
	}
}
