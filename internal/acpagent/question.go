package acpagent

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/elicit"
)

// inChat has the model ask in the one way that every editor has.
var inChat = reins.Reply{
	Decision: event.Deny,
	Reason:   "The user will answer in the chat, not in a form. Ask in your reply and end your turn; their next message is the answer.",
}

// putQuestion uses a form if the editor has those, and else buttons if they will do.
func (s *session) putQuestion(ctx context.Context, r *request) (reins.Reply, error) {
	if s.client.Elicitation.Form != nil {
		return s.putForm(ctx, r)
	}
	for _, field := range r.Fields {
		if field.Multiple || len(field.Options) == 0 {
			return inChat, nil
		}
	}
	all := reins.Reply{Decision: event.Accept}
	for _, field := range r.Fields {
		one := *r
		one.fields = object{
			"title": oneLine(field.Text), "kind": kindOther, "status": statusPending,
			"content": []object{content(text(questionText([]event.Field{field}, nil)))},
		}
		reply, err := s.offer(ctx, &one, answerButtons(field)...)
		if reply.Decision != event.Accept {
			return reply, err
		}
		all.Answers = append(all.Answers, reply.Answers...)
	}
	return all, nil
}

func answerButtons(field event.Field) (buttons []button) {
	for i, option := range field.Options {
		reply := reins.Reply{Decision: event.Accept, Answers: [][]string{{option.Label}}}
		buttons = append(buttons, button{fmt.Sprint("answer-", i+1), oneLine(option.Label), "allow_once", reply})
	}
	return append(buttons, button{"chat", "Answer in the chat", "reject_once", inChat})
}

func (s *session) putForm(ctx context.Context, r *request) (reins.Reply, error) {
	sheet := elicit.Sheet{Fields: r.Fields, Line: console.OneLine}
	var result elicit.Result
	err := s.agent.call(ctx, "elicitation/create", object{
		"mode": "form", "sessionId": r.to, "toolCallId": r.card, "message": questionTitle(r.Fields), "requestedSchema": sheet.Schema(),
	}, &result)
	if err != nil || result.Action != "accept" {
		return reins.Reply{Decision: event.Deny}, err
	}
	return reins.Reply{Decision: event.Accept, Answers: sheet.Answers(result.Content)}, nil
}

func questionTitle(fields []event.Field) string {
	if len(fields) == 1 {
		return fields[0].Text
	}
	return console.Count(len(fields), "question")
}

// questionText returns the fields in Markdown, each with its answer or else its options.
func questionText(fields []event.Field, answers [][]string) string {
	var blocks []string
	for i, field := range fields {
		var items []string
		for _, option := range field.Options {
			items = append(items, strings.TrimSuffix("- "+option.Label+": "+option.Description, ": "))
		}
		if i < len(answers) {
			items = []string{"(skipped)"}
			if len(answers[i]) > 0 {
				items[0] = "Answer: " + strings.Join(answers[i], ", ")
			}
		}
		blocks = append(blocks, strings.TrimSpace(field.Text+"\n\n"+strings.Join(items, "\n")))
	}
	return strings.Join(blocks, "\n\n")
}
