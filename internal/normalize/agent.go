package normalize

import (
	"slices"

	"github.com/reins/reins/event"
)

// Charge adds what a subagent has used to the run's usage.
func (r *Run) Charge(more event.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.earlier = r.earlier.Add(more)
		r.write(event.UsageUpdated(r.earlier.Add(r.turn)), "")
	}
}

// Usage returns the run's usage so far, with that of its subagents.
func (r *Run) Usage() event.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.earlier.Add(r.turn)
}

// finishAgent reports whether the subagent's run was open.
func (r *Run) finishAgent(d event.AgentFinished) bool {
	open := len(r.agents)
	r.agents = slices.DeleteFunc(r.agents, func(a event.AgentStarted) bool { return a.Run == d.Run })
	return len(r.agents) < open
}

func (r *Run) closeAgents() {
	for _, a := range r.agents {
		r.write(event.AgentFinished{
			Name: a.Name, Session: a.Session, Run: a.Run, Outcome: event.OutcomeCancelled, Text: "The parent's run ended first.",
		}, "")
	}
	r.agents = nil
}
