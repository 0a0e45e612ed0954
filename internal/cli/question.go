package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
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
			answers, err := parseAnswer(field, line)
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
		if answers[i], err = parseAnswer(field, typed[i]); err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return answers, nil
}

// parseAnswer reads options by number or label, or else the person's own words.
func parseAnswer(field event.Field, line string) ([]string, error) {
	answers := []string{}
	for _, piece := range split(field, strings.TrimSpace(line)) {
		label, chosen := choose(field, piece)
		switch {
		case chosen:
			piece = label
		case isNumber(piece) && render.Numbered(field):
			return nil, fmt.Errorf("there is no option %s; choose from 1 to %d", piece, len(field.Options))
		case !field.Multiple && render.Numbered(field) && len(numbers(piece)) > 1:
			return nil, errors.New("this takes one option; give one number")
		case field.Closed:
			return nil, fmt.Errorf("%q is not on offer; choose one of the options", piece)
		}
		if !slices.Contains(answers, piece) {
			answers = append(answers, piece)
		}
	}
	return answers, nil
}

// split cuts a line into its answers. Prose that names no option keeps its commas.
func split(field event.Field, line string) []string {
	offered := func(piece string) bool {
		_, ok := choose(field, piece)
		return ok
	}
	switch {
	case line == "":
		return nil
	case !field.Multiple || offered(line):
		return []string{line}
	case len(field.Options) > 0 && numbers(line) != nil:
		return numbers(line)
	}
	var pieces []string
	for piece := range strings.SplitSeq(line, ",") {
		if piece = strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	if !slices.ContainsFunc(pieces, offered) {
		return []string{line}
	}
	return pieces
}

// choose returns the label of the option that text names.
func choose(field event.Field, text string) (label string, ok bool) {
	if n, _ := strconv.Atoi(text); render.Numbered(field) && 1 <= n && n <= len(field.Options) {
		return field.Options[n-1].Label, true
	}
	for _, option := range field.Options {
		if option.Label == text {
			return text, true
		} else if !ok && strings.EqualFold(console.OneLine(option.Label), text) {
			label, ok = option.Label, true
		}
	}
	return label, ok
}

// numbers returns those of a line that holds nothing else.
func numbers(line string) []string {
	words := strings.Fields(strings.ReplaceAll(line, ",", " "))
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !isNumber(word) }) {
		return nil
	}
	return words
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}
