package claude

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/elicit"
	"github.com/reins/reins/internal/wire"
)

// The tools that wait for a person. Claude Code's permission prompt is their form.
const (
	askTool     = "AskUserQuestion"
	proposeTool = "ExitPlanMode"
)

func allow(input any) object     { return object{"behavior": "allow", "updatedInput": input} }
func deny(message string) object { return object{"behavior": "deny", "message": message} }

// putQuestions returns the person's answers as part of the tool's input.
func putQuestions(ctx context.Context, sink driver.Sink, input wire.Raw) (object, error) {
	var in struct {
		Questions []struct {
			Text     string         `json:"question"`
			Options  []event.Option `json:"options"`
			Multiple bool           `json:"multiSelect"`
		} `json:"questions"`
	}
	var whole object
	if err := cmp.Or(wire.Unmarshal(input, &in), wire.Unmarshal(input, &whole)); err != nil {
		return nil, err
	}
	request := event.RequestOpened{Kind: event.Question}
	for _, q := range in.Questions {
		request.Fields = append(request.Fields, event.Field{Text: q.Text, Options: q.Options, Multiple: q.Multiple})
	}
	resolved := sink.Ask(ctx, request)
	if resolved.Decision != event.Accept {
		return deny("There is no answer. " + resolved.Reason), nil
	}
	answers := map[string]string{}
	for i, chosen := range resolved.Answers {
		if len(chosen) > 0 {
			answers[request.Fields[i].Text] = strings.Join(chosen, ", ")
		}
	}
	return allow(merged(whole, object{"answers": answers})), nil
}

// putPlan proposes the plan file's text. A model that could not write that file
// is told to give the plan in words, so said stands in for it.
func putPlan(ctx context.Context, sink driver.Sink, input wire.Raw, said string) (object, error) {
	var in struct {
		Plan string `json:"plan"`
	}
	if err := wire.Unmarshal(input, &in); err != nil {
		return nil, err
	}
	plan := cmp.Or(in.Plan, said)
	if strings.TrimSpace(plan) == "" {
		return deny("There is no plan to show. Give it in your reply, then call this tool again."), nil
	}
	if resolved := sink.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: plan}); resolved.Decision != event.Accept {
		return deny("The plan is not accepted. " + resolved.Reason), nil
	}
	return allow(input), nil
}

// putElicitation puts an MCP server's own request for input to the person.
func putElicitation(ctx context.Context, sink driver.Sink, request wire.Raw) (elicit.Result, error) {
	var in struct {
		Server  string   `json:"mcp_server_name"`
		Message string   `json:"message"`
		URL     string   `json:"url"`
		Schema  wire.Raw `json:"requested_schema"`
	}
	if err := wire.Unmarshal(request, &in); err != nil {
		return elicit.Result{}, err
	}
	result, err := elicit.Ask(ctx, sink, strings.TrimSpace(fmt.Sprintf("The MCP server %s asks: %s\n%s", in.Server, in.Message, in.URL)), in.Schema)
	if err != nil {
		sink.Emit(event.Notice{Topic: "question", Text: fmt.Sprintf("The MCP server %s asked for input, and was declined: %v.", in.Server, err)})
	}
	return result, nil
}
