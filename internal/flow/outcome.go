package flow

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/phrase"
)

// shownBytes bounds the text of a step in the log. Later steps get all of it.
const shownBytes = 16 << 10

// An outcome is how a step or an attempt ended, as the journal keeps it.
type outcome struct {
	spec.Result
	Code event.Code `json:"code,omitzero"`
	// At is the path of the step whose failure this is, or comes from.
	At string `json:"at,omitzero"`
	// Final is set for a failure that no retry may follow.
	Final bool `json:"final,omitzero"`
	// Spent is set for one that a resume would only meet again, as its rounds or its budget are used up.
	Spent bool `json:"spent,omitzero"`
	// Epoch is that of the history when it was attempted.
	Epoch   int    `json:"epoch,omitzero"`
	Session string `json:"session,omitzero"`
	Exited  bool   `json:"exited,omitzero"`
	// run is that of a turn.
	run string
}

func succeeded() outcome { return outcome{Result: spec.Result{Status: spec.Completed}} }

// refused is a failure that would only be the same again.
func refused(err error) outcome {
	return outcome{Result: spec.Result{Status: spec.Failed, Error: err.Error()}, Final: true}
}

func (o *outcome) fail(code event.Code, message string) {
	o.Status, o.Code, o.Error = spec.Failed, code, message
}

// inherit makes the failure of an inner step o's, unless it has one.
func (o *outcome) inherit(inner outcome) {
	if inner.Status == spec.Failed && o.Status != spec.Failed {
		o.fail(inner.Code, inner.Error)
		o.At, o.Spent = inner.At, inner.Spent
	}
}

func (o outcome) explain() string {
	switch {
	case o.At == "":
		return "The flow failed: " + o.Error
	case o.Spent:
		return fmt.Sprintf("Step %s failed: %s. A resume would fail again, so start a new flow.", o.At, strings.TrimSuffix(o.Error, "."))
	}
	return fmt.Sprintf("Step %s failed: %s", o.At, o.Error)
}

// recall returns what an earlier run got for a key.
func (r *runner) recall(key string) (o outcome, ok bool, err error) {
	text, ok := r.journal.Result(key)
	if ok {
		err = json.Unmarshal([]byte(text), &o)
	}
	return o, ok, err
}

// durably does work, and returns its outcome just as a later run would recall it.
func (r *runner) durably(key string, work func() (outcome, error)) (o outcome, _ error) {
	text, err := r.journal.Do(key, func() (string, error) {
		o, err := work()
		if err != nil {
			return "", err
		}
		text, err := json.Marshal(o)
		return string(text), err
	})
	if err == nil {
		err = json.Unmarshal([]byte(text), &o)
	}
	return o, err
}

// report logs the end of an attempt, or of a step that has none.
func (r *runner) report(at event.StepPlace, attempt int, o outcome) error {
	return r.Record(finished(at, attempt, o))
}

// reportOnce is report for what an earlier run may have logged.
func (r *runner) reportOnce(at event.StepPlace, attempt int, o outcome) error {
	end := finished(at, attempt, o)
	if s := r.past.steps[at.Path]; s != nil && (s.Attempt > attempt || s.Attempt == attempt && s.Status == Status(end.Outcome)) {
		return nil
	}
	return r.Record(end)
}

func finished(at event.StepPlace, attempt int, o outcome) event.StepFinished {
	end := event.StepFinished{
		StepPlace: at, Attempt: attempt, Outcome: event.Outcome(o.Status), Error: o.Error, Text: o.Text, Output: o.Output, Session: o.Session,
	}
	if o.Status == spec.Completed {
		end.Outcome = event.OutcomeCompleted
	}
	if o.At != "" && o.At != at.Path {
		end.Error = fmt.Sprintf("step %s failed", o.At)
	}
	if o.Exited {
		end.ExitCode = &o.ExitCode
	}
	if over := len(o.Text) - shownBytes; over > 0 && o.Exited {
		end.Text = "…" + strings.ToValidUTF8(o.Text[over:], "")
	} else {
		end.Text = phrase.Clip(o.Text, shownBytes)
	}
	return end
}
