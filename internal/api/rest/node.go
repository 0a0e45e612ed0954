package rest

import "time"

// A Node describes a server of a cluster at one moment.
type Node struct {
	Name      string    `json:"name"`
	State     string    `json:"state" enum:"up,draining,drained,stopped,down" doc:"Only one that is up takes new work. One that is down has died, frozen or lost the database."`
	URL       string    `json:"url" doc:"Where the other nodes reach it."`
	Version   string    `json:"version"`
	Labels    []string  `json:"labels"`
	Harnesses []string  `json:"harnesses" doc:"Those that are installed and logged in."`
	Scripted  bool      `json:"scripted,omitzero" doc:"Whether the scripted model is behind them."`
	Capacity  int       `json:"capacity" doc:"How many flows and scheduled prompts it takes at once. Chats do not count."`
	Load      int       `json:"load" doc:"How many sessions and flows have a run on it, without their subagents."`
	Started   time.Time `json:"started"`
	Seen      time.Time `json:"seen" doc:"When it last reported."`
}

// Unavailable is for a request that needs a node which is down, draining or out of reach.
const Unavailable Code = "node_unavailable"
