package flow

import (
	"encoding/json"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// A Status says how far a flow or a step has come.
type Status string

// The statuses. Only a step is pending or skipped, and only a flow is queued.
const (
	Pending     Status = "pending"
	Queued      Status = "queued" // for a node of a cluster
	Running     Status = "running"
	Waiting     Status = "waiting"     // for a person
	Interrupted Status = "interrupted" // its process ended first
	Completed   Status = "completed"
	Skipped     Status = "skipped"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
)

// Live reports whether a process is running a flow with that status.
func (s Status) Live() bool { return s == Running || s == Waiting }

// Going reports whether a flow with that status is live, or will be without a resume.
func (s Status) Going() bool { return s.Live() || s == Queued }

// A Summary is a flow that was started, without its steps.
type Summary struct {
	// ID is that of its session.
	ID   string `json:"id"`
	Name string `json:"name"`
	Dir  string `json:"dir"`
	// By says who started it, such as a schedule.
	By     string `json:"by,omitzero"`
	Status Status `json:"state"`
	// Reason says what it is queued for, unless a node is about to take it.
	Reason string `json:"reason,omitzero"`
	// Node is the one that runs it, or that ran it last. Labels are those that it was started with.
	Node   string   `json:"node,omitzero"`
	Labels []string `json:"labels,omitzero"`
	// Run is the latest start or resume.
	Run     string     `json:"run,omitzero"`
	Code    event.Code `json:"code,omitzero"`
	Error   string     `json:"error,omitzero"`
	Final   bool       `json:"final,omitzero" doc:"Set for a failure that a resume would only meet again."`
	Created time.Time  `json:"created"`
	Updated time.Time  `json:"updated"`
	// Usage is that of all its runs.
	Usage    event.Usage     `json:"usage,omitzero"`
	Worktree *reins.Worktree `json:"worktree,omitzero"`
	LastSeq  int64           `json:"last_seq"`
}

// A State is all that the log says of a flow.
type State struct {
	Summary
	Description string          `json:"description,omitzero"`
	Inputs      json.RawMessage `json:"inputs,omitzero"`
	Text        string          `json:"text,omitzero"`
	Output      json.RawMessage `json:"output,omitzero"`
	// Steps is a tree, depth first. A loop holds its rounds and a for-each its
	// items, which hold their steps. One that has none yet holds its pending steps.
	Steps []Step `json:"steps"`
}

// A Step is the state of a step, or of a round or an item of one.
type Step struct {
	event.StepDefinition
	Path string `json:"path"`
	// Parent is the path of the step that holds it, and Depth counts those above it.
	Parent string `json:"parent,omitzero"`
	Depth  int    `json:"depth"`
	// Label is set for a round or an item. Those have no Needs and no Repeats.
	Label   string    `json:"label,omitzero"`
	Status  Status    `json:"state"`
	Attempt int       `json:"attempt,omitzero"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Agent, Session and Run are those of a turn's latest attempt.
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	Run     string `json:"run,omitzero"`
	// Request is the id of an open request that it waits for.
	Request string `json:"request,omitzero"`
	// Usage counts every attempt, and all the steps that it holds.
	Usage    event.Usage     `json:"usage,omitzero"`
	Error    string          `json:"error,omitzero"`
	Text     string          `json:"text,omitzero"`
	Output   json.RawMessage `json:"output,omitzero"`
	Command  []string        `json:"command,omitzero"`
	ExitCode *int            `json:"exit_code,omitzero"`
}
