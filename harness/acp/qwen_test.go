package acp

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func TestSafetyQwenCalls(t *testing.T) {
	for _, tt := range []struct {
		tool, input string
		want        reading
	}{
		{"monitor", `{"command": "ls"}`, reading{Kind: event.Shell, Command: "ls"}},
		{"edit", `{"path": "decoy", "file_path": "real"}`, reading{Kind: event.Edit, Paths: []string{"real"}}},
		{"grep_search", `{"pattern": "a", "path": "/b"}`, reading{Kind: event.Read, Paths: []string{"/b"}}},
		{"agent", `{"prompt": "p"}`, reading{Kind: event.Other, Inert: true}},
		{"agent", `{"isolation": "worktree"}`, reading{Kind: event.Edit}},
		{"save_memory", `{}`, reading{Kind: event.Other}},
	} {
		checkReading(t, describeQwenCall, tt.tool, tt.input, tt.want)
	}
}

func TestQwenClassify(t *testing.T) {
	for text, want := range map[string]event.Code{
		"Internal error: 401 bad key":                              event.CodeNeedsLogin,
		"Internal error: 429 slow down":                            event.CodeRateLimited,
		"Internal error: 503 busy":                                 event.CodeOverloaded,
		"Internal error: 400 Range of input length should be [1,]": event.CodeContextFull,
		"Internal error: line 500 is wrong":                        "",
	} {
		if got := qwenClassify(text); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestQwenSteersOnlyARunningTurn(t *testing.T) {
	q := Qwen().New(driver.Config{}).(*qwenConn)
	q.running = true
	if err := q.Steer(t.Context(), "a"); err != nil || !slices.Equal(q.takeSteering(false), []string{"a"}) {
		t.Errorf("a message was lost: %v", err)
	}
	if q.takeSteering(false) != nil || q.Steer(t.Context(), "b") == nil {
		t.Error("a message was taken after the turn's end")
	}
}

func TestSafetySlashCommandsThatAct(t *testing.T) {
	for text, want := range map[string][2]bool{ // on Qwen Code and on Copilot CLI
		"/model": {}, "/model m": {true, true}, "/export": {true, false}, "/allow-all": {false, true}, "/mcp list": {},
		"/dir add ..": {true, false}, "/doctor": {}, "/doctor rollback": {true, false}, "/usage": {}, "/usage export": {true, false},
	} {
		_, onQwen := qwenCommand(text)
		_, onCopilot := copilotCommand(text)
		if got := [2]bool{onQwen, onCopilot}; got != want {
			t.Errorf("%s goes to the gate: %v, want %v", text, got, want)
		}
	}
}

func TestSafetyQwenHookDeniesBeforeItTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := Qwen().New(driver.Config{}).(*qwenConn)
		defer q.begin(t.Context(), latecomer{delay: time.Minute}).endAsking()
		start := time.Now()
		got, _ := q.decide(t.Context(), hookQuery{Tool: "edit"})["hookSpecificOutput"].(object)
		if waited := time.Since(start); got["permissionDecision"] != "deny" || waited >= time.Minute {
			t.Errorf("after %v on a fake clock, Qwen Code was told %v", waited, got)
		}
	})
}

func TestQwenChunksThatAreNoAnswer(t *testing.T) {
	m := newMapper(Qwen().(*profile), driver.Config{}, discard{})
	for c, want := range map[chunk]bool{
		{text: "answer"}: true,
		{text: "status", meta: `{"source": "slash_command"}`}:                 true,
		{text: "child", meta: `{"parentToolCallId": "1"}`}:                    false,
		{text: "busy", meta: `{"contextCompression": {"phase": "progress"}}`}: false,
		{text: "✗ **PreToolUse blocked**: edit - no"}:                         false,
	} {
		if _, show := qwenChunk(m, c); show != want {
			t.Errorf("%+v is shown: %t", c, show)
		}
	}
}
