package event

// A RequestKind says what a person is asked for.
type RequestKind string

// The kinds of request.
const (
	Approval RequestKind = "approval" // may a tool call go ahead?
	Question RequestKind = "question" // a form to fill in
	Plan     RequestKind = "plan"     // is this the way to go?
)

// RequestOpened says that the run waits for a person.
type RequestOpened struct {
	ID   string      `json:"id"`
	Kind RequestKind `json:"kind"`
	// Agent is the path of the subagent that asks, if one does.
	Agent string `json:"agent,omitzero"`

	// Tool is the call that wants approval.
	Tool Tool `json:"tool,omitzero"`
	// Grants are the allow rules that [AllowSession] or [AllowAlways] would add.
	Grants []string `json:"grants,omitzero"`
	// Fields are what a question asks.
	Fields []Field `json:"fields,omitzero"`
	// Plan is the text of a plan, in Markdown.
	Plan string `json:"plan,omitzero"`
}

// A Field is one thing that a question asks. Without options it takes free text.
type Field struct {
	Text    string   `json:"text"`
	Options []Option `json:"options,omitzero"`
	// Multiple is set if it takes more than one answer.
	Multiple bool `json:"multiple,omitzero"`
	// Closed is set if it takes nothing but the labels of its options.
	Closed bool `json:"closed,omitzero"`
}

// An Option is an answer on offer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
}

// A Decision settles a request.
type Decision string

// The decisions.
const (
	// Deny refuses an approval, declines a question or rejects a plan.
	Deny Decision = "deny"

	AllowOnce    Decision = "once"
	AllowSession Decision = "session" // for the rest of this session
	AllowAlways  Decision = "always"  // in every session of this project

	// Accept answers a question, or accepts a plan.
	Accept Decision = "accept"

	// Expired is no one's answer: the run or the call ended first.
	Expired Decision = "expired"
)

// Allows reports whether d lets a tool call go ahead.
func (d Decision) Allows() bool { return d == AllowOnce || d == AllowSession || d == AllowAlways }

// RequestResolved closes a request.
type RequestResolved struct {
	ID       string      `json:"id"`
	Kind     RequestKind `json:"kind"`
	Decision Decision    `json:"decision"`
	// Reason is what the model is told of a denial.
	Reason string `json:"reason,omitzero"`
	// Answers has a list for each field of a question, empty if it was skipped.
	Answers [][]string `json:"answers,omitzero"`
	// Unattended is set when there was nobody to ask.
	Unattended bool `json:"unattended,omitzero"`
}

func (RequestOpened) Type() string   { return "request.opened" }
func (RequestResolved) Type() string { return "request.resolved" }
