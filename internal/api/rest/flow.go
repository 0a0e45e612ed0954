package rest

import "encoding/json"

// A FlowFile is a flow that a workspace can run, unless it has problems.
type FlowFile struct {
	Name        string        `json:"name"`
	Path        string        `json:"path"`
	Project     bool          `json:"project,omitzero" doc:"Set unless it is one of the user's own."`
	Description string        `json:"description,omitzero"`
	Inputs      []FlowInput   `json:"inputs"`
	Worktree    bool          `json:"worktree,omitzero" doc:"Set if it always works in a worktree."`
	Labels      []string      `json:"labels,omitzero" doc:"Those that its node must have, in a cluster."`
	NeedsTrust  bool          `json:"needs_trust,omitzero" doc:"Set if it runs commands of a project that is not trusted."`
	Problems    []FlowProblem `json:"problems,omitzero"`
}

// A FlowInput is a value that a flow is started with.
type FlowInput struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitzero"`
	Type        string            `json:"type" enum:"string,integer,number,boolean,array,object"`
	Required    bool              `json:"required"`
	Default     json.RawMessage   `json:"default,omitzero"`
	Choices     []json.RawMessage `json:"choices,omitzero" doc:"The only values that it takes, if it has such a list."`
	Schema      json.RawMessage   `json:"schema,omitzero" doc:"The JSON Schema that its value must fit."`
}

// A FlowProblem is a fault in a flow's file, or in that of a flow that it calls.
type FlowProblem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// A NewFlowRun starts a flow. Its settings are the most that any step may do, and
// name the harness of the steps that name none.
type NewFlowRun struct {
	Flow     string                     `json:"flow" minLength:"1" doc:"The name of one of the workspace's flows."`
	Dir      string                     `json:"dir,omitzero" doc:"The workspace. The default is the server's folder."`
	Inputs   map[string]json.RawMessage `json:"inputs,omitzero"`
	Worktree bool                       `json:"worktree,omitzero" doc:"Have all its steps work in one git worktree."`
	Labels   []string                   `json:"labels,omitzero" doc:"In a cluster, those that its node must have, beside those of its file."`
	Settings
	OnRequest string `json:"on_request,omitzero" enum:"wait,deny" doc:"Whether the agents' requests wait for an answer, which is the default. An approval step always does."`
}

// A FlowResume carries a flow on. Its settings are laid over those of the start.
type FlowResume struct {
	Rerun bool `json:"rerun,omitzero" doc:"Run again, without asking, the commands that were cut short."`
	Settings
	OnRequest string `json:"on_request,omitzero" enum:"wait,deny" doc:"As for a start."`
}
