package probe

import (
	"context"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/launch"
)

// An envoy is a driver whose harness is on the bench of another server.
type envoy interface {
	Features(context.Context, driver.Harness) (rest.FeatureSheet, error)
	// Check has that server run its scripted probe.
	Check(ctx context.Context, h driver.Harness, only []driver.Feature, found func(evidence.Finding)) error
}

// Remotes lists the harnesses that run under another server.
func (b *Bench) Remotes() []string {
	return slices.DeleteFunc(b.Names(), func(name string) bool {
		h, err := b.harnesses.Get(name)
		return err != nil || !h.About.Remote
	})
}

// relaySurvey replaces a remote harness's answers with those of its server. If
// that cannot be asked, they stay without evidence.
func (s *Subject) relaySurvey(ctx context.Context, v *Survey) {
	ctx, cancel := context.WithTimeout(ctx, s.bench.startLimit)
	defer cancel()
	err := launch.Consult(ctx, s.harness, func(e envoy, h driver.Harness) error {
		v.Backstop = Backstop{Note: "Only the other server's counts."}
		there, err := e.Features(ctx, h)
		if err == nil {
			v.Sheet, v.Scriptable, v.Backstop = v.Relay(s.About.Claims, there.Sheet), there.Scriptable, Backstop(there.Backstop)
		}
		return err
	})
	if err != nil {
		v.Problems = append(v.Problems, s.harness.Explain(err))
	}
}

// relayProbe has the harness's own server probe it, and keep the evidence. What
// the link does not carry is left out.
func (s *Subject) relayProbe(ctx context.Context, opts Options) (Result, error) {
	only := slices.Clone(opts.Only)
	if len(only) == 0 {
		only = evidence.Features()
	}
	only = slices.DeleteFunc(only, func(f driver.Feature) bool { return s.About.Claims[f].Reach == "" })
	n := &notebook{evidence.NewRecord(s.Name, s.About.Name, s.status(ctx).Version), opts, evidence.NewRedactor(s.secrets())}
	err := launch.Consult(ctx, s.harness, func(e envoy, h driver.Harness) error { return e.Check(ctx, h, only, n.add) })
	if err != nil {
		err = &reins.Error{Code: launch.Code(err), Message: s.harness.Explain(err)}
	}
	if len(n.Findings) == 0 && err != nil {
		return Result{}, err
	}
	n.Platform = "" // which only that server knows
	return Result{Record: n.Record}, err
}
