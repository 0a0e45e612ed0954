package rest

import "github.com/reins/reins/driver"

// Experts are the experts and teams of a workspace, and what is wrong with their files.
type Experts struct {
	Experts  []Expert        `json:"experts"`
	Teams    []Team          `json:"teams"`
	Problems []ExpertProblem `json:"problems"`
}

// An Expert is a role, as its file defines it.
type Expert struct {
	Name         string            `json:"name"`
	Description  string            `json:"description,omitzero"`
	Path         string            `json:"path"`
	Project      bool              `json:"project,omitzero" doc:"Set if the file is the project's, and not the user's."`
	Harness      string            `json:"harness,omitzero"`
	Model        string            `json:"model,omitzero"`
	Effort       string            `json:"effort,omitzero"`
	Fallback     []string          `json:"fallback,omitzero"`
	Permission   driver.Permission `json:"permission,omitzero" doc:"It holds only where it allows less than the run's own."`
	Mode         Mode              `json:"mode,omitzero"`
	Deny         []string          `json:"deny,omitzero"`
	Tools        []string          `json:"tools,omitzero" doc:"All that it may use. Without the list, it may use any."`
	MCP          []string          `json:"mcp,omitzero" doc:"The names of its own MCP servers."`
	Skills       []string          `json:"skills,omitzero"`
	Instructions string            `json:"instructions,omitzero"`
}

// A Team is a lead and the members that it delegates to.
type Team struct {
	Name         string       `json:"name"`
	Description  string       `json:"description,omitzero"`
	Path         string       `json:"path"`
	Project      bool         `json:"project,omitzero" doc:"Set if the file is the project's, and not the user's."`
	Lead         string       `json:"lead" doc:"An expert."`
	Members      []TeamMember `json:"members"`
	Instructions string       `json:"instructions,omitzero"`
}

// A TeamMember is an expert or a team, under the name that the lead knows it by.
type TeamMember struct {
	Name   string `json:"name"`
	Expert string `json:"expert,omitzero"`
	Team   string `json:"team,omitzero"`
}

// An ExpertProblem is something wrong with the file of an expert or a team.
type ExpertProblem struct {
	Kind    string `json:"kind" enum:"expert,team"`
	Name    string `json:"name,omitzero"`
	Path    string `json:"path"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message" doc:"The cause and the fix."`
	Skipped bool   `json:"skipped,omitzero" doc:"Set if it cannot be used. Otherwise this is a warning."`
}
