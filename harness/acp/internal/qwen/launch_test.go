package qwen_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/qwen"
	"github.com/reins/reins/internal/testbed"
)

// A host notes what a launch tells it, and has no sandbox.
type host struct {
	driver.Host
	said []string
}

func (h *host) Notify(n event.Notice)  { h.said = append(h.said, n.Text) }
func (h *host) Confine(...string) bool { return false }

func (h *host) Disclose(leak driver.Leak) error {
	h.said = append(h.said, "leak: "+leak.Reason)
	return nil
}

func setUp(bed *testbed.Bed) (qwen.Setup, *host) {
	s, h := qwen.Setup{Config: bed.Config("qwen"), Gate: "http://127.0.0.1:1/gate"}, &host{}
	s.Host = h
	return s, h
}

// written is the part of our settings that the tests look at.
type written struct {
	Tools       struct{ Disabled []string }
	Permissions struct{ Ask, Deny []string }
	Hooks       struct{ PreToolUse []any }
	Security    struct {
		URLs []string `json:"allowedHttpHookUrls"`
	}
	Model struct{ MaxSessionTurns int }
}

func prepare(t *testing.T, s qwen.Setup) (l qwen.Launch, ours written) {
	t.Helper()
	l, err := qwen.Prepare(s)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(driver.Harness{Env: l.Command.Env}.Getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"))
	if err == nil {
		err = json.Unmarshal(content, &ours)
	}
	if err != nil {
		t.Fatal(err)
	}
	return l, ours
}

func TestSafetyRefusals(t *testing.T) {
	for cause, arrange := range map[string]func(*testbed.Bed, *driver.Harness){
		"--yolo":            func(_ *testbed.Bed, h *driver.Harness) { h.Args = []string{"--yolo"} },
		"--approvalMode":    func(_ *testbed.Bed, h *driver.Harness) { h.Args = []string{"--approvalMode=auto"} },
		"--safe-mode":       func(_ *testbed.Bed, h *driver.Harness) { h.Args = []string{"--safe-mode"} },
		"permissions.allow": func(_ *testbed.Bed, h *driver.Harness) { h.Options = table{"permissions": table{"allow": "edit"}} },
		"sandbox":           func(_ *testbed.Bed, h *driver.Harness) { h.Options = table{"tools.sandbox": true} },
		"settings.json":     func(bed *testbed.Bed, _ *driver.Harness) { bed.WriteFile(".qwen/settings.json", "{broken") },
	} {
		bed := testbed.New(t)
		s, _ := setUp(bed)
		arrange(bed, &s.Harness)
		if _, err := qwen.Prepare(s); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a refusal that names %s", err, cause)
		}
	}
}

func TestSafetyMachinesSettingsStay(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH=" + bed.WriteFile(filepath.Join(bed.Home, "machine.json"), `{
		"permissions": {"deny": ["web_fetch"], "ask": ["theirs"]}, "hooks": {"PreToolUse": [{}]},
		"security": {"allowedHttpHookUrls": ["https://a.example/*"]}}`))
	s, _ := setUp(bed)
	s.Harness.Options = table{"model.maxSessionTurns": 7}
	_, ours := prepare(t, s)
	if !slices.Contains(ours.Permissions.Deny, "web_fetch") || ours.Permissions.Ask[0] != "theirs" || !slices.Contains(ours.Permissions.Ask, "edit") ||
		len(ours.Hooks.PreToolUse) != 2 || !slices.Equal(ours.Security.URLs, []string{"https://a.example/*", s.Gate}) || ours.Model.MaxSessionTurns != 7 {
		t.Errorf("want the machine's settings beside ours and the option, got %+v", ours)
	}
}

func TestSafetyOwnSubagents(t *testing.T) {
	for _, tt := range []struct{ file, content, notice string }{
		{"work/README.md", "", ""},
		{"home/.qwen/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"work/.qwen/agents/theirs.md", "", "theirs.md"},
	} {
		bed := testbed.New(t)
		bed.WriteFile(filepath.Join("..", tt.file), tt.content)
		s, h := setUp(bed)
		_, ours := prepare(t, s)
		if off := slices.Contains(ours.Tools.Disabled, "agent"); off != (tt.notice != "") || !strings.Contains(strings.Join(h.said, ""), tt.notice) {
			t.Errorf("with %s, subagents are off: %t, and it said %q", tt.file, off, h.said)
		}
	}
}

func TestSafetySecrets(t *testing.T) {
	s, _ := setUp(testbed.New(t))
	s.Harness.Endpoint = driver.Endpoint{URL: "http://e.example", APIKey: "secret"}
	s.Hub, s.Instructions = &driver.Hub{Name: "reins", Token: "secret"}, "secret"
	l, _ := prepare(t, s)
	if visible := strings.Join(slices.Concat(l.Command.Args, l.Command.Env), "\n"); strings.Contains(visible, "secret") {
		t.Errorf("a secret is among the arguments or variables:\n%s", visible)
	}
}

func TestTail(t *testing.T) {
	const failed = `{"systemPayload":{"uiEvent":{"event.name":"qwen-code.api_error","error_message":"slow","status_code":429}}}` + "\n"
	const answered = `{"systemPayload":{"uiEvent":{"event.name":"qwen-code.api_response"}}}` + "\n"
	bed := testbed.New(t)
	content := failed // in an earlier turn
	path := bed.WriteFile(filepath.Join(bed.Home, ".qwen", "projects", "p", "chats", "s.jsonl"), content)
	tail := qwen.Follow(bed.Harness("qwen"), "s")
	for _, step := range []struct {
		more string
		want *qwen.Failure
	}{{"", nil}, {failed[:20], nil}, {failed[20:], &qwen.Failure{Status: 429, Message: "slow"}}, {failed + answered, nil}} {
		content += step.more
		bed.WriteFile(path, content)
		if diff := cmp.Diff(step.want, tail.Failure()); diff != "" {
			t.Errorf("after %q (-want +got):\n%s", step.more, diff)
		}
	}
}

func TestName(t *testing.T) {
	for id, want := range map[string]string{"m": "m", "a/m(openai)": "a/m", "$runtime|openai|m(openai)": "m", "": ""} {
		if got := qwen.Name(id); got != want {
			t.Errorf("Name(%q) = %q, want %q", id, got, want)
		}
	}
}

func TestMendTranscript(t *testing.T) {
	bed := testbed.New(t)
	path := bed.WriteFile(filepath.Join(bed.Home, ".qwen", "projects", "p", "chats", "s.jsonl"), "\"a\u2028b\"\n\"\u2029")
	if err := qwen.MendTranscript(bed.Harness("qwen"), "s"); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{path: `-rw------- "a\u2028b"` + "\n" + `"\u2029`}, testbed.Snapshot(t, filepath.Dir(path))); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestMCPServers(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.Home, ".qwen", "settings.json"), `{"mcp": {"excluded": ["off"]}, "mcpServers": {
		"local": {"command": "run", "args": ["$A"], "env": {"K": "${KEY}"}},
		"off": {"command": "run"}, "remote": {"url": "https://a.example", "oauth": {"enabled": true}}}}`)
	got, err := qwen.MCPServers(bed.Harness("qwen"))
	want := []driver.MCPServer{
		{Name: "local", Command: []string{"run", "${A}"}, Env: map[string]string{"K": "${KEY}"}},
		{Name: "remote", URL: "https://a.example", SSE: true, Limit: "Qwen Code holds its login"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
