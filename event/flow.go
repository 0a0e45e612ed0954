package event

import "encoding/json"

// FlowStarted begins each run of a flow's session: its start, and every resume.
// The flow ends with its run.
type FlowStarted struct {
	Name    string `json:"name"`
	Resumed bool   `json:"resumed,omitzero"`
	// Node is the server of a cluster that runs it, if one does.
	Node string `json:"node,omitzero"`
	// Graph has each step after its parent and after those it needs.
	Graph []StepDefinition `json:"graph"`
}

// A StepDefinition is a step as its file defines it.
type StepDefinition struct {
	// Step joins the ids of the steps around it and its own, as in "work/review".
	Step        string   `json:"step"`
	ID          string   `json:"id"`
	Kind        StepKind `json:"kind"`
	Description string   `json:"description,omitzero"`
	// Needs are the ids of steps beside it.
	Needs   []string   `json:"needs,omitzero"`
	Harness string     `json:"harness,omitzero"`
	Expert  string     `json:"expert,omitzero"`
	Team    string     `json:"team,omitzero"`
	Flow    string     `json:"flow,omitzero"`
	Repeats Repetition `json:"repeats,omitzero"`
}

// A StepKind says what a step does.
type StepKind string

// The kinds of step.
const (
	StepTurn     StepKind = "turn" // of an expert, a team or a harness
	StepCommand  StepKind = "command"
	StepApproval StepKind = "approval"
	StepFlow     StepKind = "flow"
	StepGroup    StepKind = "group"
)

// A Repetition says how a step repeats.
type Repetition string

// The ways to repeat.
const (
	RepeatLoop    Repetition = "loop"     // in rounds
	RepeatForEach Repetition = "for_each" // once for each item
)

// A StepPlace is a step of a flow, or one round or item of a step.
type StepPlace struct {
	// Path is Step with its rounds and items, as in "work#2/review[0]". It is
	// also the agent of the request that an approval opens.
	Path string `json:"path"`
	// Parent is the path of what it is a step, a round or an item of.
	Parent string `json:"parent,omitzero"`
	// Step and Kind are those of its [StepDefinition].
	Step string   `json:"step"`
	Kind StepKind `json:"kind"`
	// Label is set for a round or an item, and says which.
	Label string `json:"label,omitzero"`
}

// StepStarted says that a step has begun an attempt. A resumed flow says so again
// for those that had not finished.
type StepStarted struct {
	StepPlace
	// Attempt counts from 1, through retries and resumes. It is zero for a step
	// that only holds others.
	Attempt int `json:"attempt,omitzero"`
	// Agent is, for a turn, the name in the [AgentStarted] that follows.
	Agent string `json:"agent,omitzero"`
	// Command is a command's program and arguments.
	Command []string `json:"command,omitzero"`
}

// StepFinished closes a [StepStarted], or says that a step was skipped. An attempt
// that is stopped with its flow has no such event.
type StepFinished struct {
	StepPlace
	Attempt int     `json:"attempt,omitzero"`
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitzero"`
	// Text is the start of an answer or a comment, or the end of what a command printed.
	Text     string          `json:"text,omitzero"`
	Output   json.RawMessage `json:"output,omitzero"`
	ExitCode *int            `json:"exit_code,omitzero"`
	// Session is that of a turn.
	Session string `json:"session,omitzero"`
}

func (FlowStarted) Type() string  { return "flow.started" }
func (StepStarted) Type() string  { return "step.started" }
func (StepFinished) Type() string { return "step.finished" }
