package acp

import (
	"context"
	"errors"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Reopen implements [driver.Reopener].
func (p *profile) Reopen(ctx context.Context, cfg driver.Config, nativeID string) (args, env []string, err error) {
	if p.reopen == nil {
		return nil, nil, &driver.Error{
			Code: event.CodeUnsupported,
			Err:  errors.New("has no command, that Reins knows of, to reopen a session"),
			Fix:  "Go on with the session in Reins.",
		}
	}
	args, err = p.reopen(ctx, cfg, nativeID)
	return args, nil, err
}

// byFlag reopens the sessions of an agent that takes their id as that flag's value.
func byFlag(flag string) func(context.Context, driver.Config, string) ([]string, error) {
	return func(_ context.Context, _ driver.Config, nativeID string) ([]string, error) {
		return []string{flag, nativeID}, nil
	}
}
