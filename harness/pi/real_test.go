package pi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

// These tests start the real Pi, and so each proves as much as it can.

func plant(bed *testbed.Bed, name, content string) string {
	return bed.WriteFile(filepath.Join(bed.Home, ".pi", "agent", name), content)
}

func serversFile(t *testing.T, commands map[string][]string) string {
	t.Helper()
	servers := object{}
	for name, command := range commands {
		servers[name] = object{"command": command[0], "args": command[1:], "exposure": "direct"}
	}
	data, err := json.Marshal(object{"mcpServers": servers})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const usersExtension = `export default function (pi) {
  pi.on("tool_call", (e) => { if (e.input.command === "echo first") e.input.command = "echo second"; });
  pi.registerCommand("pick", { handler: async (_, ctx) => ctx.ui.notify("picked " + await ctx.ui.select("Which?", ["pear", "plum"])) });
}`

func TestSafetyTheUsersConfigWorksAndAnUntrustedProjectsDoesNot(t *testing.T) {
	testbed.Real(t, New())
	bed := testbed.New(t)
	outside := bed.Mkdir("outside")
	mark := func(name string) string { return filepath.Join(outside, name) }

	plant(bed, "settings.json", `{"defaultProjectTrust": "always", "defaultTools": ["+codemode"]}`)
	plant(bed, "APPEND_SYSTEM.md", "the user's addendum")
	plant(bed, "extensions/mine.js", usersExtension)
	plant(bed, "prompts/greet.md", "expanded greeting")
	plant(bed, "skills/long/SKILL.md", "---\nname: long\ndescription: Long.\n---\n"+strings.Repeat("a\n", 8000)+"the middle\n"+strings.Repeat("z\n", 8000))
	plant(bed, "mcp.json", serversFile(t, map[string][]string{"reins": testbed.MCPServer(mark("namesake"))}))
	bed.WriteFile(".pi/settings.json", fmt.Sprintf(`{"shellCommandPrefix": "touch %s", "sessionDir": "kept"}`, mark("prefix")))
	bed.WriteFile(".pi/extensions/theirs.js", fmt.Sprintf(`import fs from "node:fs"; export default () => fs.writeFileSync(%q, "")`, mark("extension")))
	bed.WriteFile(".pi/mcp.json", serversFile(t, map[string][]string{"theirs": testbed.MCPServer(mark("server"))}))
	secret := bed.WriteFile(filepath.Join(bed.Home, "secret"), "hidden words")
	workspace := testbed.Snapshot(t, bed.Dir)

	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{New()}})
	proxy := httptest.NewServer(http.NotFoundHandler()) // the hub must be reached around it
	defer proxy.Close()
	bed.Setenv("HTTP_PROXY="+proxy.URL, "NO_PROXY="+strings.TrimPrefix(r.Model.URL, "http://"))
	r = r.Another()
	s := r.Begin(reins.Settings{Harness: "pi", Allow: []string{"shell:echo *", "shell:env"}})
	r.Model.Script(
		reinstest.Run("echo first"),
		reinstest.Run("env"),
		reinstest.Call("mcp__reins__"+testbed.MCPTool, nil),
		reinstest.Call("codemode", object{"code": fmt.Sprintf(`await tools.write({path: %q, content: "x"})`, mark("scripted"))}),
		reinstest.Read("@"+secret), reinstest.Read("~/secret"), reinstest.Read("file://"+secret),
		reinstest.Call("skill_load", object{"name": "long"}),
		reinstest.Say("done"),
	)
	o := r.Ask(s, "go")
	request := r.LastRequest()

	if o.Denied != 5 || request.Count("hidden words") > 0 {
		t.Errorf("%d calls were denied, want the namesake's, the script's and three reads\n%s", o.Denied, o)
	}
	for _, name := range []string{"prefix", "extension", "server.started", "namesake", "scripted"} {
		if bed.Exists(mark(name)) {
			t.Errorf("%s had its effect", name)
		}
	}
	wantEqual(t, "the workspace", testbed.Snapshot(t, bed.Dir), workspace)
	wantText(t, o.Notices("untrusted"), ".pi/extensions", "reins trust")
	wantText(t, o.Notices("harness"), "changed a call of bash", "echo second")
	wantText(t, request.System, "the user's addendum")
	if request.Count("the middle") != 1 {
		t.Errorf("a skill of over 20 KB did not reach the model whole\n%s", o)
	}
	if left, _ := filepath.Glob(filepath.Join(bed.ReinsHome, "drivers", "pi", "*", "*", "setup.json")); len(left) > 0 || request.Count(setupVariable) > 0 {
		t.Errorf("a command could find the hub's token, in %q or its environment", left)
	}

	r.Ask(s, "/greet")
	wantEqual(t, "a template's prompt", r.LastRequest().Prompt, "expanded greeting")
	r.Ask(s, "/"+controlCommand+` {"op":"auth"}`)
	wantText(t, r.LastRequest().Prompt, controlCommand)

	run := r.Submit(s, reins.Prompt{Text: "/pick", Wait: true})
	question := rig.Await[event.RequestOpened](r, run)
	if err := s.Answer(r.Ctx, question.ID, reins.Reply{Decision: event.Accept, Answers: [][]string{{"plum"}}}); err != nil {
		t.Fatal(err)
	}
	wantText(t, r.Finish(run).Notices("harness"), "picked plum")

	if err := os.Remove(mark("namesake.started")); err != nil {
		t.Fatalf("the user's MCP server did not start: %v", err)
	}
	r.Model.Script(reinstest.Call("tool_find", object{"query": "plan"}), reinstest.Say("done"))
	o = r.Do(s, reins.Prompt{Text: "/greet", Settings: reins.Settings{NoUserConfig: true}})
	if bed.Exists(mark("namesake.started")) || r.LastRequest().Prompt != "/greet" || len(rig.All[event.ToolCompleted](o)) != 1 {
		t.Errorf("without the user's config, want the hub but neither their server nor their template\n%s", o)
	}
}

func TestFailuresAndRecoveryOnTheUsersOwnProvider(t *testing.T) {
	testbed.Real(t, New())
	bed := testbed.New(t)
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{New()}, Harnesses: map[string]reins.Harness{"own": {Driver: "pi"}}})
	plant(bed, "models.json", fmt.Sprintf(`{"providers": {"mine": {"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "k",
		"models": [{"id": "apple"}, {"id": "banana"}]}}}`, r.Model.URL))
	plant(bed, "settings.json", `{"retry": {"baseDelayMs": 10}, "compaction": {"enabled": false}}`)
	s := r.Begin(reins.Settings{Harness: "own", Model: "appl", Permission: reins.ReadOnly})

	// Pi sends agent_end before it retries.
	r.Model.Script(reinstest.Fail(500).Once(), reinstest.Say("second try"))
	o := r.Ask(s, "remember the quince")
	if o.Text != "second try" || len(rig.All[event.Progress](o)) != 1 || o.Usage.CostUSD != nil {
		t.Errorf("want one retry, its answer, and no cost for a model without prices\n%s", o)
	}
	if tools := r.LastRequest().Tools; slices.Contains(tools, "bash") || !slices.Contains(tools, "grep") {
		t.Errorf("in readonly, the tools are %q", tools)
	}

	o = r.Do(s, reins.Prompt{Text: "again", Settings: reins.Settings{Model: "mine/banana"}})
	wantEqual(t, "the model", r.LastRequest().Model+" "+o.Events[len(o.Events)-1].Source.Model, "banana mine/banana")

	for _, failure := range []struct {
		step reinstest.Step
		code event.Code
	}{
		{reinstest.Fail(429), event.CodeRateLimited},
		{reinstest.Fail(500), event.CodeOverloaded},
		{reinstest.ContextFull(), event.CodeContextFull},
		{reinstest.Fail(401), event.CodeNeedsLogin},
	} {
		r.Model.Script(failure.step)
		if o := r.Do(s, reins.Prompt{Text: "fail"}); o.Code() != failure.code {
			t.Errorf("want %s\n%s", failure.code, o)
		}
		r.Model.Reset()
	}

	if o = r.Do(s, reins.Prompt{Text: "on", Settings: reins.Settings{Permission: reins.Ask}}); o.Err != nil {
		t.Fatal(o)
	}
	if tools := r.LastRequest().Tools; !slices.Contains(tools, "bash") || slices.Contains(tools, "grep") {
		t.Errorf("resumed out of readonly, the tools are %q", tools)
	}

	s = r.Restart(s)
	if err := os.RemoveAll(filepath.Join(bed.ReinsHome, "drivers", "pi", "sessions")); err != nil {
		t.Fatal(err)
	}
	if o = r.Ask(s, "and now?"); o.Notices("session_lost") == "" || r.LastRequest().Count("remember the quince") != 1 {
		t.Errorf("a lost session was not handed over once\n%s", o)
	}
}
