package kimi

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/proc"
)

// setupWith returns one whose user has these files in Kimi Code's home.
func setupWith(t *testing.T, files map[string]string) Setup {
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	h := driver.Harness{Env: []string{"KIMI_CODE_HOME=" + home}, DataDir: filepath.Join(t.TempDir(), "it's $here")}
	s := Setup{Config: driver.Config{Harness: h, Dir: t.TempDir(), Scope: &driver.Scope{}}, Hook: "gate", HookSeconds: 1}
	t.Cleanup(func() { _ = s.Scope.Close(t.Context()) })
	return s
}

// launched returns the harness as its process would see itself.
func launched(t *testing.T, s Setup) driver.Harness {
	l, err := s.Prepare()
	if err != nil {
		t.Fatal(err)
	}
	return driver.Harness{Env: proc.Environ(l.Command.Env)}
}

func TestSafetyHookFailsClosed(t *testing.T) {
	s := setupWith(t, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch call, _ := io.ReadAll(r.Body); string(call) {
		case "read", "write":
			_ = json.NewEncoder(w).Encode(driver.Verdict{Allow: string(call) == "read", Reason: "not that"})
		case "unanswered":
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	gate := Gate{URL: server.URL, Wait: time.Minute}
	want := func(input string, status int, text string) {
		t.Helper()
		command, err := gate.Command(s.Config)
		if err != nil {
			t.Fatal(err)
		}
		hook := exec.CommandContext(t.Context(), "sh", "-c", command)
		hook.Stdin = strings.NewReader(input)
		if out, _ := hook.CombinedOutput(); hook.ProcessState.ExitCode() != status || !strings.Contains(string(out), text) {
			t.Errorf("%s: got %s and %q, want status %d and %q", input, hook.ProcessState, out, status, text)
		}
	}
	want("read", 0, "")
	want("write", blocked, "not that")
	want("nonsense", blocked, "could not decide")
	gate.Wait = 100 * time.Millisecond
	want("unanswered", blocked, "deadline exceeded")
	server.Close()
	want("read", blocked, "could not decide")
}

func TestSafetyConfigThatWouldDropTheGateIsRefused(t *testing.T) {
	for config, want := range map[string]string{
		"[[hooks]]\nevent = 'Stop'\ncommand = 'x'\ntimeout = 601": "number 1",
		"[[hooks]]\nevent = 'Stop'\ncommand = 'x'\nname = 'n'":    "number 1",
		"[[hooks]]\nevent = 'Sometime'\ncommand = 'x'":            "number 1",
		"[hooks]\nevent = 'Stop'":                                 "number 1",
		"\nnot toml":                                              "config.toml:2",
	} {
		if _, err := setupWith(t, map[string]string{"config.toml": config}).Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", config, err, want)
		}
	}
}

func TestNoUserConfigKeepsTheLogin(t *testing.T) {
	s := setupWith(t, map[string]string{
		"config.toml":      "[providers.mine]\ntype = 'kimi'\n[[hooks]]\nevent = 'Stop'\ncommand = 'theirs'",
		"credentials/kimi": "", "mcp.json": "{}", "plugins/installed.json": "",
	})
	s.NoUserConfig = true
	home := Home(launched(t, s))
	if config, _ := os.ReadFile(filepath.Join(home, "config.toml")); !strings.Contains(string(config), "mine") || strings.Contains(string(config), "theirs") {
		t.Errorf("got the settings\n%s", config)
	}
	for name, want := range map[string]bool{"credentials/kimi": true, "mcp.json": false, "plugins": false} {
		if _, err := os.Stat(filepath.Join(home, name)); (err == nil) != want {
			t.Errorf("%s: got %v, want it there: %t", name, err, want)
		}
	}
}

func TestServersThatTheHubReplaces(t *testing.T) {
	s := setupWith(t, map[string]string{"mcp.json": `{"mcpServers": {
		"files": {"command": "fs"}, "reins": {"command": "impostor"}, "off": {"command": "x", "enabled": false},
		"web": {"url": "http://w", "transport": "sse", "auth": "oauth"}}}`})
	s.Hub = &driver.Hub{Name: "reins", Replaces: []string{"files"}}
	got, err := MCPServers(launched(t, s))
	want := []driver.MCPServer{{Name: "web", URL: "http://w", SSE: true, Limit: "Kimi Code holds its login"}}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

type tally struct {
	driver.Sink
	outputs []int64
}

func (s *tally) Emit(d event.Data) { s.outputs = append(s.outputs, *d.(event.UsageUpdated).Output) }

func TestJournalReadsOnlyNewWholeLines(t *testing.T) {
	const used = `{"type":"usage.record","agentId":"main","usage":{"output":7}}` + "\n"
	dir := Home(setupWith(t, map[string]string{"agents/main/wire.jsonl": used}).Harness)
	journal, sink := Follow(dir), &tally{}
	text := used + `{"type":"turn.ended","agentId":"main"}` + "\n" + `{"type":"turn.prompt","agentId":"main"}` + "\n" +
		used + "junk\n" + `{"type":"turn.ended","agentId":"agent-0"}` + "\n" +
		`{"type":"turn.ended","agentId":"main","reason":"failed","error":{"code":"context.overflow"}}` + "\n"
	for end := len(used); end <= len(text); end++ {
		if journal.Ended {
			t.Fatalf("the turn ended after %q", text[:end-1])
		}
		if err := os.WriteFile(filepath.Join(dir, "agents/main/wire.jsonl"), []byte(text[:end]), 0o600); err != nil {
			t.Fatal(err)
		}
		journal.Read(sink)
	}
	if cause, ok := errors.AsType[*driver.Error](journal.Err); !ok || cause.Code != event.CodeContextFull || !slices.Equal(sink.outputs, []int64{7}) {
		t.Errorf("got %v and the outputs %v, want a full context and 7", journal.Err, sink.outputs)
	}
}
