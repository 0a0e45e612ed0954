package importer

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
)

// Travels reports whether an export needs that event beside its messages.
// Approvals and snapshots belong to the machine on which they were made.
func Travels(data event.Data) bool {
	switch d := data.(type) {
	case event.RequestOpened:
		return d.Kind != event.Approval && d.Agent == ""
	case event.RequestResolved:
		return d.Kind != event.Approval
	case event.RunStarted, event.RunCompleted, event.RunFailed, event.RunCancelled,
		event.ThoughtDelta, event.PlanUpdated, event.ContextCompacted, event.HarnessSwitched, event.Notice,
		event.ArtifactCreated, event.AgentStarted, event.AgentFinished:
		return true
	}
	return false
}

// A retelling writes one exported run, well-formed whatever the export holds.
// Its maps are by the ids of the export.
type retelling struct {
	*copying
	// calls are those that are yet to close, and opened has our ids for those that have begun.
	calls    map[string]*event.Tool
	opened   map[string]string
	requests map[string]event.RequestOpened
	agents   map[string]event.AgentStarted
}

func (c *copying) retell(run *pastRun) {
	r := retelling{c, map[string]*event.Tool{}, map[string]string{}, map[string]event.RequestOpened{}, map[string]event.AgentStarted{}}
	for _, it := range slices.Backward(run.items) {
		if m := it.message; m != nil && m.Role == "tool" {
			r.calls[m.Tool.ID] = m.Tool
		}
	}
	c.at.Parent = c.causes[run.id]
	for _, it := range run.items {
		if it.message != nil {
			c.stamp(it.message.Time, it.message.Source)
		} else {
			c.stamp(it.event.Time, it.event.Source)
		}
		if !c.running() {
			c.begin(runID(run.id), event.RunStarted{})
		}
		if it.message != nil {
			r.message(it.message)
		} else if Travels(it.event.Data) {
			r.aside(it.event.Data)
		}
	}
	r.closeAll()
	if run.ending == nil {
		c.end(event.RunCompleted{})
		return
	}
	c.stamp(run.ending.Time, run.ending.Source)
	switch d := run.ending.Data.(type) {
	case event.RunCompleted:
		d.Usage = normalize.Usage(d.Usage)
		c.end(d)
	case event.RunCancelled:
		d.Usage = normalize.Usage(d.Usage)
		c.end(d)
	case event.RunFailed:
		d.Code, d.Message = cmp.Or(d.Code, event.CodeError), cmp.Or(d.Message, "The export does not say why.")
		d.Usage, d.Resets = normalize.Usage(d.Usage), normalize.Time(d.Resets)
		c.end(d)
	}
}

func (r retelling) message(m *message) {
	switch m.Role {
	case "user":
		var files []event.Attachment
		for _, a := range m.Attachments {
			if file, ok := r.file(a); ok {
				files = append(files, file)
			}
		}
		r.ask(m.Text, files)
	case "assistant":
		r.say(m.Text)
	default:
		r.calls[m.Tool.ID] = m.Tool
		r.closeCall(r.call(m.Tool.ID), *m.Tool, m.Failed)
		delete(r.calls, m.Tool.ID)
		delete(r.opened, m.Tool.ID)
	}
}

// call returns our id for a call that is going, and starts it if need be.
func (r retelling) call(id string) string {
	if call := r.calls[id]; call != nil && r.opened[id] == "" {
		r.opened[id] = r.openCall(*call)
	}
	return r.opened[id]
}

func (r retelling) aside(data event.Data) {
	switch d := data.(type) {
	case event.ThoughtDelta:
		id := r.newID("t")
		inPieces(valid(d.Text), func(piece string) { r.write(event.ThoughtDelta{ID: id, Text: piece}) })
	case event.PlanUpdated, event.ContextCompacted, event.HarnessSwitched:
		r.write(data)
	case event.Notice:
		r.write(event.Notice{Topic: d.Topic, Text: d.Text})
	case event.ArtifactCreated:
		if file, ok := r.file(d.File); ok {
			r.write(event.ArtifactCreated{File: file, Call: r.call(d.Call)})
		}
	case event.RequestOpened:
		if _, open := r.requests[d.ID]; !open && (d.Kind == event.Question || d.Kind == event.Plan) {
			r.requests[d.ID] = event.RequestOpened{ID: r.newID("r"), Kind: d.Kind, Fields: d.Fields, Plan: d.Plan}
			r.write(r.requests[d.ID])
		}
	case event.RequestResolved:
		r.resolve(d)
	case event.AgentStarted:
		if child := r.children[d.Session]; child != nil && child.has[d.Run] && r.agents[d.Run].Run == "" {
			r.agents[d.Run] = event.AgentStarted{
				Name: path.Base(child.path), Session: child.session, Run: runID(d.Run), Call: r.call(d.Call), Harness: d.Harness, Background: d.Background,
			}
			r.write(r.agents[d.Run])
		}
	case event.AgentFinished:
		r.finishAgent(d)
	}
}

func (r retelling) resolve(d event.RequestResolved) {
	opened, ok := r.requests[d.ID]
	if !ok {
		return
	}
	delete(r.requests, d.ID)
	if d.ID, d.Kind = opened.ID, opened.Kind; d.Decision != event.Accept && d.Decision != event.Deny {
		d.Decision = event.Expired
	}
	r.write(d)
}

func (r retelling) finishAgent(d event.AgentFinished) {
	if started, ok := r.agents[d.Run]; ok {
		delete(r.agents, d.Run)
		d.Name, d.Session, d.Run = started.Name, started.Session, started.Run
		r.write(d)
	}
}

// closeAll ends what a damaged export leaves open.
func (r retelling) closeAll() {
	for _, id := range slices.Sorted(maps.Keys(r.requests)) {
		r.resolve(event.RequestResolved{ID: id})
	}
	for _, run := range slices.Sorted(maps.Keys(r.agents)) {
		r.finishAgent(event.AgentFinished{Run: run, Outcome: event.OutcomeCancelled})
	}
}
