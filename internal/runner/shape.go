package runner

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/shape"
)

const shapeAttempts = 3

func (j *Job) askForShape() string {
	return handover.Fence("note", "Give your final answer as JSON alone, fitting this JSON Schema:\n"+string(j.order.Schema))
}

// shape returns the answer as a value that fits the schema, asking again if
// need be. A harness that was given the schema is checked like any other.
func (j *Job) shape(ctx context.Context, l *link, structured json.RawMessage) (json.RawMessage, error) {
	schema, err := shape.Compile(j.order.Schema)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		answer, err := j.answer(ctx, structured)
		if err != nil {
			return nil, err
		}
		value, problem := schema.Extract(answer)
		if problem == nil {
			return value, nil
		}
		if attempt == shapeAttempts {
			return nil, &driver.Error{
				Err: fmt.Errorf("gave no answer that fits the schema in %d tries: %w", attempt, problem),
				Fix: "Loosen the schema, or choose another model.",
			}
		}
		j.notice("schema", "The answer does not fit the schema: %v. Asking again.", problem)
		again := driver.Turn{
			Context: j.askForShape() + "\n" + handover.Fence("note", "What is wrong with your last answer: "+problem.Error()),
			Text:    reshape,
		}
		if structured, err = j.prompt(ctx, l, aside(again)); err != nil {
			return nil, err
		}
	}
}

// answer ends the turn, and returns its structured value or else its last message.
func (j *Job) answer(ctx context.Context, structured json.RawMessage) (string, error) {
	last := j.out.EndTurn()
	if structured != nil {
		return string(structured), nil
	}
	if err := j.Log.Flush(); err != nil {
		return "", err
	}
	last.Session = j.Session
	last, err := j.Store.Expand(ctx, last)
	message, _ := last.Data.(event.MessageCompleted)
	return message.Text, err
}
