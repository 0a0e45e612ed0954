// Package event is the vocabulary of a session's log.
//
// An [Event] is an envelope around one [Data] value. Switch on the type of the
// value to read it, and ignore the types you don't know: more will be added.
package event

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Event is one entry in a session's log.
type Event struct {
	ID string
	// Seq counts from 1 in a session, without gaps.
	Seq     int64
	Time    time.Time
	Session string
	// Run is empty for an event that belongs to no run.
	Run    string
	Source Source
	// Parent is set in the runs of a subagent.
	Parent Parent
	Data   Data
	// Blob is set when the payload was too large for the log. Data is then a
	// preview, and Session.Expand in package reins restores it.
	Blob string
}

// Source says which harness and model an event came from.
type Source struct {
	Harness string `json:"harness,omitzero"`
	Model   string `json:"model,omitzero"`
}

// Data is the payload of an event.
type Data interface {
	// Type returns the event's name in JSON, such as "run.started".
	Type() string
}

// Type returns the name of the event's payload.
func (e Event) Type() string { return e.Data.Type() }

// Ends reports whether e is the last event of its run.
func (e Event) Ends() bool {
	switch e.Data.(type) {
	case RunCompleted, RunFailed, RunCancelled:
		return true
	}
	return false
}

type envelope[D any] struct {
	ID      string    `json:"id"`
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Session string    `json:"session"`
	Run     string    `json:"run"`
	Source  Source    `json:"source"`
	Parent
	Data D `json:"data"`
}

// spooled is a payload with the name of its blob among its fields.
type spooled struct {
	Fields jsontext.Value `json:",embed"`
	Blob   string         `json:"blob"`
}

// Payloads hold whatever harnesses and tools produced, valid UTF-8 or not.
var lenient = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.EscapeForJS(true),
	json.Deterministic(true),
)

// MarshalJSON writes e in the form that the reins command prints.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Data == nil {
		return nil, errors.New("event: no Data")
	}
	env := envelope[any]{e.ID, e.Seq, e.Time, e.Type(), e.Session, e.Run, e.Source, e.Parent, e.Data}
	if e.Blob != "" {
		fields, err := json.Marshal(e.Data, lenient)
		if err != nil {
			return nil, err
		}
		env.Data = spooled{fields, e.Blob}
	}
	return json.Marshal(&env, lenient)
}

// UnmarshalJSON reads what [Event.MarshalJSON] wrote.
func (e *Event) UnmarshalJSON(b []byte) error {
	var env envelope[spooled]
	if err := json.Unmarshal(b, &env, lenient); err != nil {
		return err
	}
	data, err := Decode(env.Type, env.Data.Fields)
	if err != nil {
		return err
	}
	*e = Event{env.ID, env.Seq, env.Time, env.Session, env.Run, env.Source, env.Parent, data, env.Data.Blob}
	return nil
}

// Decode returns the payload of the named type that the JSON objects describe,
// each laid over the one before. A type it does not know yields [Unknown].
func Decode(typ string, objects ...[]byte) (Data, error) {
	decode, ok := decoders[typ]
	if !ok {
		u, err := decodeAs[Unknown](objects)
		u.Name = typ
		return u, err
	}
	return decode(objects)
}

func decodeAs[T Data](objects [][]byte) (T, error) {
	var data T
	for _, object := range objects {
		if len(object) == 0 {
			continue
		}
		if err := json.Unmarshal(object, &data, lenient); err != nil {
			return data, fmt.Errorf("event: %s: %w", data.Type(), err)
		}
	}
	return data, nil
}

var decoders = map[string]func([][]byte) (Data, error){}

func register[T Data]() {
	var zero T
	decoders[zero.Type()] = func(objects [][]byte) (Data, error) { return decodeAs[T](objects) }
}

func init() {
	register[RunStarted]()
	register[RunCompleted]()
	register[RunFailed]()
	register[RunCancelled]()
	register[MessageUser]()
	register[MessageDelta]()
	register[MessageCompleted]()
	register[ThoughtDelta]()
	register[ToolStarted]()
	register[ToolDelta]()
	register[ToolCompleted]()
	register[ToolFailed]()
	register[RequestOpened]()
	register[RequestResolved]()
	register[PlanUpdated]()
	register[UsageUpdated]()
	register[ContextUpdated]()
	register[ContextCompacted]()
	register[HarnessSwitched]()
	register[AgentStarted]()
	register[AgentFinished]()
	register[ArtifactCreated]()
	register[FilesChanged]()
	register[FilesRestored]()
	register[QuotaUpdated]()
	register[FlowStarted]()
	register[StepStarted]()
	register[StepFinished]()
	register[Progress]()
	register[Notice]()
	register[Native]()
}

// Unknown is a payload of a type that this version does not know.
type Unknown struct {
	Name   string         `json:"-"`
	Fields map[string]any `json:",embed"`
}

// Type implements [Data].
func (u Unknown) Type() string { return u.Name }
