package acpagent

import (
	"context"
	"errors"
	"path"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// agentStarted shows a subagent's run as a session of its own where the editor has
// those. Elsewhere its calls join its parent's, and its words are left out.
func (n *narrator) agentStarted(e event.Event, d event.AgentStarted) {
	child := newNarrator(n.session, nil, n.to)
	child.parent, child.turn, child.replaying = n, n.turnOf(e), n.replaying
	fields := object{
		"title": oneLine("Subagent " + path.Join(e.Parent.Path, d.Name) + " on " + d.Harness), "kind": kindThink, "status": statusRunning,
	}
	if n.session.client.Subagents != nil {
		child.to, fields["content"] = d.Session, []object{{"type": "session", "sessionId": d.Session}}
		n.update("subagent_update", object{"sessionId": d.Session, "title": d.Name, "state": object{"state": "running"}})
	}
	n.put(e, d.Run, fields)

	shown := make(chan struct{})
	n.children[d.Run] = shown
	started := n.session.watch(func(ctx context.Context) error {
		defer close(shown)
		if err := child.showRun(ctx, d); !errors.Is(err, reins.ErrNotFound) { // a deleted one has no events
			return err
		}
		return nil
	})
	if !started {
		close(shown)
	}
}

func (n *narrator) showRun(ctx context.Context, d event.AgentStarted) (err error) {
	if n.log, err = n.session.agent.rt.Session(ctx, d.Session); err != nil {
		return err
	}
	for e, err := range n.log.Run(d.Run).Events(ctx) {
		if err == nil {
			err = n.show(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *narrator) agentFinished(e event.Event, d event.AgentFinished) {
	shown := n.children[d.Run]
	if shown == nil { // it began before the session was resumed
		return
	}
	<-shown
	delete(n.children, d.Run)

	status, stop := statusFailed, "error"
	switch d.Outcome {
	case event.OutcomeCompleted:
		status, stop = statusCompleted, stopEndTurn
	case event.OutcomeCancelled:
		stop = stopCancelled
	}
	contents := []object{content(text(tail(d.Text, maxOutput)))}
	if n.session.client.Subagents != nil {
		contents = append(contents, object{"type": "session", "sessionId": d.Session})
		n.update("subagent_update", object{"sessionId": d.Session, "state": object{"state": "idle", "stopReason": stop}})
	}
	n.put(e, d.Run, object{"status": status, "content": contents})
}
