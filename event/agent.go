package event

// Parent places a subagent's run in the tree of the run that started it.
type Parent struct {
	Session string `json:"parent_session,omitzero"`
	Run     string `json:"parent_run,omitzero"`
	// Path joins the subagents' names from the top down, as in "review/tests".
	Path string `json:"path,omitzero"`
}

// AgentStarted says that a subagent has begun a run. It has a session of its
// own, whose log holds that run's events.
type AgentStarted struct {
	Name    string `json:"name"`
	Session string `json:"session"`
	Run     string `json:"run"`
	// Call is the id of the tool call that started it.
	Call       string `json:"call"`
	Harness    string `json:"harness"`
	Background bool   `json:"background,omitzero"`
}

// AgentFinished closes an [AgentStarted].
type AgentFinished struct {
	Name    string  `json:"name"`
	Session string  `json:"session"`
	Run     string  `json:"run"`
	Outcome Outcome `json:"outcome"`
	// Text is the subagent's answer, or why it has none.
	Text string `json:"text"`
	// Usage is counted in that of the parent's run too.
	Usage Usage `json:"usage,omitzero"`
}

func (AgentStarted) Type() string  { return "agent.started" }
func (AgentFinished) Type() string { return "agent.finished" }

// An Outcome says how a subagent's run or a flow's step ended.
type Outcome string

// The outcomes.
const (
	OutcomeCompleted Outcome = "completed"
	OutcomeFailed    Outcome = "failed"
	OutcomeCancelled Outcome = "cancelled" // only of a subagent
	OutcomeSkipped   Outcome = "skipped"   // only of a step
)
