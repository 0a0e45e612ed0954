package acp

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// cursorOutcome is a reply that says no more. A flat one reads as cancelled.
func cursorOutcome(outcome string) object { return object{"outcome": object{"outcome": outcome}} }

type cursorForm struct {
	Questions []struct {
		ID       string `json:"id"`
		Text     string `json:"prompt"`
		Multiple bool   `json:"allowMultiple"`
		Options  []struct {
			ID    string `json:"id"`
			Label string `json:"label"`
		} `json:"options"`
	} `json:"questions"`
}

func cursorQuestion(ctx context.Context, sink driver.Sink, form cursorForm) object {
	request := event.RequestOpened{Kind: event.Question}
	for _, q := range form.Questions {
		field := event.Field{Text: q.Text, Multiple: q.Multiple, Closed: true}
		for _, option := range q.Options {
			field.Options = append(field.Options, event.Option{Label: option.Label})
		}
		request.Fields = append(request.Fields, field)
	}
	resolved := sink.Ask(ctx, request)
	if resolved.Decision != event.Accept {
		return cursorRefusal(ctx, "skipped", resolved.Reason)
	}
	var answers []object
	for i, labels := range resolved.Answers {
		var ids []string
		for _, option := range form.Questions[i].Options {
			if slices.Contains(labels, option.Label) {
				ids = append(ids, option.ID)
			}
		}
		answers = append(answers, object{"questionId": form.Questions[i].ID, "selectedOptionIds": ids})
	}
	return object{"outcome": object{"outcome": "answered", "answers": answers}}
}

type cursorProposal struct {
	Plan string `json:"plan"`
}

func cursorPlan(ctx context.Context, sink driver.Sink, p cursorProposal) object {
	resolved := sink.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: p.Plan})
	if resolved.Decision != event.Accept {
		return cursorRefusal(ctx, "rejected", resolved.Reason)
	}
	return cursorOutcome("accepted")
}

func cursorRefusal(ctx context.Context, outcome, reason string) object {
	if ctx.Err() != nil {
		return cursorOutcome("cancelled")
	}
	return object{"outcome": object{"outcome": outcome, "reason": reason}}
}

// cursorTodos is the list so far, of which an update may give only a part.
type cursorTodos []cursorTodo

type cursorTodo struct {
	ID     string `json:"id"`
	Text   string `json:"content"`
	Status string `json:"status"`
}

// update takes what is documented as a notification, and comes as a request.
func (all *cursorTodos) update(c *conn, m wire.Message) {
	if rpc := c.rpc; m.ID != nil {
		go func() { _ = rpc.Reply(m.ID, object{}) }() // it does not wait for it
	}
	var news struct {
		Todos []cursorTodo `json:"todos"`
		Merge bool         `json:"merge"`
	}
	t := c.turn.Load()
	if wire.Unmarshal(m.Params, &news) != nil || t == nil {
		return
	}
	if !news.Merge {
		*all = nil
	}
	for _, todo := range news.Todos {
		if i := slices.IndexFunc(*all, func(known cursorTodo) bool { return known.ID == todo.ID }); i >= 0 {
			todo.Text = cmp.Or(todo.Text, (*all)[i].Text)
			(*all)[i] = todo
		} else {
			*all = append(*all, todo)
		}
	}
	var plan event.PlanUpdated
	for _, todo := range *all {
		if todo.Status != "cancelled" {
			plan.Steps = append(plan.Steps, event.PlanStep{Text: todo.Text, Status: event.PlanStatus(todo.Status)})
		}
	}
	t.events.sink.Emit(plan)
}
