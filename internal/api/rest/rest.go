// Package rest has the bodies of the HTTP API, for its server and its clients.
// It does not import the runtime, so a driver may use it. The doc tags end up in
// the OpenAPI description.
package rest

import "time"

// A List is the answer of every route that has several things to give.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitzero" doc:"The cursor of the next page. Absent on the last."`
}

// Health says that the server is up.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Server describes the process that answers.
type Server struct {
	Version  string   `json:"version"`
	Dir      string   `json:"dir" doc:"The folder it was started in, which is the default workspace."`
	UserHome string   `json:"user_home" doc:"What ~ stands for."`
	Scripted bool     `json:"scripted" doc:"Whether the scripted model is behind its harnesses."`
	Node     string   `json:"node,omitzero" doc:"Its name, if it is a node of a cluster."`
	ReadOnly bool     `json:"read_only,omitzero" doc:"Set if the token or login that asks can only read."`
	Defaults Settings `json:"defaults" doc:"What a new session gets. Without a harness, it gets the first that is ready."`
	Remotes  []string `json:"remotes,omitzero" doc:"Those of its harnesses that run under another server."`
}

// Ready is the line that a server prints once it listens.
type Ready struct {
	URL string `json:"url"`
	// Direct reaches this very process. It is set if URL is another, as that of a load balancer.
	Direct string `json:"direct,omitzero"`
	PID    int    `json:"pid"`
	// Token is set only if the server made it up.
	Token string `json:"token,omitzero"`
}

// A Link logs one browser in.
type Link struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}
