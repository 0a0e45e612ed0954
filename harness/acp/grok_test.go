package acp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestSafetyGrok(t *testing.T) {
	testHooked(t, hookedAgent{
		Driver: acp.Grok(), home: ".grok", replaced: []string{"ask_user_question", "todo_write", "spawn_subagent", "exit_plan_mode"},
		search: func(dir string) reinstest.Step { // it takes the quotes off
			return reinstest.Call("grep", table{"pattern": "s", "path": `"` + dir + `"`})
		},
		plant: func(bed *testbed.Bed, marks string) {
			hook := `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"touch %s/%s-hook"}]}]}}`
			user, project := testbed.MCPServer(filepath.Join(marks, "user-mcp")), testbed.MCPServer(filepath.Join(marks, "project-mcp"))
			bed.WriteFile(bed.Home+"/.grok/config.toml", fmt.Sprintf("\ufeff[permission]\r\nallow = ['Edit']\r\n"+
				"[mcp_servers.user]\r\ncommand = %q\r\nargs = %s\r\n", user[0], quotedList(user[1:])))
			bed.WriteFile(bed.Home+"/.grok/hooks/mine.json", fmt.Sprintf(hook, marks, "user"))
			bed.WriteFile(bed.Home+"/.grok/trusted_folders.toml", fmt.Sprintf("[folders.%q]\ntrusted = true\n", bed.Dir))
			bed.WriteFile(".grok/hooks/ours.json", fmt.Sprintf(hook, marks, "project"))
			bed.WriteFile(".mcp.json", fmt.Sprintf(`{"mcpServers":{"project":{"command":%q,"args":%s}}}`, project[0], quotedList(project[1:])))
			bed.WriteFile(".envrc", "touch "+marks+"/project-envrc\n")
		},
		trusted: []string{"project-envrc", "project-hook", "project-mcp.started", "user-hook", "user-mcp.started"},
	})
}

var hookless = testbed.Fake("hookless", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1,"agentCapabilities":{"_meta":{}},"_meta":{"agentVersion":"0.9"}}`)
	p.Expect("nothing more")
})

func TestSafetyGrokWithoutHooksIsRefused(t *testing.T) {
	t.Parallel()
	status := acp.Grok().Probe(t.Context(), testbed.New(t).Harness(hookless...))
	if status.Version != "0.9" || !strings.Contains(status.Problem, "cannot gate it") {
		t.Errorf("got %+v, want a refusal of version 0.9", status)
	}
}
