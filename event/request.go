package event

// A RequestKind says what a person is asked for.
type RequestKind string

// Approval asks whether a tool call may go ahead.
const Approval RequestKind = "approval"

// RequestOpened says that the run waits for a person.
type RequestOpened struct {
	ID   string      `json:"id"`
	Kind RequestKind `json:"kind"`
	// Tool is the call that wants approval.
	Tool Tool `json:"tool,omitzero"`
	// Grants are the allow rules that [AllowSession] or [AllowAlways] would add.
	Grants []string `json:"grants,omitzero"`
}

// A Decision answers an approval.
type Decision string

// The answers to an approval.
const (
	Deny         Decision = "deny"
	AllowOnce    Decision = "once"
	AllowSession Decision = "session" // for the rest of this session
	AllowAlways  Decision = "always"  // in every session of this project
	// Expired is no one's answer: the run or the call ended first.
	Expired Decision = "expired"
)

// Allows reports whether d lets the call go ahead.
func (d Decision) Allows() bool { return d == AllowOnce || d == AllowSession || d == AllowAlways }

// RequestResolved closes a request.
type RequestResolved struct {
	ID       string      `json:"id"`
	Kind     RequestKind `json:"kind"`
	Decision Decision    `json:"decision"`
	// Reason is what the model is told of a denial.
	Reason string `json:"reason,omitzero"`
	// Unattended is set when there was nobody to ask.
	Unattended bool `json:"unattended,omitzero"`
}

func (RequestOpened) Type() string   { return "request.opened" }
func (RequestResolved) Type() string { return "request.resolved" }
