package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/mandate"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/store"
)

// remote reports whether the run is on a harness whose files and gate are another machine's.
func (j *Job) remote() bool { return j.harness != nil && j.harness.About.Remote }

// admitRemote refuses what a remote harness could only pretend to do.
func (j *Job) admitRemote() error {
	refuse := func(why, fix string) error {
		return &driver.Error{Code: event.CodeUnsupported, Err: errors.New(why), Fix: fix}
	}
	switch {
	case !j.remote():
	case j.gate.worktree.Path != "":
		return refuse("works in a folder of another server's, so it cannot keep to a worktree here",
			"Use a session without a worktree, or a harness on this machine.")
	case j.order.Exact: // as a run is that has come from another server, and might go back
		return refuse("is remote, and a run with exact rights is not passed on", "Choose a harness on this machine.")
	}
	return nil
}

// plansRemotely reports whether the other server puts a plan to the person, and carries it out.
func (j *Job) plansRemotely() bool {
	o := &j.order
	return j.remote() && o.Mode == planMode && !o.Role.SetsMode && slices.Contains(o.Attended, event.Plan)
}

// followRemotePlan leaves plan mode after a turn in which a plan was accepted and carried out.
func (j *Job) followRemotePlan(ctx context.Context) error {
	if !j.plansRemotely() || j.gate.accepted.Swap(nil) == nil {
		return nil
	}
	j.order.Mode = agentMode
	return errors.Join(j.Kin.LeavePlan(context.WithoutCancel(ctx)), j.gate.load())
}

// travelNews returns a note if some of those turns were done on other files than this one's.
func (j *Job) travelNews(missed []store.Run) []string {
	abroad := slices.ContainsFunc(missed, func(r store.Run) bool {
		h, err := j.Harnesses.Get(r.Harness)
		if err != nil {
			return false
		}
		then, now := h.Definition.Remote, j.harness.Definition.Remote
		return then.URL != now.URL || then.Dir != now.Dir
	})
	if !abroad {
		return nil
	}
	return []string{handover.Fence("note", "Some of those turns were done on another machine. Its files were not copied here, so look before you rely on one.")}
}

// A grant that another server has worded is stored after this mark, and holds
// only there. Otherwise that server could write itself rights on this machine.
func grantMark(harness string) string { return fmt.Sprintf("@%q ", harness) }

func isRemoteGrant(grant string) bool { return strings.HasPrefix(grant, "@") }

// remoteGrants returns those that were given on the requests of a harness.
func (g *gate) remoteGrants(harness string) (rules []string) {
	stored, _ := g.job.Store.Grants(g.run, g.root, g.project) // without them, it asks again
	for _, grant := range stored {
		if rule, ok := strings.CutPrefix(grant, grantMark(harness)); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

var _ mandate.Sink = (*sink)(nil)

func (s *sink) Mandate() mandate.Mandate {
	j := s.job
	o, p := j.gate.rights, *j.gate.policy.Load()
	if j.plansRemotely() {
		o = j.order.Rights
		p.Deny, _ = policy.ParseRules(o.Deny...) // the gate has read them all
	}
	m := mandate.Mandate{
		Permission: o.Permission, Planning: j.plansRemotely(), Safe: o.Safe, Only: o.Only, Trust: o.Trust,
		BestEffort: o.BestEffort && !j.standingIn(),
		NoLeaks:    !o.BestEffort && (j.standingIn() || j.order.Role.Imposed),
		MaxCost:    j.order.MaxCost, MaxTokens: j.order.MaxTokens, NativeTools: j.order.NativeTools, Raw: j.order.Raw,
	}
	m.Allow, m.Deny = p.Portable()
	m.Allow = append(m.Allow, j.gate.remoteGrants(s.link.harness.Name)...)
	return m
}

// answeredThere is the cause with which the wait for an answer ends, if another server has had one.
type answeredThere event.RequestResolved

func (answeredThere) Error() string { return "answered on another server" }

func (s *sink) Relay(ctx context.Context, r event.RequestOpened, settled <-chan event.RequestResolved) event.RequestResolved {
	ctx, done := s.atGate(ctx)
	defer done()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		select {
		case answer := <-settled:
			end(answeredThere(answer))
		case <-ctx.Done():
		}
	}()

	g, harness := s.job.gate, s.link.harness.Name
	if r.Kind != event.Approval {
		r.Grants = nil
		return g.ask(ctx, r)
	}
	if _, err := policy.ParseRules(r.Grants...); err != nil {
		r.Grants = nil
	}
	outcome := event.RequestResolved{Kind: r.Kind, Decision: event.Expired, Reason: reasonEnded}
	g.inTurn(ctx, func(ctx context.Context) {
		given := g.remoteGrants(harness)
		if len(r.Grants) > 0 && !slices.ContainsFunc(r.Grants, func(rule string) bool { return !slices.Contains(given, rule) }) {
			outcome.Decision, outcome.Reason = event.AllowOnce, ""
			return
		}
		var marked []string
		for _, rule := range r.Grants {
			marked = append(marked, grantMark(harness)+rule)
		}
		outcome = g.putGranting(ctx, r, marked)
	})
	return outcome
}
