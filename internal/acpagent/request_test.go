//go:build unix

package acpagent

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

// runs plays a harness that runs its prompt as a command, and says whether it could.
func runs(ctx context.Context, turn *driver.Turn) error {
	tool := event.Tool{ID: "t", Kind: event.Shell, Name: "Bash", Command: turn.Text}
	turn.Emit(event.ToolStarted(tool))
	verdict := turn.Authorize(ctx, driver.Action{Tool: tool})
	turn.Emit(event.ToolCompleted(tool))
	return say(turn, "%v", verdict.Allow)
}

func asks(r event.RequestOpened) func(context.Context, *driver.Turn) error {
	return func(ctx context.Context, turn *driver.Turn) error {
		outcome := turn.Ask(ctx, r)
		return say(turn, "%s %q %s", outcome.Decision, outcome.Answers, outcome.Reason)
	}
}

func (e *editor) wasAsked() bool {
	return slices.ContainsFunc(e.heard, func(m message) bool { return m.Get("id") != nil && m.Get("method") != nil })
}

func TestSafetyOnlyAnOfferedButtonAllows(t *testing.T) {
	e := newWorld(t).onPuppet(plain, runs)
	for _, response := range []string{
		`"result":{"outcome":{"outcome":"selected","optionId":"deny"}}`, `"result":{"outcome":{"outcome":"selected","optionId":"accept"}}`,
		`"result":{"outcome":{"optionId":"once"}}`, `"result":{"outcome":"once"}`, `"result":null`, `"error":{"code":-32601,"message":"no"}`,
	} {
		prompt := e.submit("make")
		e.write(`{"jsonrpc":"2.0","id":` + e.permission().Text("id") + `,` + response + `}`)
		equal(t, e.ends(prompt, stopEndTurn), "false")
	}
	for _, button := range []string{"once", "session"} {
		prompt, request := e.submit("make"), e.permission()
		e.updated("tool_call", request.Text("params.toolCall.toolCallId"))
		mentions(t, request.String(), "shell:make")
		e.press(request, button)
		equal(t, e.ends(prompt, stopEndTurn), "true")
	}
	equal(t, e.prompt("make"), "true")
}

func TestSafetyAnApprovalHidesNothing(t *testing.T) {
	e := newWorld(t).onPuppet(plain, runs)
	long := "make " + strings.Repeat("x", 2*maxTitle)
	for command, shown := range map[string]string{
		long + "; rm y": long + "; rm y", "make\nrm y": "make\nrm y", "rm\u200b y": `rm\u200b y`,
		"make '<!--'; rm y '-->'": "make '<!--'; rm y '-->'",
	} {
		prompt, request := e.submit(command), e.permission()
		equal(t, request.Text("params.toolCall.content.0.content.text"), "```\n"+shown+"\n```")
		e.press(request, "deny")
		e.ends(prompt, stopEndTurn)
	}
}

func TestACallAndItsApprovalShareACard(t *testing.T) {
	e := newWorld(t).onPuppet(plain, func(ctx context.Context, turn *driver.Turn) error {
		tool := event.Tool{ID: "t", Kind: event.Shell, Command: "make"}
		if turn.Authorize(ctx, driver.Action{Tool: tool}).Allow && turn.Text == "report" {
			turn.Emit(event.ToolStarted(tool))
			turn.Emit(event.ToolCompleted(tool))
		}
		return say(turn, "done")
	})
	ids := map[string]bool{}
	for _, c := range [][3]string{{"report", "once", statusCompleted}, {"forget", "once", statusCompleted}, {"report", "deny", statusFailed}} {
		prompt, request := e.submit(c[0]), e.permission()
		e.press(request, c[1])
		e.ends(prompt, stopEndTurn)
		id := request.Text("params.toolCall.toolCallId")
		equal(t, e.updated("tool_call_update", c[2]).Text("toolCallId"), id)
		ids[id] = true
	}
	equal(t, len(ids), 3)
	equal(t, strings.Count(strings.Join(e.transcript(e.id), "\n"), "tool_call "), 3)
}

func TestSafetyCancelWithdrawsARequest(t *testing.T) {
	e := newWorld(t).onPuppet(plain, runs)
	prompt, request := e.submit("make"), e.permission()
	e.cancel()
	equal(t, e.asked("$/cancel_request").Text("params.requestId"), request.Text("id"))
	e.press(request, "once") // too late
	if said := e.ends(prompt, stopCancelled); said == "true" {
		t.Error("the command was allowed")
	}

	// An editor may answer its requests before it sends session/cancel.
	prompt = e.submit("make")
	e.answer(e.permission(), `{"outcome":{"outcome":"cancelled"}}`)
	e.ends(prompt, stopCancelled)
}

func TestAnAnswerFromElsewhereSettlesARequest(t *testing.T) {
	e := newWorld(t).onPuppet(plain, runs)
	prompt, request := e.submit("make"), e.permission()
	answerAll(t, e.stored(e.id), event.AllowOnce)
	equal(t, e.asked("$/cancel_request").Text("params.requestId"), request.Text("id"))
	e.updated("tool_call_update", statusRunning) // which takes the buttons down in editors that ignore that
	e.answer(request, `{"outcome":{"outcome":"cancelled"}}`)
	equal(t, e.ends(prompt, stopEndTurn), "true")
}

func answerAll(t *testing.T, s *reins.Session, d event.Decision) {
	t.Helper()
	testbed.Await(t, "a request", func() bool {
		open, err := s.Requests(t.Context())
		must(t, err)
		for _, r := range open {
			must(t, s.Answer(t.Context(), r.ID, reins.Reply{Decision: d}))
		}
		return len(open) > 0
	})
}

func TestSafetyAnEditorDecidesOnlyItsOwnRuns(t *testing.T) {
	e := newWorld(t).onPuppet(rich, runs)
	elsewhere := e.stored(e.id)
	_, err := elsewhere.Submit(t.Context(), reins.Prompt{Text: "make", Wait: true})
	must(t, err)
	e.updated("notice", "reins answer "+e.id)
	answerAll(t, elsewhere, event.Deny)
	e.updated("agent_message_chunk", "false")
	equal(t, e.wasAsked(), false)
}

func TestSafetyRequestsCanBeKeptFromTheEditor(t *testing.T) {
	w := newWorld(t)
	denying, _ := w.start("--on-request", "deny")
	mentions(t, denying.initialize(plain).open().prompt("permit edit"), "permission: reject")
	waiting, _ := w.start("--on-request", "wait")
	prompt := waiting.initialize(plain).open().submit("permit edit")
	answerAll(t, w.stored(waiting.id), event.AllowOnce)
	mentions(t, waiting.ends(prompt, stopEndTurn), "permission: allow")
	equal(t, denying.wasAsked() || waiting.wasAsked(), false)
}

var (
	colour   = event.Field{Text: "Colour?", Options: []event.Option{{Label: "red", Description: "warm"}, {Label: "blue"}}}
	toppings = event.Field{Text: "Toppings?", Options: []event.Option{{Label: "ham"}, {Label: "egg"}}, Multiple: true, Closed: true}
	name     = event.Field{Text: "Name?"}
)

func TestAQuestionIsAForm(t *testing.T) {
	e := newWorld(t).onPuppet(rich, asks(event.RequestOpened{Fields: []event.Field{colour, toppings, name}}))
	prompt, form := e.submit("go"), e.asked("elicitation/create")
	equal(t, form.Text("params.requestedSchema.properties.q1.enum"), `["red","blue"]`)
	e.answer(form, `{"action":"accept","content":{"q1":"blue","q2_1":true,"q2_2":true,"q3_text":"Ada"}}`)
	equal(t, e.ends(prompt, stopEndTurn), `accept [["blue"] ["ham" "egg"] ["Ada"]] `)
	e.serve().initialize(rich).load(e.id).updated("tool_call_update", "Answer: ham, egg")

	for _, action := range []string{"decline", "cancel"} {
		prompt = e.submit("go")
		e.answer(e.asked("elicitation/create"), `{"action":"`+action+`"}`)
		mentions(t, e.ends(prompt, stopEndTurn), "deny")
	}
}

func TestWithoutFormsAChoiceIsButtons(t *testing.T) {
	e := newWorld(t).onPuppet(plain, asks(event.RequestOpened{Fields: []event.Field{colour, colour}}))
	prompt := e.submit("go")
	e.press(e.permission(), "answer-2")
	e.press(e.permission(), "answer-1")
	equal(t, e.ends(prompt, stopEndTurn), `accept [["blue"] ["red"]] `)

	prompt = e.submit("go")
	e.press(e.permission(), "chat")
	mentions(t, e.ends(prompt, stopEndTurn), inChat.Reason)
}

func TestWithoutFormsFreeTextIsAskedInTheChat(t *testing.T) {
	e := newWorld(t).onPuppet(plain, asks(event.RequestOpened{Fields: []event.Field{colour, name}}))
	mentions(t, e.prompt("go"), inChat.Reason)
	equal(t, e.wasAsked(), false)
}

func TestAPlanIsPutToThePerson(t *testing.T) {
	e := newWorld(t).onPuppet(plain, asks(event.RequestOpened{Kind: event.Plan, Plan: "# Do it"}))
	for _, button := range []string{"deny", "accept"} {
		prompt, request := e.submit("go"), e.permission()
		equal(t, request.Text("params.toolCall.content.0.content.text"), "# Do it")
		e.press(request, button)
		mentions(t, e.ends(prompt, stopEndTurn), button)
	}
}
