package reins

import (
	"context"

	"github.com/reins/reins/driver"
)

// Commands returns the slash commands that the session's present harness last
// offered, by name. It starts nothing, so there are none until that harness has
// started in this session, or in the one that it was forked from.
func (s *Session) Commands(ctx context.Context) ([]driver.SlashCommand, error) {
	info, err := s.Info(ctx)
	if err != nil {
		return nil, err
	}
	commands, err := s.rt.store.Commands(ctx, s.id, info.Settings.Harness)
	return commands, s.wrap(err)
}
