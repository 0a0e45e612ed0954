package reins

import (
	"context"
	"fmt"

	"github.com/reins/reins/internal/store"
)

// ForkOptions describe a fork. The zero value copies every finished run.
type ForkOptions struct {
	// Name, if given, must be unique in the store.
	Name string
}

// Fork returns a new session that begins with a copy of this one's finished
// runs, its settings and its grants.
func (s *Session) Fork(ctx context.Context, opts ForkOptions) (*Session, error) {
	if err := checkName(opts.Name); err != nil {
		return nil, err
	}
	id := store.NewID(sessionPrefix)
	if err := s.rt.store.Fork(ctx, s.id, id, opts.Name); err != nil {
		return nil, fmt.Errorf("forking %s as %q: %w", s.id, opts.Name, err)
	}
	return s.rt.handle(store.Session{ID: id, Dir: s.dir}), nil
}
