package reins

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/runner"
)

// A Cooldown is a time for which a harness is expected to refuse work. A run that
// has a fallback skips the harness meanwhile.
type Cooldown struct {
	// Cause is [event.CodeRateLimited] or [event.CodeOverloaded].
	Cause event.Code `json:"cause"`
	Until time.Time  `json:"until"`
	// Estimated is set if the harness did not tell when it resets.
	Estimated bool `json:"estimated,omitzero"`
}

// cooldown returns nil if the harness has none.
func (rt *Runtime) cooldown(ctx context.Context, h *launch.Harness) *Cooldown {
	c, err := rt.store.Cooldown(ctx, h.Name, h.Identity())
	if err != nil || c.Cause == "" { // a probe has more to say than that the store is unwell
		return nil
	}
	return &Cooldown{Cause: c.Cause, Until: c.Until.UTC(), Estimated: !c.Told}
}

// checkFallback returns the names without blanks and repeats, or the first that is
// unknown. It keeps a list that is empty apart from none.
func (rt *Runtime) checkFallback(names []string) ([]string, error) {
	tidy := slices.Clone(names[:0])
	for _, name := range names {
		if name = strings.TrimSpace(name); name == "" || slices.Contains(tidy, name) {
			continue
		}
		// One whose table in config is wrong is skipped when its turn comes.
		if _, err := rt.harnesses.Get(name); err != nil && !slices.Contains(rt.Harnesses(), name) {
			return nil, invalid("fallback: %v", err)
		}
		tidy = append(tidy, name)
	}
	return tidy, nil
}

// standbys returns a run's fallbacks, each with the model and effort that the
// session last chose for it, or else its own.
func (rt *Runtime) standbys(names []string, own saved) (standbys []runner.Standby, err error) {
	tidy, err := rt.checkFallback(names)
	if err != nil && slices.Equal(names, rt.config.Fallback) {
		err = invalidError{rt.config.Errorf([]string{"fallback"}, "%v", err)}
	}
	for _, name := range tidy {
		if rt.onlyFallbacks != nil && !slices.Contains(rt.onlyFallbacks, name) {
			continue
		}
		standby := runner.Standby{Harness: name}
		if h, err := rt.harnesses.Get(name); err == nil {
			standby.Identity = h.Identity()
			standby.Model = cmp.Or(own.Left[name].Model, h.Definition.Model)
			standby.Effort = cmp.Or(own.Left[name].Effort, h.Definition.Effort)
		}
		standbys = append(standbys, standby)
	}
	return standbys, err
}

// definesOtherwise reports whether a fallback is not here what it was to the submitter.
func (rt *Runtime) definesOtherwise(s runner.Standby) bool {
	if h, err := rt.harnesses.Get(s.Harness); err == nil {
		return h.Identity() != s.Identity
	}
	return s.Identity != ""
}
