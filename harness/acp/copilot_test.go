package acp

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A reading is what the gate learns of a call.
type reading struct {
	Kind         event.Kind
	Inert        bool
	Command, URL string
	Paths        []string
}

func checkReading(t *testing.T, describe func(*driver.Action), tool, input string, want reading) {
	t.Helper()
	a := driver.Action{Tool: event.Tool{Name: tool, Input: json.RawMessage(input)}}
	describe(&a)
	if diff := cmp.Diff(want, reading{a.Kind, a.Inert, a.Command, a.URL, a.Paths}); diff != "" || a.Dir != "" {
		t.Errorf("%s %s, in %q (-want +got):\n%s", tool, input, a.Dir, diff)
	}
}

func TestSafetyCopilotCalls(t *testing.T) {
	for _, tt := range []struct {
		tool, input string
		want        reading
	}{
		{"bash", `{"command": "rm x", "args": ["y"], "cwd": "/", "": "/"}`, reading{Kind: event.Shell, Command: "rm x"}},
		{"bash", `{"command": ["rm", "x"]}`, reading{Kind: event.Shell}},
		{"create", `{"file_path": "decoy", "path": "real"}`, reading{Kind: event.Edit, Paths: []string{"real"}}},
		{"rg", `{"pattern": "a..b"}`, reading{Kind: event.Read, Paths: []string{"."}}},
		{"grep", `{"paths": ["a", "/b"]}`, reading{Kind: event.Read, Paths: []string{"a", "/b"}}},
		{"glob", `{"pattern": "../*"}`, reading{Kind: event.Read}},
		{"web_fetch", `{"url": "https://a.example"}`, reading{Kind: event.Fetch, URL: "https://a.example"}},
		{
			"apply_patch", `"*** Begin Patch\n*** Update File: a\r\n*** Move to: ../b\n+*** Add File: text\n*** End Patch"`,
			reading{Kind: event.Edit, Paths: []string{"a", "../b"}},
		},
		{"sql", `{"query": "select 1"}`, reading{Kind: event.Other, Inert: true}},
		{"sql", `{"query": "VACUUM INTO 'x'"}`, reading{Kind: event.Other}},
		{"mine-tool", `{"path": "a"}`, reading{Kind: event.Other}},
	} {
		checkReading(t, describeCopilotCall, tt.tool, tt.input, tt.want)
	}
}

func TestCopilotPairsQueriesWithCalls(t *testing.T) {
	var g copilotGate
	call := func(id, input string) event.Tool {
		return event.Tool{ID: id, Name: "bash", Input: json.RawMessage(input)}
	}
	g.expect(call("1", `{"a":1}`))
	g.expect(call("2", `{"a":2}`))
	if got := g.claim(t.Context(), call("", `{"a":2}`)).ID + g.claim(t.Context(), call("", `{"changed":1}`)).ID; got != "21" {
		t.Errorf("the queries were paired with %q, want the same input first and then the same tool", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if g.clear(g.claim(ended, call("", `{}`)).ID); g.isCleared("") {
		t.Error("a query with no call cleared the calls that have no id")
	}
	g.clear("1")
	if g.end("1"); g.isCleared("1") {
		t.Error("a later call with the same id would be cleared")
	}
}

func TestSafetyHookOutsideATurn(t *testing.T) {
	c := Copilot().New(driver.Config{}).(*copilotConn)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := c.decide(ended, copilotQuery{Tool: "bash"}); got["permissionDecision"] != "deny" {
		t.Errorf("Copilot CLI was told %v", got)
	}
	q := Qwen().New(driver.Config{}).(*qwenConn)
	if got, _ := q.decide(t.Context(), hookQuery{})["hookSpecificOutput"].(object); got["permissionDecision"] != "deny" {
		t.Errorf("Qwen Code was told %v", got)
	}
}

func TestSafetyLinkIsNotTakenForCopilotsOutput(t *testing.T) {
	const name = "/1-copilot-tool-output-a.txt"
	dir := t.TempDir()
	if err := errors.Join(
		os.MkdirAll(dir+"/a/b", 0o700), os.WriteFile(dir+"/a"+name, nil, 0o600), os.WriteFile(dir+"/secret", nil, 0o600),
		os.Symlink("secret", dir+name), os.Symlink("a/b", dir+"/link"),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{"/a" + name: true, name: false, "/link/.." + name: false} {
		if got := isCopilotOutput(dir + path); got != want {
			t.Errorf("%s is read unasked: %t", path, got)
		}
	}
}
