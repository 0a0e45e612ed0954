package pi

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/wire"
)

// A recorder notes each event as its type and its JSON.
type recorder struct {
	driver.Sink
	notes   []string
	action  driver.Action
	verdict driver.Verdict
}

func (r *recorder) note(kind string, v any) {
	data, _ := wire.Marshal(v)
	r.notes = append(r.notes, kind+" "+string(data))
}

func (r *recorder) Emit(data event.Data)                { r.note(data.Type(), data) }
func (r *recorder) Model(string)                        {}
func (r *recorder) Artifact(call string, f driver.File) { r.note("artifact", call+" "+f.Name) }
func (r *recorder) Retrying(e *driver.Error, d time.Duration) {
	r.note("retrying", string(e.Code)+" "+d.String())
}

func (r *recorder) Authorize(_ context.Context, a driver.Action) driver.Verdict {
	r.action = a
	return r.verdict
}

func TestMessagesBecomeEvents(t *testing.T) {
	r := new(recorder)
	turn := &turn{Sink: r, at: place{dir: "/w"}, ownTools: []string{"mcp__reins__ask_user"}, window: 100, subscribed: true}
	for line := range strings.Lines(`{"type":"auto_retry_start","delayMs":2000,"errorMessage":"529 overloaded"}
		{"type":"message_update","assistantMessageEvent":{"type":"text_delta","contentIndex":1,"delta":"hi"}}
		{"type":"message_end","message":{"role":"assistant","content":[{"type":"thinking"},{"type":"text","text":"hi"}],"usage":{"input":5,"output":1,"cost":{"total":0.5}}}}
		{"type":"tool_execution_start","toolCallId":"h","toolName":"mcp__reins__ask_user"}
		{"type":"tool_execution_start","toolCallId":"c","toolName":"bash","args":{"command":"seq 3"}}
		{"type":"tool_execution_update","toolCallId":"c","partialResult":{"content":"1\n2\n"}}
		{"type":"tool_execution_update","toolCallId":"c","partialResult":{"content":"2\n3\n"}}
		{"type":"tool_execution_end","toolCallId":"c","isError":true,"result":{"content":"3","structuredContent":{"exit_code":2}}}
		{"type":"tool_execution_end","toolCallId":"d","toolName":"draw","result":{"content":[{"type":"image","mimeType":"image/png","data":"AA=="}]}}
		{"type":"compaction_end","result":{"tokensBefore":90,"estimatedTokensAfter":9,"usage":{"input":2}}}
		{"type":"compaction_end","reason":"threshold","errorMessage":"Compaction failed"}`) {
		var m message
		if err := wire.Unmarshal([]byte(line), &m); err != nil {
			t.Fatal(err)
		}
		turn.translate(&m)
	}
	wantEqual(t, "events", r.notes, []string{
		`retrying "overloaded 2s"`,
		`message.delta {"id":"0.1","text":"hi"}`,
		`usage.updated {"input_tokens":5,"cache_read_tokens":0,"cache_write_tokens":0,"output_tokens":1,"cost_usd":0.5,"notional":true}`,
		`message.completed {"id":"0.1","text":"hi"}`,
		`context.updated {"used":6,"window":100}`,
		`tool.started {"id":"c","kind":"shell","name":"bash","input":{"command":"seq 3"},"command":"seq 3"}`,
		`tool.delta {"id":"c","output":"1\n2\n"}`,
		`tool.delta {"id":"c","output":"3\n"}`,
		`tool.failed {"id":"c","kind":"shell","name":"bash","command":"seq 3","output":"3","exit_code":2}`,
		`tool.started {"id":"d","kind":"other","name":"draw"}`,
		`artifact "d image.png"`,
		`tool.completed {"id":"d","kind":"other","name":"draw"}`,
		`usage.updated {"input_tokens":7,"cache_read_tokens":0,"cache_write_tokens":0,"output_tokens":1,"cost_usd":0.5,"notional":true}`,
		`context.compacted {"before":90,"after":9}`,
		`context.updated {"used":9,"window":100}`,
		`notice {"topic":"harness","text":"Compaction failed"}`,
	})
}

func TestSafetyTheGateJudgesTheFileThatPiWillTouch(t *testing.T) {
	bed := testbed.New(t)
	at := place{bed.Dir, bed.Home}
	for given, want := range map[string]string{
		"a/../b":               bed.Path("b"),
		"@/etc/passwd":         "/etc/passwd",
		"@~/.ssh/id":           filepath.Join(bed.Home, ".ssh/id"),
		"~other":               bed.Path("~other"),
		"file:///etc/pass%77d": "/etc/passwd",
		`file:///w\..\etc/x`:   "/etc/x",
		"file:///e\ttc/x?y":    "/etc/x",
		"a\u00a0b":             bed.Path("a b"),
		"it's":                 bed.WriteFile("it\u2019s", ""),
		"caf\u00e9":            bed.WriteFile("cafe\u0301", ""),
		"at 9 AM.png":          bed.WriteFile("at 9\u202fAM.png", ""),
	} {
		args, _ := wire.Marshal(object{"path": given})
		wantEqual(t, given, at.describe(call{Name: "read", Args: args}).Paths, []string{want})
	}
	for given, want := range map[string]string{"/c/Users": "c:/Users", "/mnt/d/x": "d:/x", "/C:/x": "C:/x", `\Windows`: `E:\Windows`, "a/b": "a/b"} {
		wantEqual(t, given, windowsPath(given, "E:"), want)
	}
}

func TestSafetyAStrayArgumentHidesNoOther(t *testing.T) {
	at := place{dir: "/w"}
	for _, name := range []string{"grep", "find", "ls", "read", "write"} {
		wantEqual(t, name, at.describe(call{Name: name, Args: wire.Raw(`{"command":5,"path":"/etc"}`)}).Paths, []string{"/etc"})
	}
	wantEqual(t, "bash", at.describe(call{Name: "bash", Args: wire.Raw(`{"path":[],"command":"make"}`)}).Command, "make")
}

func TestSafetyTheGatesQuestionAndAnswer(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile("f", "one\r\ntwo\r\n")
	r := &recorder{verdict: driver.Verdict{Reason: "allow"}}
	turn := &turn{Sink: r, ctx: t.Context()}
	ask := func(name string, args object) object {
		request, _ := wire.Marshal(object{"name": name, "arguments": args, "cwd": bed.Dir})
		return turn.conduct(&message{Method: "input", Title: gateTitle, Placeholder: string(request)})
	}
	answer := ask("edit", object{"path": "f", "edits": []object{{"oldText": "two", "newText": "2"}}})
	wantEqual(t, "a denial", answer, object{"value": `{"allow":false,"reason":"allow"}`})
	wantText(t, r.action.Diff, "--- a/f", "-two\n+2\n")

	if ask("powershell", object{"command": "ls (rm x)"}); r.action.Kind != event.Shell || r.action.Command != "" {
		t.Errorf("no allow pattern may match %+v", r.action)
	}
	if ask("mcp__other__tool", nil); r.action.Kind != event.Other || r.action.Inert {
		t.Errorf("an unknown tool is %+v", r.action)
	}
	wantEqual(t, "the answer to nonsense", turn.decide("{"), dismissal())
}

func TestFailuresGetCodes(t *testing.T) {
	for text, want := range map[string]string{
		`401: {"message":"Bad key."}`:                             "needs_login Bad key (HTTP 401)",
		`529 {"type":"error","error":{"message":"Overloaded"}}`:   "overloaded Overloaded (HTTP 529)",
		`OpenAI API error (429): slow down`:                       "rate_limited OpenAI API error (429): slow down",
		`{"error":{"code":403,"message":"Denied"}}`:               "needs_login Denied (HTTP 403)",
		`400 {"error":{"message":"prompt is too long: 401 > 1"}}`: "context_full prompt is too long: 401 > 1 (HTTP 400)",
		`Throttling error: Too many tokens`:                       "rate_limited Throttling error: Too many tokens",
		`Connection error.`:                                       "error Connection error.",
		`read 500 files`:                                          "error read 500 files",
	} {
		e := classify(text)
		wantEqual(t, text, string(e.Code)+" "+e.Error(), want)
	}
	wantText(t, classify("Connection error.").Fix, "endpoint's URL")
}

func TestToolListsJoinTheUsers(t *testing.T) {
	for given, want := range map[string]string{
		"--verbose":            "--exclude-tools old* --verbose",
		"--exclude-tools bash": "--exclude-tools old* --exclude-tools bash,old*",
		"--tools read":         "--exclude-tools old* --tools read,*ours",
		"-t +codemode":         "--exclude-tools old* -t +codemode",
	} {
		wantEqual(t, given, strings.Join(passOn(strings.Fields(given), []string{"ours"}, []string{"old*"}), " "), want)
	}
}

func TestEffortsFollowTheModel(t *testing.T) {
	m := model{Reasoning: true, Levels: map[string]*string{"off": nil, "minimal": nil, "xhigh": new("xhigh")}}
	wantEqual(t, "efforts", m.efforts(), []string{"low", "medium", "high", "xhigh"})
	wantEqual(t, "without reasoning", model{}.efforts(), nil)
}

func TestTheUsersServersAreRead(t *testing.T) {
	bed := testbed.New(t)
	plant(bed, "mcp.json", "\ufeff{\r\n"+`"mcpServers": {
		"a": {"command": "~/bin/a", "args": ["."], "env": {"K": "${KEY}"}},
		"b": {"url": "https://b.example/mcp", "headers": {"Authorization": "!token"}},
		"c": {"url": "https://c.example/mcp", "auth": {"provider": "p"}},
		"d": {"command": "d", "toolExposure": {"delete_*": "hidden"}},
		"e": {"command": 1},
		"off": {"command": "x", "enabled": false}}}`)
	servers, err := pi{}.MCPServers(driver.Harness{Env: bed.Env})
	if err != nil || len(servers) != 5 {
		t.Fatalf("got %+v, %v", servers, err)
	}
	wantEqual(t, "a", servers[0], driver.MCPServer{Name: "a", Command: []string{filepath.Join(bed.Home, "bin/a"), "."}, Env: map[string]string{"K": "${KEY}"}})
	for i, limit := range []string{"runs a command", "login", "hides", "cannot be read"} {
		wantText(t, servers[i+1].Limit, limit)
	}
}

func TestTheUsersOwnSessionsAreListedAndRead(t *testing.T) {
	bed := testbed.New(t)
	header := func(id, dir string) string { return `{"type":"session","id":"` + id + `","cwd":"` + dir + `"}` + "\n" }
	usual := "sessions/-" + strings.ReplaceAll(bed.Dir, "/", "-") + "--/"
	plant(bed, usual+"1_tree.jsonl", header("tree", bed.Dir)+`
		{"type":"message","id":"1","parentId":null,"message":{"role":"user","content":"first"}}
		{"type":"message","id":"2","parentId":"1","message":{"role":"assistant","content":"abandoned"}}
		{"type":"message","id":"3","parentId":"1","message":{"role":"assistant","content":[{"type":"toolCall","id":"a","name":"bash","arguments":{"command":"ls"}},{"type":"toolCall","id":"b","name":"x"}]}}
		{"type":"message","id":"4","parentId":"3","message":{"role":"toolResult","toolCallId":"a","content":"f"}}
		{"type":"message","id":"5","parentId":"4","mess
		{"type":"session_info","id":"6","parentId":"5","name":"Named"}
		{"type":"message","id":"7","parentId":"6","message":{"role":"user","content":"last"}}`)
	plant(bed, usual+"2_foreign.jsonl", header("foreign", bed.Home))
	plant(bed, usual+"3_empty.jsonl", "")
	plant(bed, "settings.json", `{"sessionDir": "~/kept"}`)
	old := bed.WriteFile(filepath.Join(bed.Home, "kept", "old.jsonl"), header("old", bed.Dir)+`{"type":"message","message":{"role":"user","content":"a list"}}`)

	c := New().New(bed.Config("pi")).(*conn)
	sessions, err := c.Sessions(t.Context())
	info, _ := os.Stat(old)
	if err != nil || len(sessions) != 2 || sessions[0].Title != "Named" {
		t.Fatalf("got %+v, %v", sessions, err)
	}
	wantEqual(t, "the second", sessions[1], driver.NativeSession{ID: "old", Title: "a list", Updated: info.ModTime()})

	r := new(recorder)
	for _, id := range []string{"old", "tree"} {
		if err := c.History(t.Context(), id, func(e event.Event) { r.Emit(e.Data) }); err != nil {
			t.Fatal(err)
		}
	}
	wantEqual(t, "the histories", r.notes[:len(r.notes)-1], []string{
		`message.user {"id":"","text":"a list"}`,
		`message.user {"id":"1","text":"first"}`,
		`tool.completed {"id":"a","kind":"shell","name":"bash","input":{"command":"ls"},"command":"ls","output":"f"}`,
		`tool.failed {"id":"b","kind":"other","name":"x","output":"The session has no result for this call."}`,
		`message.user {"id":"7","text":"last"}`,
	})
	wantText(t, r.notes[len(r.notes)-1], "notice", "Skipped 1")
	if err := c.Open(t.Context(), "foreign"); !errors.Is(err, driver.ErrSessionGone) {
		t.Errorf("another folder's session gave %v", err)
	}
}
