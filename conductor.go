package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// A Conductor is a run as the work of [Session.Conduct] holds it. It is safe for
// concurrent use.
type Conductor struct {
	session *Session
	podium  runner.Podium
	// fallback finds a harness for tasks that name none, in a run that has none.
	fallback func() (string, error)
	// hiring keeps two tasks from both creating the session of one agent.
	hiring sync.Mutex
}

func newConductor(ctx context.Context, s *Session, podium runner.Podium) *Conductor {
	return &Conductor{session: s, podium: podium, fallback: sync.OnceValues(func() (string, error) { return s.rt.defaultHarness(ctx) })}
}

// A Task is one turn of a subagent's.
type Task struct {
	// Agent names the subagent. A name that the session has had continues that
	// conversation, as the same expert and on the same harness unless others are named.
	Agent string
	// Prompt takes no attachments, and its settings can only narrow the run's rights.
	// If the agent has had its Key, no new turn is begun: one that ended gives its
	// result again, and one that was cut short is carried on.
	Prompt
	// Dir is the workspace of a new subagent, if not the session's. Worktree gives it a copy of that.
	Dir      string
	Worktree bool
}

// A TaskResult is what came of a [Task]. All but the Result is set for a turn that failed too.
type TaskResult struct {
	Result
	Session, Run string
	// Dir is the subagent's workspace.
	Dir string
}

// Delegate does a task, and fails as [Run.Result] does. If ctx ends, the turn is cancelled.
func (c *Conductor) Delegate(ctx context.Context, t Task) (TaskResult, error) {
	if t.Agent == "" || strings.Contains(t.Agent, "/") || len(t.Attachments) > 0 {
		return TaskResult{}, invalid("a task needs an agent whose name has no slash, and takes no attachments")
	}
	order, err := c.order(ctx, t)
	if err != nil {
		return TaskResult{}, err
	}
	s, err := c.hire(ctx, t, order)
	if err != nil {
		return TaskResult{}, err
	}
	run, parcel, err := s.reattach(ctx, t.Key, &order)
	if err == nil && run == nil {
		// A run that is queued must be followed, whatever becomes of this call.
		if run, err = s.enqueue(context.WithoutCancel(ctx), order, "", parcel); err == nil {
			c.podium.Follow(ctx, t.Agent, child{run, order.Harness})
		}
	}
	if err != nil {
		return TaskResult{Session: s.id, Dir: s.dir}, err
	}
	result, err := run.Result(c.podium.Term())
	return TaskResult{result, s.id, run.id, s.dir}, err
}

func (c *Conductor) order(ctx context.Context, t Task) (order runner.Order, err error) {
	rt := c.session.rt
	if err := cmp.Or(ctx.Err(), rt.Check(t.Prompt)); err != nil {
		return order, err
	}
	s, err := c.settings(ctx, t)
	if err != nil {
		return order, err
	}
	order = c.podium.Order(t.Agent, hub.Task{Harness: s.Harness, Model: s.Model, Effort: s.Effort, Prompt: t.Text, Schema: t.Schema})
	order.TimeoutNS = int64(t.Timeout)
	order.MaxCost, order.MaxTokens = cmp.Or(s.MaxCost, order.MaxCost), cmp.Or(s.MaxTokens, order.MaxTokens)
	order.Instructions = strings.TrimSpace(order.Instructions + "\n\n" + s.Instructions)
	casting := backstage.CastingIn(ctx)
	order.Pinned = casting.Pinned
	if s.Fallback != nil {
		if order.Fallback, err = rt.standbys(s.Fallback, saved{}); err != nil {
			return order, err
		}
	}
	if err := rt.dress(ctx, &order, c.session.dir, s); err != nil {
		return order, err
	}
	if casting.Project && s.Harness != "" {
		if err := rt.impose(ctx, &order, c.session.dir); err != nil {
			return order, err
		}
	}
	order.Rights, _ = order.Under(s.Permission)
	order.Deny = slices.Concat(order.Deny, s.Deny)
	order.Restrain(string(s.Mode))
	if order.Harness == "" {
		if order.Harness, err = c.fallback(); err != nil {
			return order, err
		}
	}
	err = rt.complete(&order)
	return order, err
}

// settings returns the task's, with what its agent is already where they are silent.
func (c *Conductor) settings(ctx context.Context, t Task) (Settings, error) {
	s, err := c.session.rt.check(t.Settings)
	if err != nil {
		return s, err
	}
	if len(s.Allow)+len(s.AddDirs) > 0 || s.Trust {
		return s, invalid("a task can only narrow the run's rights; give allow rules, folders and trust to the run")
	}
	record, err := c.session.rt.store.Child(ctx, c.session.id, t.Agent)
	if errors.Is(err, ErrNotFound) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	info, err := describe(record)
	was := info.Settings
	if s.Expert+s.Team == "" {
		s.Expert, s.Team = was.Expert, was.Team
	}
	if s.sameRole(was) && cmp.Or(s.Harness, was.Harness) == was.Harness {
		s.Harness, s.Model, s.Effort = was.Harness, cmp.Or(s.Model, was.Model), cmp.Or(s.Effort, was.Effort)
	}
	return s, err
}

// hire finds or creates the session of a task's agent.
func (c *Conductor) hire(ctx context.Context, t Task, order runner.Order) (*Session, error) {
	c.hiring.Lock()
	defer c.hiring.Unlock()
	rt := c.session.rt
	record, err := rt.store.Child(ctx, c.session.id, t.Agent)
	if errors.Is(err, ErrNotFound) {
		var dir string
		if dir, err = folder(cmp.Or(t.Dir, c.session.dir)); err == nil {
			record, err = kin{c.session}.adopt(ctx, store.Session{Agent: t.Agent, Dir: dir}, order, t.Worktree)
		}
	} else if err == nil {
		err = rt.handle(record).assume(ctx, order)
	}
	if err != nil {
		return nil, err
	}
	return rt.handle(record), nil
}

// reattach returns the run that ended the task with that key. If none has, it
// readies the order and the parcel of the next try, each of which has a key of its own.
func (s *Session) reattach(ctx context.Context, key string, order *runner.Order) (*Run, store.Parcel, error) {
	if key == "" {
		return nil, store.Parcel{}, nil
	}
	for try := 1; ; try++ {
		parcel := store.Parcel{Key: fmt.Sprint(key, "#", try)}
		run, err := s.earlier(ctx, parcel)
		if errors.Is(err, ErrNotFound) {
			return nil, parcel, nil
		} else if err != nil {
			return nil, parcel, err
		}
		_, err = run.Result(ctx)
		switch failure, failed := errors.AsType[*Error](err); {
		case errors.Is(err, ErrCancelled), failed && failure.Code == event.CodeInterrupted:
			order.Resumed = true
		case err == nil, failed:
			return run, parcel, nil
		default:
			return nil, parcel, err
		}
	}
}

// tidy clears away the subagents' worktrees that hold no work, and tells of the
// others. Until the run has completed, another task may need them.
func (c *Conductor) tidy(ctx context.Context) error {
	rt := c.session.rt
	agents, err := rt.store.Children(ctx, c.session.id)
	for _, agent := range agents {
		if agent.Worktree.Path == "" {
			continue
		}
		if left := (child{run: rt.handle(agent).Run("")}).Leftovers(ctx); left != "" {
			err = errors.Join(err, c.Record(event.Notice{
				Topic: "worktree",
				Text:  fmt.Sprintf("%s has ended. %s To merge them: reins worktree merge %s", agent.Agent, left, agent.ID),
			}))
		}
	}
	return err
}
