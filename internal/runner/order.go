package runner

import (
	"encoding/json"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// An Order is all that one run needs, as the process that submitted it worked
// it out. It waits in the store, and any owner can carry it out.
type Order struct {
	Harness string `json:"harness"`
	// Fingerprint is that of the harness as the submitter would start it.
	Fingerprint string `json:"fingerprint"`
	Model       string `json:"model,omitzero"`
	Effort      string `json:"effort,omitzero"`

	Permission driver.Permission `json:"permission"`
	Mode       string            `json:"mode"`
	Allow      []string          `json:"allow,omitzero"`
	Deny       []string          `json:"deny,omitzero"`
	Safe       []string          `json:"safe,omitzero"`
	Dirs       []string          `json:"dirs,omitzero"`
	// Attended is set when somebody will answer the run's requests.
	Attended     bool `json:"attended,omitzero"`
	Trust        bool `json:"trust,omitzero"`
	BestEffort   bool `json:"best_effort,omitzero"`
	NoUserConfig bool `json:"no_user_config,omitzero"`
	Raw          bool `json:"raw,omitzero"`

	Instructions string `json:"instructions,omitzero"`
	// Guidance is for this prompt alone.
	Guidance    string             `json:"guidance,omitzero"`
	Text        string             `json:"text,omitzero"`
	Attachments []event.Attachment `json:"attachments,omitzero"`
	Schema      json.RawMessage    `json:"schema,omitzero"`
	TimeoutNS   int64              `json:"timeout_ns,omitzero"`
	// Compact is set for a run that has no prompt, and shortens the history.
	Compact bool `json:"compact,omitzero"`
}
