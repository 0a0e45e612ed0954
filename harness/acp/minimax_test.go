package acp_test

import (
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

var miniMaxLikeness = testbed.Fake("minimax", likeness{
	capabilities: `{"loadSession":true,"mcpCapabilities":{"http":true},"sessionCapabilities":{"resume":{}}}`,
	mode:         "plan",
	prompt: func(p *testbed.Peer, verb string) string {
		if verb == "/compact" {
			say(p, "Compaction completed.")
			return ""
		}
		say(p, "Model replacement: requested a/b, served by a/c.")
		for _, call := range []string{
			`"name":"bash","kind":"execute","rawInput":{"command":"make"}`,
			`"name":"mcp__files__read_and_delete","kind":"read","rawInput":{"path":"a"}`,
		} {
			update(p, `{"sessionUpdate":"tool_call","toolCallId":"t",`+call+`}`)
			permitted(p, `"toolCallId":"request`+call[8:11]+`",`+call)
			update(p, `{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"failed"}`)
		}
		say(p, "done")
		return ""
	},
}.serve)

var miniMaxLoggedOut = testbed.Fake("minimax-logged-out", func(p *testbed.Peer) {
	m, methods := p.Expect("initialize"), ""
	if m.Text("params.clientCapabilities.auth.terminal") == "true" {
		methods = `{"name":"Sign in"}`
	}
	p.Reply(m, `{"protocolVersion":1,"authMethods":[`+methods+`]}`)
	p.Fail(p.Expect("session/new"), -32000, "Authentication required")
})

func TestSafetyMiniMaxCallsAreNotTakenAtItsGuess(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.MiniMax(), miniMaxLikeness)
	o := s.ask("work")
	wantGate(t, s, o, "shell make", "other")
	if o.Text != "done" || !strings.Contains(o.Notices("harness"), "served by a/c") || strings.Contains(o.String(), `tool.started {"id":"request`) {
		t.Errorf("want no call for a request, and the replacement as a notice\n%s", o)
	}
}

func TestMiniMaxCompactsByItself(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.MiniMax(), miniMaxLikeness)
	s.ask("mode")
	run, err := s.session.Compact(s.Ctx, reins.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	o := s.Finish(run)
	if done := rig.All[event.ContextCompacted](o); len(done) != 1 || done[0].ByHandover || o.Text != "" {
		t.Errorf("want one native compaction, and no answer\n%s", o)
	}
}

func TestMiniMaxProbeFindsItLoggedOut(t *testing.T) {
	t.Parallel()
	if got := acp.MiniMax().Probe(t.Context(), testbed.New(t).Harness(miniMaxLoggedOut...)); got.State != driver.NeedsLogin || got.Fix != "mcode login" {
		t.Errorf("got %+v, want a need to log in", got)
	}
}
