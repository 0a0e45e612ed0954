package reins

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// kin is a session as its runs need it.
type kin struct{ *Session }

func (k kin) LeavePlan(ctx context.Context) error {
	_, err := k.save(ctx, func(v *saved) error {
		if v.Mode == ModePlan {
			v.Mode = ModeAgent
		}
		return nil
	})
	return err
}

func (k kin) Delegate(ctx context.Context, agent store.Session, order runner.Order, task hub.Task) (runner.Child, error) {
	chosen := Settings{Expert: task.Expert, Team: task.Team, Harness: task.Harness, Model: task.Model, Effort: task.Effort}
	err := k.rt.Check(Prompt{Text: order.Text, Schema: order.Schema, Settings: chosen})
	if err != nil {
		return nil, err
	}
	if agent.ID != "" && !task.Member { // it stays what it was started as, while a member is what its team says
		info, err := describe(agent)
		if err != nil {
			return nil, err
		}
		chosen = info.Settings.changes(Settings{})
		order.Harness, order.Model, order.Effort = chosen.Harness, chosen.Model, chosen.Effort
		if info.Settings.Permission == ReadOnly {
			order.Rights = order.Narrowed()
		}
	}
	if err := k.rt.dress(ctx, &order, k.dir, chosen); err != nil {
		return nil, err
	}
	if err := k.rt.complete(&order); err != nil {
		return nil, err
	}
	if agent.ID == "" {
		agent, err = k.adopt(ctx, store.Session{Agent: agent.Agent, Dir: k.dir}, order, task.Worktree)
	} else if task.Member {
		err = k.rt.handle(agent).assume(ctx, order)
	}
	if err != nil {
		return nil, err
	}

	s := k.rt.handle(agent)
	pending, err := s.Pending(ctx)
	if err != nil {
		return nil, err
	}
	// A run that is queued must be followed, whatever becomes of this call.
	ctx = context.WithoutCancel(ctx)
	var run *Run
	if len(pending) > 0 && pending[0].givenBy(ctx, order.Parent) {
		run, err = pending[0].steer(ctx, order)
	} else {
		run, err = s.enqueue(ctx, order, "", store.Parcel{})
	}
	if run == nil || err != nil {
		return nil, err
	}
	return child{run, order.Harness}, nil
}

// complete adds to a subagent's order what its harness's definition says.
func (rt *Runtime) complete(order *runner.Order) error {
	h, err := rt.harness(order.Harness)
	if err != nil {
		return err
	}
	order.Model, order.Effort = cmp.Or(order.Model, h.Definition.Model), cmp.Or(order.Effort, h.Definition.Effort)
	order.Fingerprint = rt.fingerprint(h)
	return nil
}

// assume keeps the role and the harness that a subagent's order gives it.
func (s *Session) assume(ctx context.Context, order runner.Order) error {
	_, err := s.save(ctx, func(v *saved) error {
		v.Expert, v.Team = order.Role.Expert, order.Role.Team
		v.choose(Settings{Harness: order.Harness, Model: order.Model, Effort: order.Effort})
		return nil
	})
	return err
}

// givenBy reports whether the run is that parent's, and so has no more rights than it.
func (r *Run) givenBy(ctx context.Context, parent event.Parent) bool {
	order, err := runner.ReadOrder(ctx, r.session.rt.store, r.session.id, r.id)
	return err == nil && order.Parent == parent
}

// adopt creates a subagent's session with that Agent and Dir, and with settings
// that let a person carry it on.
func (k kin) adopt(ctx context.Context, record store.Session, order runner.Order, worktree bool) (store.Session, error) {
	settings := Settings{Harness: order.Harness, Model: order.Model, Effort: order.Effort, Instructions: order.Instructions}
	settings.Expert, settings.Team = order.Role.Expert, order.Role.Team
	if order.Permission != Auto {
		settings.Permission = order.Permission
	}
	settings.Deny = slices.Clone(order.Deny)
	text, err := wire.Marshal(saved{Settings: settings})
	if err != nil {
		return store.Session{}, err
	}
	record.ID, record.Settings, record.Parent = store.NewID(sessionPrefix), string(text), k.id
	if worktree && order.Permission != ReadOnly { // which promises that the repository gets no branch
		if err := k.rt.isolate(ctx, &record, order.Rights); err != nil {
			return store.Session{}, err
		}
	}
	if err := k.rt.store.Create(ctx, record); err != nil {
		return store.Session{}, k.rt.retract(ctx, record, err)
	}
	return record, nil
}

// A child is a subagent's run as its parent's needs it.
type child struct {
	run     *Run
	harness string
}

func (c child) Started() event.AgentStarted {
	return event.AgentStarted{Session: c.run.session.id, Run: c.run.id, Harness: c.harness}
}

func (c child) Settled(ctx context.Context) iter.Seq2[event.Event, error] {
	return c.run.events(ctx, true)
}

func (c child) Stop(ctx context.Context, how store.Stop) error { return c.run.stop(ctx, how) }

func (c child) Answer(ctx context.Context, request string, a store.Answer) error {
	return c.run.session.Answer(ctx, request, Reply(a))
}
