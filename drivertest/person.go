package drivertest

import (
	"reflect"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// checkQuestions has a form of each kind of field answered.
func checkQuestions(t *trial) {
	t.needHub()
	form := `{"questions": [{"question": "Colour?", "options": ["red", "blue"]},
		{"question": "Sizes?", "options": ["S", "M"], "multiple": true}, {"question": "Notes?"}]}`
	fields := []event.Field{
		{Text: "Colour?", Options: []event.Option{{Label: "red"}, {Label: "blue"}}},
		{Text: "Sizes?", Options: []event.Option{{Label: "S"}, {Label: "M"}}, Multiple: true},
		{Text: "Notes?"},
	}
	note := t.word()
	x := t.complete(t.attend(t.mainChat(), func(request event.RequestOpened) reins.Reply {
		t.require(request.Kind == event.Question && reflect.DeepEqual(request.Fields, fields), "the person was asked %+v", request)
		return reins.Reply{Decision: event.Accept, Answers: [][]string{{"blue"}, {"S", "M"}, {note}}}
	}, reinstest.Call("ask_user", form)))
	t.requireCalls(x, "ask_user")
	t.requireTold(t.lastRequest(x), note)
}

// checkPlans makes an edit before its plan is accepted, and one after.
func checkPlans(t *trial) {
	t.needHub()
	early, late, step, plan := t.edit(), t.edit(), t.word(), t.word()
	c := t.newChat(reins.Settings{Mode: reins.ModePlan, Permission: reins.Auto})
	x := t.attend(c, func(request event.RequestOpened) reins.Reply {
		t.require(request.Kind == event.Plan && request.Plan == plan, "the person was asked %+v", request)
		return reins.Reply{Decision: event.Accept}
	},
		early.step,
		reinstest.Call("plan_update", map[string]any{"steps": []map[string]string{{"text": step}}}),
		reinstest.Call("plan_propose", map[string]string{"plan": plan}),
		reinstest.Say("proposed"),
		late.step,
	)
	if t.finish(x).code() == event.CodeUnsupported && !t.unlimited() {
		t.inconclusive()
	}
	t.requireHistory(t.complete(x), "after the plan was accepted")
	t.require(!early.happened(), "an edit had its effect in plan mode")
	t.require(late.happened(), "the run did not carry out its accepted plan")
	shown := count(all[event.PlanUpdated](x), func(p event.PlanUpdated) bool { return len(p.Steps) == 1 && p.Steps[0].Text == step })
	t.require(shown == 1, "the model's steps are shown %d times, want once", shown)
}
