package rest

import (
	"encoding/json"

	"github.com/reins/reins/event"
)

// A NewRun submits a prompt. Its settings are laid over the session's for this
// run, but the harness, the model and the effort stay chosen.
type NewRun struct {
	Prompt string `json:"prompt"`
	Node   string `json:"node,omitzero" doc:"In a cluster, the node that the session moves to, by handover. By default it stays on its own while that is up."`
	Settings
	Attachments []Upload        `json:"attachments,omitzero"`
	Schema      json.RawMessage `json:"schema,omitzero" doc:"A JSON Schema for the result's output to fit."`
	Timeout     float64         `json:"timeout,omitzero" minimum:"0" maximum:"31536000" doc:"Seconds from its start after which the run fails."`
	Tether      float64         `json:"tether,omitzero" minimum:"0" maximum:"86400" doc:"Cancel the run once its tether has not been renewed for so many seconds, or the session gets another. It needs an Idempotency-Key."`
	OnRequest   string          `json:"on_request,omitzero" enum:"wait,deny" doc:"Whether approvals, questions and plans wait for an answer, which is the default."`
}

// An Upload is an image or a file that goes with a prompt.
type Upload struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type,omitzero" doc:"Worked out from the data if it is left out."`
	Data      []byte `json:"data" doc:"In base64."`
}

// A RunState says how far a run has come.
type RunState string

// The states of a run. The last three are final.
const (
	Queued    RunState = "queued"
	Running   RunState = "running"
	Waiting   RunState = "waiting" // for an answer to a request
	Completed RunState = "completed"
	Failed    RunState = "failed"
	Cancelled RunState = "cancelled"
)

// A Run describes a submitted prompt at one moment.
type Run struct {
	ID      string              `json:"id"`
	Session string              `json:"session"`
	State   RunState            `json:"state"`
	Result  *event.RunCompleted `json:"result,omitzero" doc:"Set once it has completed."`
	Error   *RunError           `json:"error,omitzero" doc:"Set once it has failed."`
	Usage   event.Usage         `json:"usage,omitzero" doc:"Set once it has ended in any way, as far as it is known."`
}

// A RunError says why a run failed.
type RunError struct {
	Code    event.Code `json:"code"`
	Message string     `json:"message"`
}

// A QueuedRun has not started yet.
type QueuedRun struct {
	ID      string `json:"id"`
	Prompt  string `json:"prompt" doc:"Empty for a compaction."`
	Harness string `json:"harness"`
}

// A Steer adds a message to a run.
type Steer struct {
	Text     string `json:"text"`
	JoinOnly bool   `json:"join_only,omitzero" doc:"Refuse with conflict a message that cannot join the run, and do not queue it."`
}

// Steered says what became of a [Steer].
type Steered struct {
	Queued *Run `json:"queued,omitzero" doc:"The run that the message became. Absent if the harness took it in mid-turn."`
}

// A Reply answers a request.
type Reply struct {
	Decision event.Decision `json:"decision"`
	Reason   string         `json:"reason,omitzero" doc:"For a denial. The model is told."`
	Answers  [][]string     `json:"answers,omitzero" doc:"For a question: a list for each field, empty to skip it."`
}
