package reins

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/event"
)

// A Reply answers a request.
type Reply struct {
	Decision event.Decision
	// Reason, for a denial, is passed on to the model.
	Reason string
	// Answers, for a question that is accepted, has a list for each field. An
	// empty list skips its field.
	Answers [][]string
}

// check returns why r does not answer that request.
func (r Reply) check(request event.RequestOpened) error {
	switch {
	case request.Kind == event.Approval && !r.Decision.Allows() && r.Decision != event.Deny:
		return invalid("%q does not answer an approval; use %s, %s, %s or %s",
			r.Decision, event.AllowOnce, event.AllowSession, event.AllowAlways, event.Deny)
	case request.Kind != event.Approval && r.Decision != event.Accept && r.Decision != event.Deny:
		return invalid("%q does not answer a %s; use %s or %s", r.Decision, request.Kind, event.Accept, event.Deny)
	case r.Decision == event.Deny:
		return nil
	case len(r.Answers) != len(request.Fields):
		return invalid("the request asks %d questions, and the reply answers %d", len(request.Fields), len(r.Answers))
	}
	for i, field := range request.Fields {
		if err := checkAnswers(field, r.Answers[i]); err != nil {
			return invalid("question %d: %w", i+1, err)
		}
	}
	return nil
}

func checkAnswers(field event.Field, answers []string) error {
	if len(answers) > 1 && !field.Multiple {
		return fmt.Errorf("it takes one answer, not %d", len(answers))
	}
	labels := make([]string, len(field.Options))
	for i, option := range field.Options {
		labels[i] = option.Label
	}
	for _, answer := range answers {
		if field.Closed && !slices.Contains(labels, answer) {
			return fmt.Errorf("%q is not on offer; choose from %s", answer, strings.Join(labels, ", "))
		}
	}
	return nil
}
