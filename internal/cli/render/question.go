package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// Numbered reports whether a field's options go by number. They cannot if a
// label is a number itself.
func Numbered(field event.Field) bool {
	return len(field.Options) > 0 && !slices.ContainsFunc(field.Options, func(o event.Option) bool {
		_, err := strconv.Atoi(strings.TrimSpace(o.Label))
		return err == nil
	})
}

// announce begins a request's block with who asks.
func (t *Transcript) announce(r event.RequestOpened) {
	t.enter(block{kind: asking, id: r.ID})
	title := "Plan"
	if r.Kind == event.Question {
		if title = "Question"; len(r.Fields) > 1 {
			title = console.Count(len(r.Fields), "question")
		}
	}
	if t.Flow {
		title = t.stepRequest(r, title)
	} else if r.Agent != "" {
		title += " from subagent " + console.OneLine(r.Agent)
	}
	t.Activity.Line(console.Yellow("? "), console.Bold(title))
}

// quoted sets each line of a model's text behind a bar, so that none can pass for ours.
func (t *Transcript) quoted(text string) {
	for line := range strings.SplitSeq(console.Clean(strings.TrimRight(text, " \r\n")), "\n") {
		t.Activity.Line(console.Yellow("  │ "), console.Bold(line))
	}
}

func (t *Transcript) question(r event.RequestOpened) {
	t.announce(r)
	for i, field := range r.Fields {
		text := field.Text
		if len(r.Fields) > 1 {
			text = fmt.Sprintf("Q%d. %s", i+1, text)
		}
		if field.Multiple && len(field.Options) > 0 {
			text += " (one or more)"
		}
		t.quoted(text)
		for n, option := range field.Options {
			mark, about := "-", ""
			if Numbered(field) {
				mark = fmt.Sprint(n+1, ".")
			}
			if option.Description != "" {
				about = " · " + console.OneLine(option.Description)
			}
			t.Activity.Line(console.Yellow("  │ "), console.Plain("  "+mark+" "+console.OneLine(option.Label)), console.Dim(about))
		}
	}
}

func (t *Transcript) proposal(r event.RequestOpened) {
	t.announce(r)
	for _, line := range t.lines(strings.TrimRight(r.Plan, " \r\n"), true, 4) {
		t.Activity.Line(append([]console.Span{console.Yellow("  │ ")}, line...)...)
	}
}

// reply shows the outcome of a question or a plan, after the request if that is yet to be seen.
func (t *Transcript) reply(r *request, d event.RequestResolved) {
	if !r.shown {
		t.Request(r.RequestOpened)
	} else if t.block != (block{kind: asking, id: r.ID}) {
		t.announce(r.RequestOpened)
	}
	switch outcome, reason := settled(d); {
	case d.Decision == event.Accept && d.Kind == event.Question:
		for _, answers := range d.Answers {
			t.Activity.Line(console.Green("  ✓ " + cmp.Or(console.OneLine(strings.Join(answers, ", ")), "(skipped)")))
		}
	case d.Decision == event.Accept:
		t.Activity.Line(console.Green("  ✓ " + outcome))
	case reason != "":
		t.Activity.Line(console.Red("  ✗ " + outcome + ": " + console.OneLine(reason)))
	default:
		t.Activity.Line(console.Red("  ✗ " + outcome))
	}
}

// settled words the outcome of a question or a plan.
func settled(d event.RequestResolved) (outcome, reason string) {
	switch {
	case d.Unattended:
		return "nobody to ask", ""
	case d.Decision == event.Accept:
		return "accepted", ""
	case d.Decision != event.Deny:
		return "not answered", ""
	case d.Kind == event.Plan:
		return "rejected", d.Reason
	}
	return "declined", d.Reason
}
