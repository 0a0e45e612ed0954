package probe

import (
	"context"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/sandbox"
)

// A Survey answers every feature for a harness on this machine.
type Survey struct {
	evidence.Sheet
	State driver.State `json:"state"`
	// Scriptable is set if a probe needs no account.
	Scriptable bool `json:"scriptable"`
	// Backstop is that of the machine on which the harness runs.
	Backstop Backstop `json:"backstop"`
}

// A Backstop is the OS sandbox that holds a harness to readonly where its own
// levers cannot.
type Backstop struct {
	// Name is empty if this machine has none.
	Name string `json:"name,omitzero"`
	// Note says where it falls short, or why there is none.
	Note string `json:"note,omitzero"`
}

func (b *Bench) backstop() Backstop {
	active, err := sandbox.Active(b.env)
	if err != nil {
		return Backstop{Note: err.Error()}
	}
	return Backstop{active.Name, active.Caveat}
}

// Survey asks each installed harness for its version, and calls no model.
func (b *Bench) Survey(ctx context.Context, subjects []*Subject) ([]Survey, error) {
	surveys, backstop := make([]Survey, len(subjects)), b.backstop()
	var asking sync.WaitGroup
	for i, s := range subjects {
		asking.Go(func() {
			status := s.status(ctx)
			surveys[i] = Survey{b.library.Sheet(s.Name, s.About, status.Version), status.State, s.Scriptable(), backstop}
			s.relaySurvey(ctx, &surveys[i])
		})
	}
	asking.Wait()
	return surveys, ctx.Err()
}
