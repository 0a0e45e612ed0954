package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
)

// A gate decides one run's tool calls.
type gate struct {
	job     *Job
	run     context.Context
	project string
	// worktree is the one that holds the workspace, if any does.
	worktree store.Worktree
	// root is the session that holds the run's grants, and rights are those in force.
	// They are copies, as background work reads them while the order changes harness.
	root   string
	rights Rights
	policy atomic.Pointer[policy.Policy]
	// asking is full while a person is asked.
	asking chan struct{}
	// accepted is the plan that ends plan mode, if the person's last word on one was yes.
	accepted atomic.Pointer[string]
}

func (j *Job) newGate(ctx context.Context) (*gate, error) {
	top := workspace.Root(j.Dir)
	w, err := j.Store.WorktreeAt(ctx, top)
	if err != nil {
		return nil, err
	}
	g := &gate{job: j, run: ctx, project: cmp.Or(w.Project, top), worktree: w, asking: make(chan struct{}, 1)}
	g.root = j.order.root(j.Session)
	return g, g.load()
}

// load takes the rights from the order, and builds the policy.
func (g *gate) load() error {
	g.rights = g.job.order.inForce().Rights
	return g.reload()
}

// reload builds the policy from the rights and the grants.
func (g *gate) reload() error {
	j, o := g.job, g.rights
	project := g.project
	if o.Exact {
		project = g.root
	}
	grants, err := j.Store.Grants(g.run, g.root, project)
	allow, allowErr := policy.ParseRules(slices.Concat(o.Allow, slices.DeleteFunc(grants, isRemoteGrant))...)
	deny, denyErr := policy.ParseRules(o.Deny...)
	safe, safeErr := policy.ParseRules(o.Safe...)
	if err := errors.Join(err, allowErr, denyErr, safeErr); err != nil {
		return err
	}
	g.policy.Store(&policy.Policy{
		Permission: o.Permission, Dir: j.Dir, Dirs: o.Dirs, ReadDirs: []string{j.FilesDir},
		Worktree: g.worktree.Path, Originals: g.originals(),
		Allow: allow, Deny: deny, Safe: safe, Only: o.Only,
	})
	return nil
}

// during returns a context that ends with ctx or the run.
func (g *gate) during(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(g.run, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (g *gate) waiting() bool { return len(g.asking) > 0 }

func (g *gate) authorize(ctx context.Context, a driver.Action) driver.Verdict {
	verdict := driver.Verdict{Reason: reasonEnded}
	if ctx.Err() != nil {
		return verdict
	}
	if verdict, decided := g.decide(a); decided {
		return verdict
	}
	g.inTurn(ctx, func(ctx context.Context) {
		// An earlier answer, here or elsewhere in the tree, may cover it.
		var decided bool
		if g.reload() != nil {
			return
		}
		if verdict, decided = g.decide(a); !decided {
			verdict = g.approve(ctx, a)
		}
	})
	return verdict
}

func (g *gate) decide(a driver.Action) (_ driver.Verdict, decided bool) {
	if g.run.Err() != nil {
		return driver.Verdict{Reason: reasonEnded}, true
	}
	outcome, reason := g.policy.Load().Decide(a)
	return driver.Verdict{Allow: outcome == policy.Allow, Reason: reason}, outcome != policy.Ask
}

func (g *gate) approve(ctx context.Context, a driver.Action) driver.Verdict {
	p := g.policy.Load()
	request := event.RequestOpened{Kind: event.Approval, Tool: p.Resolve(a).Tool}
	for _, rule := range p.Grants(a) {
		request.Grants = append(request.Grants, rule.String())
	}
	outcome := g.put(ctx, request)
	return driver.Verdict{Allow: outcome.Decision.Allows(), Reason: outcome.Reason}
}

// grant keeps the rules of an approval, if the decision is one that lasts.
func (g *gate) grant(ctx context.Context, d event.Decision, rules []string) error {
	j := g.job
	holder, lasting := map[event.Decision]string{event.AllowSession: g.root, event.AllowAlways: g.project}[d]
	if !lasting {
		return nil
	}
	if d == event.AllowAlways {
		rules = slices.Clone(rules)
		for i, rule := range rules {
			rules[i] = g.policy.Load().ForProject(rule)
		}
	}
	if err := j.Store.Grant(ctx, holder, rules); err != nil {
		return err
	}
	return g.reload()
}

// weigh returns what the person must be told of a leak, or why the run is refused.
func (g *gate) weigh(leak driver.Leak, c confinement) (warning string, err error) {
	j, o := g.job, g.rights
	name := j.harness.Name
	promise := "the permission mode " + string(o.Permission)
	if o.Permission == driver.Ask || o.Permission == driver.Auto || c.held {
		promise = "the deny rules"
	}
	p := *g.policy.Load()
	p.Confined = c.held
	judgement := p.Judge(leak)
	// The person puts up with the leaks of a harness that they chose, not with another's.
	needsConsent := judgement == policy.Leaky && !o.BestEffort && (slices.Contains(leak.Kinds, event.Edit) || slices.Contains(leak.Kinds, event.Shell))
	unchosen := func(fix string) error {
		return &driver.Error{
			Code: event.CodeUnsupported, Fix: fix, Err: fmt.Errorf("cannot keep the permission mode %s, because it %s", o.Permission, leak.Reason),
		}
	}
	switch {
	case judgement == policy.Harmless:
		return "", nil
	case needsConsent && j.standingIn() && j.harness.About.Name != j.roster[0].harness.About.Name:
		return "", unchosen("Pass --best-effort to fall back to it anyway.")
	case needsConsent && o.NoLeaks:
		return "", unchosen("Choose that harness yourself, or pass --best-effort, to use it anyway.")
	case needsConsent && j.order.Role.Imposed:
		return "", unchosen("A file of this project names that harness. Run `reins trust`, or pass --best-effort, to use it anyway.")
	case judgement == policy.Leaky:
		return fmt.Sprintf("%s %s.", name, leak.Reason), nil
	case o.BestEffort && !j.standingIn():
		return fmt.Sprintf("%s %s, so %s may not hold.", name, leak.Reason, promise), nil
	}
	err = fmt.Errorf("cannot keep %s, because it %s", promise, leak.Reason)
	if c.obstacle != nil {
		err = fmt.Errorf("%w. A sandbox would hold it, but %w", err, c.obstacle)
	}
	refusal := &driver.Error{Code: event.CodeUnsupported, Err: err}
	if !j.standingIn() {
		refusal.Fix = "Choose another harness, or pass --best-effort to run anyway."
	}
	if role := j.order.Role; role.Expert+role.Team != "" && c.held && o.Permission == driver.ReadOnly && slices.Contains(o.Deny, string(event.Shell)) {
		refusal.Fix = strings.TrimSpace(refusal.Fix + " An expert that only its file makes read-only is denied the shell; --permission readonly gives it a sandboxed one.")
	}
	return "", refusal
}
