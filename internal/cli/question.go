package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/cli/render"
)

// declineWord has a slash, since "no" is an answer.
const declineWord = "/decline"

// fillIn asks for an answer to each field in turn.
func (p person) fillIn(ctx context.Context, fields []event.Field) (reins.Reply, error) {
	reply := reins.Reply{Decision: event.Accept}
	for i, field := range fields {
		title := "  Answer? "
		if len(fields) > 1 {
			title = fmt.Sprintf("  Q%d? ", i+1)
		}
		prompt := []console.Span{
			console.Yellow(title), console.Dim(takes(field) + " · Enter skips · "), console.Bold(declineWord + " REASON"), console.Plain(" › "),
		}
		err := p.ask(ctx, prompt, func(line string) bool {
			if word, reason, _ := strings.Cut(line, " "); strings.EqualFold(word, declineWord) {
				reply = reins.Reply{Decision: event.Deny, Reason: strings.TrimSpace(reason)}
				return true
			}
			answers, err := parse.Answer(field, line)
			if err != nil {
				p.screen.Line(console.Red("  " + err.Error()))
				return false
			}
			reply.Answers = append(reply.Answers, answers)
			return true
		})
		if err != nil || reply.Decision == event.Deny {
			return reply, err
		}
	}
	return reply, nil
}

// takes says what may be typed for a field.
func takes(field event.Field) string {
	if len(field.Options) == 0 {
		return "text"
	}
	choice := "option"
	if render.Numbered(field) {
		choice = "number"
	}
	if field.Multiple {
		choice += "s with commas"
	}
	if !field.Closed {
		choice += " or text"
	}
	return choice
}

// parseAnswers reads one answer for each field.
func parseAnswers(fields []event.Field, typed []string) (answers [][]string, err error) {
	switch {
	case len(typed) == len(fields):
	case len(fields) == 0:
		return nil, errors.New("the request is not a question, and takes no answers")
	default:
		return nil, fmt.Errorf(`the request has %s, and you gave %s; give one for each, in quotes if it has spaces, or "" to skip`,
			console.Count(len(fields), "question"), console.Count(len(typed), "answer"))
	}
	answers = make([][]string, len(fields))
	for i, field := range fields {
		if answers[i], err = parse.Answer(field, typed[i]); err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return answers, nil
}
