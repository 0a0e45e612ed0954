package event

// MessageUser is a prompt, or a message that steered the run.
type MessageUser struct {
	ID          string       `json:"id"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitzero"`
}

// An Attachment is a file in the store: one sent with a prompt, or an artifact.
type Attachment struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	// Blob names the stored copy.
	Blob string `json:"blob"`
}

// MessageDelta is the next piece of a message from the model.
type MessageDelta struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// MessageCompleted closes a message. Its deltas add up to Text.
type MessageCompleted struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ThoughtDelta is the next piece of the model's reasoning.
type ThoughtDelta struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// PlanUpdated replaces the model's list of steps.
type PlanUpdated struct {
	Steps []PlanStep `json:"steps"`
}

// A PlanStep is one item of a plan.
type PlanStep struct {
	Text   string     `json:"text"`
	Status PlanStatus `json:"status"`
}

// A PlanStatus says how far a [PlanStep] has got.
type PlanStatus string

// The statuses of a plan's step.
const (
	PlanPending    PlanStatus = "pending"
	PlanInProgress PlanStatus = "in_progress"
	PlanCompleted  PlanStatus = "completed"
)

func (MessageUser) Type() string      { return "message.user" }
func (MessageDelta) Type() string     { return "message.delta" }
func (MessageCompleted) Type() string { return "message.completed" }
func (ThoughtDelta) Type() string     { return "thought.delta" }
func (PlanUpdated) Type() string      { return "plan.updated" }
