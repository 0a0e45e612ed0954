package claude

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

// A fake speaks as Claude Code does.
type fake struct{ *testbed.Peer }

func fakeClaude(name string, script func(fake)) []string {
	return testbed.Fake(name, func(p *testbed.Peer) { script(fake{p}) })
}

func (f fake) reply(to testbed.Message, response string) {
	f.Sendf(`{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}`,
		to.Get("request_id"), response)
}

func (f fake) greet() {
	f.reply(f.Expect("initialize"), `{"hooks_applied":true,"hook_on_failure_supported":true}`)
}

func (f fake) mark(prompt testbed.Message, state string) {
	f.Sendf(`{"type":"command_lifecycle","command_uuid":%s,"state":%q}`, prompt.Get("uuid"), state)
}

func (f fake) take() testbed.Message {
	prompt := f.Expect("user")
	f.mark(prompt, "started")
	return prompt
}

func assistantSays(text string) string {
	return `{"type":"assistant","uuid":"u","message":{"id":"m","content":[{"type":"text","text":"` + text + `"}]}}`
}

func (f fake) idle() { f.Send(`{"type":"system","subtype":"session_state_changed","state":"idle"}`) }

func (f fake) finish(prompt testbed.Message) {
	f.Send(`{"type":"result","subtype":"success"}`)
	f.mark(prompt, "completed")
	f.idle()
}

func fakeClient(t *testing.T, command []string) (*testbed.Bed, *client) {
	t.Parallel()
	bed := testbed.New(t)
	return bed, newClient(t, bed.Config(command...))
}

var noisy = fakeClaude("noisy", func(f fake) {
	f.Send("Welcome!")
	_, _ = os.Stderr.WriteString(strings.Repeat("x", 1<<20))
	f.greet()
	prompt := f.take()
	f.Send("[debug] between frames\r")
	f.Trickle(assistantSays("a\u2028b\u2029c"))
	f.Send(assistantSays(strings.Repeat("y", 40<<20)))
	f.finish(prompt)
})

func TestNoiseAndLongLinesLeaveTextIntact(t *testing.T) {
	bed, c := fakeClient(t, noisy)
	prompt := strings.Repeat("a \"quoted\" line\u2028\n", 12_000)
	answers := c.opened("").say(prompt).answers()
	if len(answers) != 2 || answers[0] != "a\u2028b\u2029c" || len(answers[1]) != 40<<20 {
		t.Errorf("answers = %.40q", answers)
	}
	if sent := bed.Received("user")[0]; sent.Text("message.content.0.text") != prompt || strings.Contains(string(sent), "\u2028") {
		t.Error("the prompt was changed, or holds a raw line separator")
	}
}

var secretive = fakeClaude("secretive", func(f fake) {
	f.greet()
	f.finish(f.take())
})

func TestPromptsAndSecretsStayOutOfArguments(t *testing.T) {
	bed, c := fakeClient(t, secretive)
	c.cfg.Harness.Endpoint = driver.Endpoint{URL: "http://127.0.0.1:1", APIKey: "PRIVATE"}
	c.cfg.Harness.Options = object{"env": object{"TOKEN": "PRIVATE"}}
	c.Instruct("PRIVATE")
	c.opened("").say("PRIVATE")
	if args := strings.Join(bed.Transcripts()[0].Args, " "); strings.Contains(args, "PRIVATE") {
		t.Errorf("arguments = %s", args)
	}
}

var preoccupied = fakeClaude("preoccupied", func(f fake) {
	f.greet()
	prompt := f.Expect("user")
	f.mark(prompt, "queued")
	f.Send(assistantSays("the build ended"))
	f.Send(`{"type":"result","is_error":true,"origin":{"kind":"task-notification"}}`)
	f.idle()
	f.mark(prompt, "started")
	f.Send(assistantSays("the answer"))
	f.finish(prompt)
})

func TestBackgroundTasksResultDoesNotEndTheTurn(t *testing.T) {
	_, c := fakeClient(t, preoccupied)
	wantEqual(t, "answers", c.opened("").say("hi").answers(), []string{"the answer"})
	wantEqual(t, "notices", emitted[event.Notice](c.host), []event.Notice{{Topic: "late_output", Text: "the build ended"}})
}

var slowSetup = fakeClaude("slow-setup", func(f fake) {
	f.greet()
	f.Expect("get_settings")
})

func TestCancelDuringSetupSendsNoPrompt(t *testing.T) {
	bed, c := fakeClient(t, slowSetup)
	ctx, cancel := context.WithCancel(t.Context())
	_, wait := c.opened("").start(ctx, driver.Turn{Text: "hi", Model: "other"})
	testbed.Await(t, "setup", func() bool { return len(bed.Received("get_settings")) > 0 })
	cancel()
	for _, err := range []error{wait(), c.Prompt(ctx, &driver.Turn{Text: "hi"})} {
		if !errors.Is(err, context.Canceled) || !errors.Is(err, driver.ErrNotKept) {
			t.Errorf("Prompt = %v, want context.Canceled and ErrNotKept", err)
		}
	}
	c.release()
	wantEqual(t, "prompts sent", len(bed.Received("user")), 0)
}

var backlogged = fakeClaude("backlogged", func(f fake) {
	f.greet()
	prompt := f.Expect("user")
	if f.Expect("interrupt").Text("request.cancel_queued") == "true" {
		f.mark(prompt, "cancelled")
		f.idle()
	}
})

func TestPromptCancelledInTheQueueIsNotKept(t *testing.T) {
	bed, c := fakeClient(t, backlogged)
	ctx, cancel := context.WithCancel(t.Context())
	_, wait := c.opened("").start(ctx, driver.Turn{Text: "hi"})
	testbed.Await(t, "the prompt", func() bool { return len(bed.Received("user")) > 0 })
	cancel()
	if err := wait(); !errors.Is(err, context.Canceled) || !errors.Is(err, driver.ErrNotKept) {
		t.Errorf("Prompt = %v, want context.Canceled and ErrNotKept", err)
	}
}

var deaf = fakeClaude("deaf", func(f fake) {
	f.greet()
	f.take()
	f.Send(assistantSays("working"))
	f.Hang()
})

func TestPromptReturnsOnceAHarnessThatIgnoresCancelIsKilled(t *testing.T) {
	bed, c := fakeClient(t, deaf)
	ctx, cancel := context.WithCancel(t.Context())
	r, wait := c.opened("").start(ctx, driver.Turn{Text: "hi"})
	r.await(t, "working")
	cancel()
	c.must(c.cfg.Scope.Close(ctx))
	if err := wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("Prompt = %v, want context.Canceled", err)
	}
	bed.AwaitNoProcesses()
}

var dying = fakeClaude("dying", func(f fake) {
	f.greet()
	f.take()
	f.Send(`{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{}}}`)
	_, _ = os.Stderr.WriteString("out of memory")
	f.Exit(7)
})

func TestCrashWithdrawsItsQuestionAndNamesTheCause(t *testing.T) {
	_, c := fakeClient(t, dying)
	withdrawn := make(chan struct{})
	r := &recorder{decide: func(ctx context.Context, _ driver.Action) bool {
		<-ctx.Done()
		close(withdrawn)
		return false
	}}
	_, wait := c.opened("").start(t.Context(), driver.Turn{Text: "hi", Sink: r})
	wantCode(t, wait(), event.CodeCrashed, "exit status 7: out of memory")
	<-withdrawn
}

var ungated = fakeClaude("ungated", func(f fake) {
	f.reply(f.Expect("initialize"), `{"claude_code_version":"2.0.1","hooks_applied":true}`)
})

func TestVersionWhoseHooksFailOpenIsRefused(t *testing.T) {
	_, c := fakeClient(t, ungated)
	wantCode(t, c.Open(t.Context(), ""), event.CodeUnsupported, "claude update")
}

var inquisitive = fakeClaude("inquisitive", func(f fake) {
	f.greet()
	prompt := f.take()
	hook := func(id, command string) string {
		return `{"subtype":"hook_callback","callback_id":"PreToolUse","input":{"tool_use_id":"` + id +
			`","tool_name":"Bash","tool_input":{"command":"` + command + `"}}}`
	}
	ask := func(id, command string) string {
		return `{"subtype":"can_use_tool","tool_use_id":"` + id + `","tool_name":"Bash","input":{"command":"` + command +
			`"},"permission_suggestions":[{"type":"setMode","mode":"acceptEdits"}]}`
	}
	for id, request := range []string{
		hook("1", "ls"), ask("1", "ls"),
		hook("2", "ls"), ask("2", "rm rewritten"),
		ask("3", "rm unhooked"),
		`{"subtype":"hook_callback","input":[]}`, `{"subtype":"from_the_future"}`,
	} {
		f.Sendf(`{"type":"control_request","request_id":"%d","request":%s}`, id, request)
		f.Expect("control_response")
	}
	f.finish(prompt)
})

func TestEachCallIsDecidedOnceUnlessItChanges(t *testing.T) {
	bed, c := fakeClient(t, inquisitive)
	r := c.opened("").turn(driver.Turn{Text: "hi", Sink: &recorder{
		decide: func(_ context.Context, a driver.Action) bool { return a.Command == "ls" },
	}})
	var asked, answered []string
	for _, a := range r.asked() {
		asked = append(asked, a.Command)
	}
	for _, m := range bed.Received("control_response") {
		answered = append(answered, m.Text("response.subtype")+" "+m.Text("response.response"))
	}
	const hookAllows = `success {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`
	const denies = `success {"behavior":"deny","message":"The call was not permitted."}`
	wantEqual(t, "decided", asked, []string{"ls", "ls", "rm rewritten", "rm unhooked"})
	wantEqual(t, "responses", answered, []string{
		hookAllows, `success {"behavior":"allow","updatedInput":{"command":"ls"}}`, hookAllows, denies, denies, "error ", "error ",
	})
}
