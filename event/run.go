package event

import (
	"encoding/json"
	"time"
)

// RunStarted is the first event of every run.
type RunStarted struct {
	Permission string `json:"permission"`
	Mode       string `json:"mode"`
	// Call, in a subagent, is the id of the parent's tool call that started it.
	Call string `json:"call,omitzero"`
}

// RunCompleted ends a run that did its work.
type RunCompleted struct {
	// Text is the answer: the run's last message.
	Text string `json:"text"`
	// Output is the answer as JSON, checked against the schema asked for.
	Output json.RawMessage `json:"output,omitzero"`
	// Usage includes that of subagents.
	Usage Usage `json:"usage,omitzero"`
	// Denied counts the requests refused because there was nobody to ask.
	Denied int `json:"denied,omitzero"`
}

// RunFailed ends a run that could not do its work.
type RunFailed struct {
	Code Code `json:"code"`
	// Message names the cause and the next step.
	Message string `json:"message"`
	// Resets is when a rate limit or an overload ends, if the harness told.
	Resets time.Time `json:"resets,omitzero"`
	Usage  Usage     `json:"usage,omitzero"`
	// Unsent is set when the prompt never reached a harness.
	Unsent bool `json:"unsent,omitzero"`
	// Final is set when a resume of its flow would only fail again.
	Final bool `json:"final,omitzero"`
}

// RunCancelled ends a run that was stopped.
type RunCancelled struct {
	Reason string `json:"reason,omitzero"`
	Usage  Usage  `json:"usage,omitzero"`
	// Unsent is set when the prompt never reached a harness.
	Unsent bool `json:"unsent,omitzero"`
}

// A Code says why a run failed, in the same words for every harness.
type Code string

// The reasons for failure.
const (
	CodeNotInstalled Code = "not_installed"
	CodeNeedsLogin   Code = "needs_login"
	CodeRateLimited  Code = "rate_limited"
	CodeOverloaded   Code = "overloaded"
	CodeContextFull  Code = "context_full"
	CodeUnsupported  Code = "unsupported"
	CodeCrashed      Code = "crashed"
	CodeTimeout      Code = "timeout"
	CodeInterrupted  Code = "interrupted" // the process that ran it died
	CodeTooLarge     Code = "too_large"
	CodeOverBudget   Code = "over_budget" // it reached its limit on cost or tokens
	CodeError        Code = "error"
)

// HarnessSwitched says that the conversation moved, and what went with it.
type HarnessSwitched struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Cause is set for a failover: it is why From could not go on.
	Cause Code `json:"cause,omitzero"`
	// Resumed is set when To carried on a native session of its own.
	Resumed bool `json:"resumed"`
	// Turns counts the turns that To had not seen. Omitted of them did not fit
	// whole in its share of the context window.
	Turns   int `json:"turns"`
	Omitted int `json:"omitted,omitzero"`
}

// Progress says what a run is waiting for.
type Progress struct {
	Text string `json:"text"`
}

// A Notice tells the person something that is not part of the conversation.
type Notice struct {
	// Topic is a short word for programs, such as "leak" or "late_output".
	Topic string `json:"topic,omitzero"`
	Text  string `json:"text"`
	// Run names the ended run that late output came from.
	Run string `json:"run,omitzero"`
}

// Native is a message as the harness sent it, logged only on request.
type Native struct {
	Message json.RawMessage `json:"message"`
}

func (RunStarted) Type() string      { return "run.started" }
func (RunCompleted) Type() string    { return "run.completed" }
func (RunFailed) Type() string       { return "run.failed" }
func (RunCancelled) Type() string    { return "run.cancelled" }
func (HarnessSwitched) Type() string { return "harness.switched" }
func (Progress) Type() string        { return "progress" }
func (Notice) Type() string          { return "notice" }
func (Native) Type() string          { return "native" }
