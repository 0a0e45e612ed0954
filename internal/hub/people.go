package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/tool"
)

type askArgs struct {
	Questions []struct {
		Question string   `json:"question"`
		Options  []string `json:"options,omitzero" jsonschema:"answers to choose from; leave out for free text"`
		Multiple bool     `json:"multiple,omitzero" jsonschema:"whether several may be chosen"`
	} `json:"questions"`
}

func askUser(ctx context.Context, c *call, in askArgs) (tool.Result, error) {
	request := event.RequestOpened{Kind: event.Question}
	for _, q := range in.Questions {
		field := event.Field{Text: strings.TrimSpace(q.Question), Multiple: q.Multiple}
		for _, label := range q.Options {
			field.Options = append(field.Options, event.Option{Label: label})
		}
		request.Fields = append(request.Fields, field)
	}
	if len(request.Fields) == 0 || slices.ContainsFunc(request.Fields, func(f event.Field) bool { return f.Text == "" }) {
		return tool.Result{}, errors.New("give at least one question, each with its text")
	}
	resolved := c.Host.Ask(ctx, request)
	if resolved.Decision != event.Accept {
		return say("There is no answer. " + resolved.Reason)
	}
	var lines []string
	for i, field := range request.Fields {
		lines = append(lines, "Question: "+field.Text)
		for _, answer := range resolved.Answers[i] {
			lines = append(lines, "Answer: "+answer)
		}
		if len(resolved.Answers[i]) == 0 {
			lines = append(lines, "The user skipped this one.")
		}
	}
	return say(strings.Join(lines, "\n"))
}

type stepsArgs struct {
	Steps []struct {
		Text   string `json:"text"`
		Status string `json:"status,omitzero" jsonschema:"pending, in_progress or completed"`
	} `json:"steps"`
}

func planUpdate(_ context.Context, c *call, in stepsArgs) (tool.Result, error) {
	plan := event.PlanUpdated{Steps: []event.PlanStep{}}
	for _, step := range in.Steps {
		status := cmp.Or(step.Status, "pending")
		if !slices.Contains([]string{"pending", "in_progress", "completed"}, status) {
			return tool.Result{}, fmt.Errorf("%q is no status; use pending, in_progress or completed", status)
		}
		plan.Steps = append(plan.Steps, event.PlanStep{Text: step.Text, Status: event.PlanStatus(status)})
	}
	c.Host.Record(plan)
	return say("The user sees the plan.")
}

type proposalArgs struct {
	Plan string `json:"plan" jsonschema:"the whole plan, in Markdown"`
}

func planPropose(ctx context.Context, c *call, in proposalArgs) (tool.Result, error) {
	if strings.TrimSpace(in.Plan) == "" {
		return tool.Result{}, errors.New("the plan is empty")
	}
	resolved := c.Host.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: in.Plan})
	switch {
	case resolved.Decision != event.Accept:
		return say("The plan is not accepted. " + resolved.Reason)
	case !c.Planning:
		return say("The plan is accepted.")
	}
	// A harness cannot be given back its tools in mid-turn.
	return say("The plan is accepted. End your turn now, without another call. The next message lets you carry it out.")
}
