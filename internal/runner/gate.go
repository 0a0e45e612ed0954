package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
)

// What the model is told of a denial.
const (
	reasonEnded      = "The turn has ended."
	reasonUnattended = "This needs approval, and nobody is there to give it. Go on without it, and say what was left undone."
	reasonDenied     = "The user denied this. Do not try it another way."
)

// A gate decides one run's tool calls.
type gate struct {
	job     *Job
	run     context.Context
	project string
	policy  atomic.Pointer[policy.Policy]
	// asking is full while a person is asked. They get one question at a time,
	// since an answer may cover the next.
	asking chan struct{}
}

func (j *Job) newGate(ctx context.Context) (*gate, error) {
	g := &gate{job: j, run: ctx, project: workspace.Root(j.Dir), asking: make(chan struct{}, 1)}
	return g, g.load()
}

// load builds the policy from the order and the grants.
func (g *gate) load() error {
	j := g.job
	grants, err := j.Store.Grants(g.run, j.Session, g.project)
	allow, allowErr := policy.ParseRules(slices.Concat(j.order.Allow, grants)...)
	deny, denyErr := policy.ParseRules(j.order.Deny...)
	safe, safeErr := policy.ParseRules(j.order.Safe...)
	if err := errors.Join(err, allowErr, denyErr, safeErr); err != nil {
		return err
	}
	g.policy.Store(&policy.Policy{
		Permission: j.order.Permission, Dir: j.Dir, Dirs: j.order.Dirs, ReadDirs: []string{j.FilesDir},
		Allow: allow, Deny: deny, Safe: safe,
	})
	return nil
}

func (g *gate) waiting() bool { return len(g.asking) > 0 }

func (g *gate) authorize(ctx context.Context, a driver.Action) driver.Verdict {
	if verdict, decided := g.decide(a); decided {
		return verdict
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.run, cancel)()
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return driver.Verdict{Reason: reasonEnded}
	}
	if verdict, decided := g.decide(a); decided {
		return verdict
	}
	return g.ask(ctx, a)
}

func (g *gate) decide(a driver.Action) (_ driver.Verdict, decided bool) {
	if g.run.Err() != nil {
		return driver.Verdict{Reason: reasonEnded}, true
	}
	outcome, reason := g.policy.Load().Decide(a)
	return driver.Verdict{Allow: outcome == policy.Allow, Reason: reason}, outcome != policy.Ask
}

func (g *gate) ask(ctx context.Context, a driver.Action) driver.Verdict {
	p := g.policy.Load()
	opened := event.RequestOpened{ID: store.NewID("req"), Kind: event.Approval, Tool: p.Resolve(a).Tool}
	for _, rule := range p.Grants(a) {
		opened.Grants = append(opened.Grants, rule.String())
	}
	if !g.job.out.Record(opened) {
		return driver.Verdict{Reason: reasonEnded}
	}

	answer := store.Answer{Decision: event.Deny, Reason: reasonUnattended}
	if g.job.order.Attended {
		var err error
		if answer, err = g.await(ctx, opened); err != nil {
			answer = store.Answer{Decision: event.Expired, Reason: reasonEnded}
		}
	}
	if answer.Decision == event.Deny {
		answer.Reason = cmp.Or(answer.Reason, reasonDenied)
	}
	logged := g.job.out.Record(event.RequestResolved{
		ID: opened.ID, Kind: opened.Kind, Decision: answer.Decision, Reason: answer.Reason, Unattended: !g.job.order.Attended,
	})
	// The approval is on disk before it has any effect.
	allow := logged && answer.Decision.Allows() && g.job.Log.Flush() == nil && ctx.Err() == nil
	return driver.Verdict{Allow: allow, Reason: answer.Reason}
}

// await waits for the answer to a request, and keeps the grants that it gives.
func (g *gate) await(ctx context.Context, opened event.RequestOpened) (answer store.Answer, err error) {
	j := g.job
	if err := j.Log.Flush(); err != nil {
		return answer, err
	}
	for {
		called := j.Bell.Called()
		if answer, err = j.Store.Answered(ctx, j.Session, opened.ID); err != nil {
			return answer, err
		}
		if answer.Decision != "" {
			break
		}
		select {
		case <-called:
		case <-ctx.Done():
		}
	}
	holder, lasting := map[event.Decision]string{event.AllowSession: j.Session, event.AllowAlways: g.project}[answer.Decision]
	if !lasting {
		return answer, nil
	}
	if err := j.Store.Grant(ctx, holder, opened.Grants); err != nil {
		return answer, err
	}
	return answer, g.load()
}

// weigh returns what the person must be told of a leak, or why the run is refused.
func (g *gate) weigh(leak driver.Leak) (warning string, err error) {
	name, o := g.job.harness.Name, g.job.order
	promise := "the permission mode " + string(o.Permission)
	if o.Permission == driver.Ask || o.Permission == driver.Auto {
		promise = "the deny rules"
	}
	switch judgement := g.policy.Load().Judge(leak); {
	case judgement == policy.Harmless:
		return "", nil
	case judgement == policy.Leaky:
		return fmt.Sprintf("%s %s.", name, leak.Reason), nil
	case o.BestEffort:
		return fmt.Sprintf("%s %s, so %s may not hold.", name, leak.Reason, promise), nil
	}
	return "", &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("cannot keep %s, because it %s", promise, leak.Reason),
		Fix:  "Choose another harness, or pass --best-effort to run anyway.",
	}
}
