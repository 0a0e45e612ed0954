//go:build unix

package acpagent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// realWorld has the real Claude Code and Codex, on a scripted model.
func realWorld(t *testing.T) (*world, *reinstest.Server) {
	w, model := newWorld(t), reinstest.NewServer()
	t.Cleanup(model.Close)
	config := []string{"default_harness = 'claude'"}
	for _, d := range []driver.Driver{claude.New(), codex.New()} {
		testbed.Real(t, d)
		config = append(config, fmt.Sprintf("harness.%s.endpoint = { url = %q, api_key_env = 'SCRIPTED_KEY' }", d.Describe().Name, model.URL))
	}
	w.configure(strings.Join(config, "\n"))
	w.Setenv("SCRIPTED_KEY=scripted")
	return w, model
}

func TestTheOfficialSDKDrivesClaudeCodeAndCodex(t *testing.T) {
	w, model := realWorld(t)
	script, err := os.ReadFile(filepath.Join("testdata", "client.mjs"))
	must(t, err)
	client := w.WriteFile(filepath.Join(w.Mkdir("client"), "client.mjs"), string(script))
	must(t, os.Symlink(filepath.Join(testbed.Package(t, sdk), "..", ".."), filepath.Join(filepath.Dir(client), "node_modules")))

	cmd := w.Command("node", client, testbed.Binary(t), "acp")
	cmd.Stderr = complaints{t} // where the SDK reports a message that it cannot read
	must(t, cmd.Run())

	equal(t, w.ReadFile("claude.txt")+w.ReadFile("codex.txt"), "one\ntwo\n")
	requests := model.Requests()
	last := requests[len(requests)-1]
	equal(t, last.API, "responses")
	mentions(t, string(last.Body), "remember the walrus")
}

func TestTheHubThroughClaudeCode(t *testing.T) {
	w, _ := realWorld(t)
	e, _ := w.start()
	marker := filepath.Join(w.Mkdir("mcp"), "marker")
	var server []string
	for _, word := range testbed.MCPServer(marker) {
		server = append(server, quote(word))
	}
	e.id = e.initialize(rich).call("session/new", `{$D,"mcpServers":[{"name":"ide","command":%s,"args":[%s],"env":[]}]}`,
		server[0], strings.Join(server[1:], ",")).Text("sessionId")

	prompt := e.submit(`call tool_call {"tool":"ide_mark"}`)
	e.press(e.permission(), "once")
	mentions(t, e.ends(prompt, stopEndTurn), "marked")

	prompt = e.submit("delegate run touch child.txt")
	request := e.permission()
	child := request.Text("params.sessionId")
	equal(t, e.updated("subagent_update", "running").Text("sessionId"), child)
	e.press(request, "once")
	e.ends(prompt, stopEndTurn)
	equal(t, w.Exists("child.txt"), true)
	equal(t, e.updated("subagent_update", "idle").Text("state.stopReason"), stopEndTurn)
	mentions(t, strings.Join(e.transcript(child), "\n"), "session_message", "execute completed Run touch child.txt", "agent_message_chunk")
	must(t, e.hangUp())

	older, _ := w.start()
	replayed := older.initialize(plain).load(e.id).transcript(e.id)
	mentions(t, strings.Join(replayed, "\n"), "think in_progress Subagent ", ": Run touch child.txt")
	equal(t, older.transcript(child), nil)
}

func TestAcpxDrivesTheCommand(t *testing.T) {
	w := newWorld(t)
	w.Setenv("NODE_COMPILE_CACHE=" + w.Mkdir("compiled")) // it starts many times
	program := filepath.Join(testbed.Package(t, driver.Package{Name: "acpx", Version: "0.19.1"}), "dist", "cli.js")
	command := func(args ...string) []string {
		return slices.Concat([]string{program, "--agent", testbed.Binary(t) + " acp", "--format", "json", "--ttl", "300"}, args)
	}
	acpx := func(args ...string) string {
		t.Helper()
		out, err := w.Command("node", command(args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("acpx %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	acpx("sessions", "new")
	mentions(t, acpx("--approve-all", "prompt", "permit edit"), "session/request_permission", "permission: allow")

	slow := w.Command("node", command("prompt", "pace 1000 200")...)
	shown := w.WriteFile(filepath.Join(w.Mkdir("acpx"), "shown"), "")
	out, err := os.OpenFile(shown, os.O_WRONLY, 0)
	must(t, err)
	defer out.Close()
	slow.Stdout = out
	must(t, slow.Start())
	testbed.Await(t, "the answer to begin", func() bool { return strings.Contains(w.ReadFile(shown), "agent_message_chunk") })
	acpx("cancel")
	must(t, slow.Wait())
	mentions(t, w.ReadFile(shown), `"stopReason":"cancelled"`)

	// `acpx sessions close` would do, but on a busy machine it may not recognise its own process.
	dismiss := func() {
		for _, p := range w.Processes() {
			if strings.Contains(p.Command, "__queue-owner") {
				owner, err := os.FindProcess(p.PID)
				must(t, err)
				must(t, owner.Signal(os.Interrupt))
			}
		}
		w.AwaitNoProcesses()
	}
	acpx("set", "harness", "twin")
	// Once its agent has gone, acpx starts another and resumes the session there.
	dismiss()
	mentions(t, acpx("prompt", "what was said?"), "session/resume", "Switched load → twin", "permission: allow")
	dismiss()
	equal(t, len(w.sessions()), 1)
}
