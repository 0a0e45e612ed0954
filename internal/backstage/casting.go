package backstage

import (
	"context"

	"github.com/reins/reins/internal/expert"
)

// A Casting is what a flow knows of who is to do a task.
type Casting struct {
	// Pinned come before any file, for the task's agent and those below it.
	Pinned expert.Set
	// Project is set if a file of the project named the harness, and not the user. Until the
	// project is trusted, a harness that edits or runs commands unasked is then refused.
	Project bool
}

type castingKey struct{}

// WithCasting applies c to the tasks that are delegated under the context.
func WithCasting(ctx context.Context, c Casting) context.Context {
	return context.WithValue(ctx, castingKey{}, c)
}

// CastingIn returns that of [WithCasting], or the zero value.
func CastingIn(ctx context.Context) Casting {
	c, _ := ctx.Value(castingKey{}).(Casting)
	return c
}
