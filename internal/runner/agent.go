package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/store"
)

// Kin is the session, as a run needs it beyond its own log.
type Kin interface {
	Scheduler
	// Delegate submits an order to a subagent's session, which it creates if the
	// record has no ID. It returns nil if the text joined a run in progress.
	Delegate(ctx context.Context, agent store.Session, o Order, task hub.Task) (Child, error)
	// Merge brings in the work in a subagent's worktree, and reports on it.
	Merge(ctx context.Context, agent store.Session, gate EditGate) (string, error)
	// MoveIn fails if the session's files are with another home of a shared store.
	MoveIn(context.Context) error
	// MendWorktree brings back the session's worktree if it is gone, and says so.
	MendWorktree(context.Context, Rights) (news string, err error)
	// LeavePlan returns the session to agent mode.
	LeavePlan(context.Context) error
}

// A Child is a run of a subagent's.
type Child interface {
	// Started returns its Session, Run and Harness.
	Started() event.AgentStarted
	// Settled yields its events but for deltas, waiting for each.
	Settled(context.Context) iter.Seq2[event.Event, error]
	Answer(ctx context.Context, request string, a store.Answer) error
	Stop(context.Context, store.Stop) error
	// Leftovers says what work the ended run has left in a worktree, if any.
	Leftovers(context.Context) string
}

func (h host) Delegate(ctx context.Context, task hub.Task) (hub.Delegation, error) {
	t := h.tree
	if task = h.order.Role.forMember(task); task.Member {
		t.hiring.Lock()
		defer t.hiring.Unlock()
	}
	agent, err := h.enlist(ctx, task)
	if err != nil {
		return hub.Delegation{}, err
	}
	o := h.forChild(task, agent.Agent)
	given := hub.Delegation{Name: agent.Agent}
	child, err := h.Kin.Delegate(ctx, agent, o, task)
	if child == nil {
		t.discharge(o.Parent.Path)
		return given, err
	}
	started := child.Started()
	started.Name, started.Call, started.Background = agent.Agent, task.Call, task.Background
	h.out.Record(started)
	given.Await = func(ctx context.Context) (string, error) {
		defer t.discharge(o.Parent.Path)
		return h.follow(ctx, child, started, o.Parent.Path)
	}
	return given, nil
}

// enlist finds or names the task's subagent, and counts it as working if the limits allow.
func (j *Job) enlist(ctx context.Context, task hub.Task) (store.Session, error) {
	t, limits, above := j.tree, j.Commons.Subagents, j.order.Parent.Path
	if depth := len(strings.FieldsFunc(above, func(r rune) bool { return r == '/' })); depth >= limits.Depth {
		return store.Session{}, fmt.Errorf("subagents go at most %d deep (subagents.depth in config.toml); do this yourself", limits.Depth)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	children, err := j.Store.Children(ctx, j.Session)
	if err != nil {
		return store.Session{}, err
	}
	names := agentNames(children)

	agent := store.Session{Agent: agentName(cmp.Or(task.Name, task.Expert, task.Team, task.Harness))}
	taken := slices.Clone(names)
	for _, m := range j.order.Role.Members {
		if !slices.Contains(taken, m.Name) {
			taken = append(taken, m.Name)
		}
	}
	switch i := slices.Index(names, agent.Agent); {
	case i >= 0 && (task.FollowUp || task.Member):
		agent = children[i]
	case task.Member:
	case task.FollowUp:
		return agent, noSubagent(task.Name, taken)
	default:
		for n, wish := 2, agent.Agent; slices.Contains(taken, agent.Agent) || t.working[path.Join(above, agent.Agent)] > 0; n++ {
			agent.Agent = fmt.Sprint(wish, "-", n)
		}
	}
	at := path.Join(above, agent.Agent)
	if t.working[at] == 0 && len(t.working) >= limits.AtOnce {
		return agent, fmt.Errorf("at most %d subagents work at once (subagents.at_once in config.toml); wait for one to finish", limits.AtOnce)
	}
	t.working[at]++
	return agent, nil
}

func agentNames(children []store.Session) []string {
	names := make([]string, len(children))
	for i, c := range children {
		names[i] = c.Agent
	}
	return names
}

func noSubagent(name string, names []string) error {
	return fmt.Errorf("there is no subagent %q; yours are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

func (t *tree) discharge(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.working[path]--; t.working[path] == 0 {
		delete(t.working, path)
	}
}

// agentName makes a short name, fit for a path, of whatever a model wishes.
func agentName(wish string) string {
	const longest = 48
	name := []rune(cmp.Or(expert.Name(wish), "agent"))
	return string(name[:min(len(name), longest)])
}

// forChild returns a subagent's order. Its rights are this run's, or fewer.
func (j *Job) forChild(task hub.Task, name string) Order {
	own := j.order.inForce()
	o := Order{
		Harness: cmp.Or(task.Harness, own.Harness), Model: task.Model, Effort: task.Effort,
		Fallback: own.Fallback, WaitForReset: own.WaitForReset,
		Rights: own.Rights, Mode: agentMode, Attended: own.Attended, Wait: own.Wait, Raw: own.Raw, NativeTools: own.NativeTools,
		Pinned: own.Pinned, Teams: own.Teams,
		MCP: own.MCP, Instructions: own.Instructions, Text: task.Prompt, Schema: task.Schema,
		Parent: event.Parent{Session: j.Session, Run: j.ID, Path: path.Join(own.Parent.Path, name)},
		Root:   own.root(j.Session), Call: task.Call, ParentHarness: own.Harness,
		// So that a harness that cannot keep them is refused.
		MaxCost: own.MaxCost, MaxTokens: own.MaxTokens,
	}
	if o.Harness == own.Harness {
		o.Model, o.Effort = cmp.Or(o.Model, own.Model), cmp.Or(o.Effort, own.Effort)
	}
	if task.ReadOnly {
		o.Rights = o.Narrowed()
	}
	return o
}

// follow sees a subagent's run through, and returns its answer.
func (j *Job) follow(ctx context.Context, child Child, started event.AgentStarted, path string) (string, error) {
	end := j.attend(ctx, child, started, path)
	answer := end.Text
	if left := child.Leftovers(j.Term); left != "" {
		j.notice("worktree", "Subagent %s has ended. %s To merge them yourself: reins worktree merge %s", started.Name, left, started.Session)
		answer += "\n\n" + left + " To take its work, call agent_merge."
	}
	if end.Outcome != event.OutcomeCompleted {
		return "", errors.New(answer)
	}
	return answer, nil
}

// attend logs the end of a subagent's run. Until then its usage and requests
// become this run's, and it stops when ctx ends.
func (j *Job) attend(ctx context.Context, child Child, started event.AgentStarted, path string) event.AgentFinished {
	j.delegating.Add(1)
	defer j.delegating.Add(-1)
	lasting := j.Term // a lapse ends the subagent's run too, and must not read as a cancel
	// If the store fails, so does the reading of events.
	defer context.AfterFunc(ctx, func() { _ = child.Stop(lasting, store.Interrupt) })()
	defer context.AfterFunc(j.patience, func() { _ = child.Stop(lasting, store.Kill) })()
	requests := j.newRelay(child, path)
	defer requests.close()

	end := event.AgentFinished{Name: started.Name, Session: started.Session, Run: started.Run, Outcome: event.OutcomeCancelled}
	for e, err := range child.Settled(lasting) {
		if _, asks := e.Data.(event.RequestOpened); err == nil && (asks || e.Ends()) {
			e, err = j.Store.Expand(lasting, e)
		}
		if err != nil {
			end.Text = err.Error()
			break
		}
		switch d := e.Data.(type) {
		case event.RequestOpened:
			requests.opened(ctx, d)
		case event.RequestResolved:
			requests.resolved(d)
		case event.UsageUpdated:
			j.out.Charge(event.Usage(d).Sub(end.Usage))
			end.Usage = event.Usage(d)
			j.keepBudget()
		case event.RunCompleted:
			end.Outcome, end.Text = event.OutcomeCompleted, cmp.Or(string(d.Output), d.Text)
		case event.RunFailed:
			end.Outcome, end.Text = event.OutcomeFailed, d.Message
		case event.RunCancelled:
			end.Text = "It was cancelled."
		}
	}
	j.out.Record(end)
	return end
}
