// Package elicit puts an elicitation, the form of MCP and of ACP, to a person.
package elicit

import (
	"context"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A Result is the response to an elicitation, as both protocols encode it.
type Result struct {
	// Action is "accept", "decline" or "cancel".
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

// attempts bounds the asking, as the answers may come from a program.
const attempts = 3

// Ask shows message and a field for each property of schema, and asks again if
// an answer does not fit. Without properties, as for a link to visit, it asks
// only for consent. It fails if no form can stand for schema, or no answer fits.
func Ask(ctx context.Context, sink driver.Sink, message string, schema []byte) (Result, error) {
	form, err := parse(schema)
	if err != nil {
		return Result{Action: "decline"}, err
	}
	preface := message
	for range attempts {
		outcome := sink.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: form.fields(preface)})
		switch {
		case outcome.Decision == event.Expired:
			return Result{Action: "cancel"}, nil
		case outcome.Decision != event.Accept, len(form) == 0 && !slices.Contains(slices.Concat(outcome.Answers...), yes):
			return Result{Action: "decline"}, nil
		}
		var content map[string]any
		if content, err = form.content(outcome.Answers); err == nil {
			return Result{"accept", content}, nil
		}
		preface = message + "\n\nPlease try again. " + err.Error()
	}
	return Result{Action: "decline"}, err
}
