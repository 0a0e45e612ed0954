package reins_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestAFormIsAnsweredFromAnotherProcess(t *testing.T) {
	m := newModel("a", map[string]func(*turn){"ask": saying("ask_user", `{"questions":[
		{"question":"Colour?","options":["red","blue"]},
		{"question":"Sizes?","options":["S","M"],"multiple":true},
		{"question":"Notes?"}]}`)})
	r, s := stageHub(t, reins.Options{}, nil, m)

	unattended := r.Do(s, reins.Prompt{Text: "ask", Settings: reins.Settings{Permission: reins.Auto}})
	holds(t, unattended.Text, "Nobody is there to answer")
	equal(t, "denied", unattended.Denied, 1)

	run := r.Submit(s, reins.Prompt{Text: "ask", Wait: true, Settings: reins.Settings{Permission: reins.Auto}})
	request := rig.Await[event.RequestOpened](r, run)
	equal(t, "fields", request.Fields[1], event.Field{Text: "Sizes?", Options: []event.Option{{Label: "S"}, {Label: "M"}}, Multiple: true})
	elsewhere := r.Another().Find(s.ID())
	for want, reply := range map[string]reins.Reply{
		"use accept or deny":              {Decision: event.AllowOnce},
		"asks 3 questions":                {Decision: event.Accept},
		"question 1: it takes one answer": {Decision: event.Accept, Answers: [][]string{{"red", "blue"}, {}, {}}},
	} {
		err := elsewhere.Answer(r.Ctx, request.ID, reply)
		is(t, err, reins.ErrInvalid)
		holds(t, fmt.Sprint(err), want)
	}
	must(0, elsewhere.Answer(r.Ctx, request.ID, reins.Reply{Decision: event.Accept, Answers: [][]string{{"green"}, {"S", "M"}, {}}}))
	equal(t, "answer", r.Finish(run).Text,
		"Question: Colour?\nAnswer: green\nQuestion: Sizes?\nAnswer: S\nAnswer: M\nQuestion: Notes?\nThe user skipped this one.")
}

func TestAHarnessesOwnQuestionIsTheSameRequest(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
		field := event.Field{Text: "Sure?", Options: []event.Option{{Label: "yes"}}, Closed: true}
		outcome := t.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: []event.Field{field}})
		say(t, fmt.Sprint(outcome.Decision, outcome.Answers))
		return nil
	}}
	answer := "yes"
	r, s := stage(t, reins.Options{Ask: func(context.Context, event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: event.Accept, Answers: [][]string{{answer}}}
	}}, p)
	equal(t, "answer", r.Ask(s, "go").Text, "accept[[yes]]")
	answer = "not on offer"
	equal(t, "answer", r.Ask(s, "go").Text, "deny[]")

	compaction := must(s.Compact(r.Ctx, reins.Settings{}))
	r.Finish(compaction)
	r.Ask(s, "go")
	holds(t, p.lastTurn().Context, `Asked "Sure?", the user answered ["yes"].`)
}

func TestSafetyOnlyAnAcceptedPlanLeavesPlanMode(t *testing.T) {
	edit := func(t *turn) bool {
		return t.Authorize(t.ctx, driver.Action{Tool: event.Tool{Kind: event.Edit, Paths: []string{"x"}}}).Allow
	}
	m := newModel("a", map[string]func(*turn){
		"plan": func(t *turn) {
			t.use("plan_update", `{"steps":[{"text":"look","status":"completed"},{"text":"edit"}]}`)
			t.say(fmt.Sprint(t.use("plan_propose", `{"plan":"1. Edit x"}`), " ", edit(t)))
		},
		"I accept this plan, and you can now make changes. Carry it out.": func(t *turn) {
			t.say(fmt.Sprint(t.conn.Policy.Permission, " ", edit(t)))
		},
	})
	reply := reins.Reply{Decision: event.Deny, Reason: "Too vague."}
	r, _ := stageHub(t, reins.Options{Ask: func(context.Context, event.RequestOpened) reins.Reply { return reply }}, nil, m)
	s := r.Begin(reins.Settings{Mode: reins.ModePlan, Permission: reins.Auto})

	rejected := r.Ask(s, "plan")
	holds(t, m.lastTurn().Context, "plan_propose")
	equal(t, "answer", rejected.Text, "The plan is not accepted. Too vague. false")
	equal(t, "steps", rig.All[event.PlanUpdated](rejected)[0].Steps, []event.PlanStep{{Text: "look", Status: "completed"}, {Text: "edit", Status: "pending"}})
	equal(t, "mode", must(s.Info(r.Ctx)).Settings.Mode, reins.ModePlan)

	reply = reins.Reply{Decision: event.Accept}
	holds(t, r.Do(s, reins.Prompt{Text: "plan", Settings: reins.Settings{Mode: reins.ModeAnswer}}).Text, "accepted. false")

	accepted := r.Ask(s, "plan")
	holds(t, rig.All[event.MessageCompleted](accepted)[0].Text, "End your turn now", "false")
	equal(t, "answer", accepted.Text, "auto true")
	equal(t, "context", m.lastTurn().Context, "")
	equal(t, "mode", must(s.Info(r.Ctx)).Settings.Mode, reins.ModeAgent)
	equal(t, "harness", m.history(), []string{"open new", "release", "open a1"})
}

func TestSafetyTheLastWordOnAHarnessesOwnPlanCounts(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if c.Policy.Permission == driver.ReadOnly {
			for plan := range strings.FieldsSeq(t.Text) {
				t.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: plan})
			}
		}
		return obey(ctx, c, t)
	}}
	r, _ := stage(t, reins.Options{Ask: func(_ context.Context, request event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: event.Decision(request.Plan)}
	}}, p)
	s := r.Begin(reins.Settings{Mode: reins.ModePlan})

	lacks(t, r.Ask(s, "accept deny").Text, "Carry it out")
	equal(t, "mode", must(s.Info(r.Ctx)).Settings.Mode, reins.ModePlan)
	holds(t, r.Ask(s, "deny accept").Text, "Carry it out")
	equal(t, "mode", must(s.Info(r.Ctx)).Settings.Mode, reins.ModeAgent)
}
