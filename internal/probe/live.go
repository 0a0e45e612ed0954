package probe

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/probe/live"
	"github.com/reins/reins/internal/proc"
)

// A Quote is what a live probe would spend. Nothing has been, yet.
type Quote struct {
	*Subject
	// Prompts is the most that it sends.
	Prompts int
	// Auth names what would pay, and Model the configured one. Either may be empty.
	Auth, Model string

	status driver.Status
	plan   live.Plan
}

// Quote plans a live probe of those features, or of all. It returns a
// [*reins.Error] unless the harness is ready on the user's own login.
func (s *Subject) Quote(ctx context.Context, only []driver.Feature) (*Quote, error) {
	if s.About.Remote {
		return nil, invalidError(fmt.Sprintf("a live probe judges by files, and those of %s are another server's; run `reins probe %s --live` there",
			s.Name, s.harness.Definition.Remote.Harness))
	}
	if err := s.Checks(only); err != nil {
		return nil, err
	}
	plan := live.NewPlan(s.About.Claims, only)
	if len(plan.Features()) == 0 {
		return nil, invalidError(fmt.Sprintf("a live probe of %s cannot judge that; it judges %s", s.Name,
			strings.Trim(fmt.Sprint(live.NewPlan(s.About.Claims, nil).Features()), "[]")))
	}
	status := s.status(ctx)
	if status.State != driver.Ready {
		return nil, s.unready(status)
	}
	return &Quote{s, plan.Prompts(), status.Auth, s.harness.Definition.Model, status, plan}, nil
}

// Spend runs the live probe, with the user's login and settings, in workspaces of
// its own. The quote has settled opts.Only.
func (q *Quote) Spend(ctx context.Context, opts Options) (Result, error) {
	s := q.Subject
	command, path, err := s.program()
	if err != nil {
		return Result{}, err
	}
	def := s.harness.Definition
	harness := reins.Harness{
		Driver: s.About.Name, Command: command, Args: def.Args, Model: def.Model, Effort: def.Effort,
		Endpoint: reins.Endpoint(def.Endpoint), Env: def.Env, UnsetEnv: def.UnsetEnv, Options: def.Options, Writable: def.Writable,
	}
	return s.conduct(ctx, opts, func(dir string, n *notebook) error {
		n.Live, n.Version = true, n.redactor.Text(q.status.Version)
		model, err := q.plan.Play(ctx, live.Stage{
			Dir: dir, Name: s.Name, Driver: s.bench.drivers[s.About.Name], Harness: harness,
			Env: proc.Environ(s.bench.env, path), Status: q.status, Limits: s.bench.Limits,
		}, n.add)
		n.Model = n.redactor.Text(model)
		return err
	})
}
