package flow

import (
	"cmp"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
)

// A history is the log of a flow, folded.
type history struct {
	seq   int64
	graph []event.StepDefinition
	// begun is the Seq at which a run last began to walk it, and node is where.
	begun int64
	node  string
	// run is the latest, and state is what has become of it.
	run     string
	state   Status
	result  event.RunCompleted
	failure event.RunFailed
	// before is the state in which the latest run found the flow, and walked is set
	// once that has shown itself to be the flow's own, and not a prompt.
	before Status
	walked bool
	// epoch counts the runs that failed or were cancelled. Each gives steps their retries again.
	epoch    int
	setbacks setbacks
	// spent is the usage of each run.
	spent map[string]event.Usage

	// steps are those that the log tells of, and agents the latest step of each agent.
	steps, agents map[string]*Step
	// turns are the runs of agents, by id.
	turns map[string]turnRecord
	// asking has the path of each open request, and answers what people said to each attempt.
	asking  map[string]string
	answers map[string]event.RequestResolved
}

type turnRecord struct {
	path  string
	epoch int
	usage event.Usage
}

func newHistory() *history {
	return &history{
		state: Interrupted, spent: map[string]event.Usage{}, steps: map[string]*Step{}, agents: map[string]*Step{},
		turns: map[string]turnRecord{}, asking: map[string]string{}, answers: map[string]event.RequestResolved{},
	}
}

func (h *history) add(e event.Event) {
	h.seq = e.Seq
	switch d := e.Data.(type) {
	case event.RunStarted:
		h.before, h.walked = h.state, false
		h.run, h.state, h.spent[e.Run] = e.Run, Running, event.Usage{}
	case event.UsageUpdated:
		h.spent[e.Run] = event.Usage(d)
	case event.RunCompleted:
		h.spent[e.Run] = cmp.Or(d.Usage, h.spent[e.Run])
		if h.state = h.before; h.walked {
			h.result = d
			h.end(e, Completed)
		}
	case event.RunFailed:
		h.spent[e.Run] = cmp.Or(d.Usage, h.spent[e.Run])
		if h.failure = d; d.Code == event.CodeInterrupted {
			h.end(e, Interrupted)
		} else {
			h.end(e, Failed)
		}
	case event.RunCancelled:
		h.spent[e.Run] = cmp.Or(d.Usage, h.spent[e.Run])
		if d.Reason == backstage.OnRequest {
			h.end(e, Cancelled)
		} else {
			h.end(e, Interrupted)
		}

	case event.FlowStarted:
		h.graph, h.walked, h.begun, h.node = d.Graph, true, e.Seq, d.Node
	case event.StepStarted:
		s := h.step(e, d.StepPlace)
		*s = Step{
			StepDefinition: s.StepDefinition, Path: s.Path, Parent: s.Parent, Label: s.Label, Started: s.Started, Session: s.Session, Run: s.Run,
			Status: Running, Attempt: d.Attempt, Agent: d.Agent, Command: d.Command,
		}
		if d.Agent != "" {
			h.agents[d.Agent] = s
		}
	case event.StepFinished:
		if d.Attempt == 0 && Status(d.Outcome) == Failed { // it may hold steps that it has stopped
			h.stop(e, d.Path, Cancelled)
		}
		s := h.step(e, d.StepPlace)
		s.Status, s.Ended, s.Attempt, s.Session = Status(d.Outcome), e.Time, d.Attempt, d.Session
		s.Error, s.Text, s.Output, s.ExitCode = d.Error, d.Text, d.Output, d.ExitCode

	case event.AgentStarted:
		if s := h.agents[d.Name]; s != nil {
			s.Session, s.Run, s.Harness = d.Session, d.Run, d.Harness
			h.turns[d.Run] = turnRecord{path: s.Path, epoch: h.epoch}
		}
	case event.AgentFinished:
		turn := h.turns[d.Run]
		turn.usage = d.Usage
		h.turns[d.Run] = turn
	case event.RequestOpened:
		h.asking[d.ID] = h.asker(d.Agent)
	case event.RequestResolved:
		if s := h.steps[h.asking[d.ID]]; s != nil && d.Decision != event.Expired && !d.Unattended {
			h.answers[attemptKey(s.Path, s.Attempt)] = d
		}
		delete(h.asking, d.ID)
	}
	h.setbacks.note(h, e)
}

func (h *history) step(e event.Event, at event.StepPlace) *Step {
	if h.steps[at.Path] == nil {
		h.steps[at.Path] = &Step{
			StepDefinition: event.StepDefinition{Step: at.Step, Kind: at.Kind}, Path: at.Path, Parent: at.Parent, Label: at.Label, Started: e.Time,
		}
	}
	return h.steps[at.Path]
}

// ended reports whether the log has the end of an attempt.
func (h *history) ended(path string, attempt int) bool {
	s := h.steps[path]
	return s != nil && (s.Attempt > attempt || s.Attempt == attempt && (s.Status == Completed || s.Status == Failed))
}

// asker returns the path of the step that a request's agent is, or works for.
func (h *history) asker(agent string) string {
	if s := h.steps[agent]; s != nil && s.Agent == "" {
		return s.Path
	}
	name, _, _ := strings.Cut(agent, "/")
	if s := h.agents[name]; s != nil {
		return s.Path
	}
	return ""
}

func (h *history) end(e event.Event, state Status) {
	if h.before == Completed && !h.walked { // such as the late run of a node that was frozen
		state = Completed
	}
	h.state = state
	if state == Interrupted {
		h.stop(e, "", Interrupted)
	} else {
		h.stop(e, "", Cancelled)
		h.epoch++
	}
	clear(h.asking)
}

// stop ends the steps within a path that have not finished.
func (h *history) stop(e event.Event, path string, as Status) {
	for _, s := range h.steps {
		if (s.Status == Running || s.Status == Interrupted && s.Status != as) && within(s.Path, path) {
			s.Status, s.Ended = as, e.Time
		}
	}
}

func (h *history) status() Status {
	if h.state == Running && len(h.asking) > 0 {
		return Waiting
	}
	return h.state
}

func (h *history) usage() (sum event.Usage) {
	for _, u := range h.spent {
		sum = sum.Add(u)
	}
	return sum
}

// epochOf returns the epoch in which an agent's run began. That of any other is the present one.
func (h *history) epochOf(run string) int {
	if turn, ok := h.turns[run]; ok {
		return turn.epoch
	}
	return h.epoch
}
