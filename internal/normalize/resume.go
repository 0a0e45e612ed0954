package normalize

import (
	"iter"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// Resume returns the Run that wrote these events, so that it can be ended after
// its process has died.
func Resume(log *store.Writer, id string, events iter.Seq2[event.Event, error]) (*Run, error) {
	r := &Run{log: log, id: id}
	closed := func(id string) {
		r.tools = slices.DeleteFunc(r.tools, func(c *call) bool { return c.ID == id })
	}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		r.source, r.parent = e.Source, e.Parent
		switch d := e.Data.(type) {
		case event.MessageDelta:
			if !r.speech.open {
				r.speech = speech{id: d.ID, text: log.NewText(), passages: []*passage{{}}, open: true}
			}
			r.speech.text.Add(d.Text)
		case event.MessageCompleted:
			r.speech = speech{}
		case event.ToolStarted:
			d.Input = nil
			r.tools = append(r.tools, &call{Tool: event.Tool(d), open: true})
		case event.ToolCompleted:
			closed(d.ID)
		case event.ToolFailed:
			closed(d.ID)
		case event.RequestOpened:
			r.requests = append(r.requests, d)
		case event.RequestResolved:
			r.resolve(d)
		case event.AgentStarted:
			r.agents = append(r.agents, d)
		case event.AgentFinished:
			r.finishAgent(d)
		case event.UsageUpdated:
			r.earlier = event.Usage(d)
		}
	}
	return r, nil
}
