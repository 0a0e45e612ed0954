package store

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// Commands returns the slash commands that a harness last offered in a session.
func (s *Store) Commands(ctx context.Context, session, harness string) (commands []driver.SlashCommand, _ error) {
	list, err := optional(one[[]byte](ctx, s.db, `SELECT list FROM commands WHERE session = $1 AND harness = $2`, session, harness))
	if list != nil {
		err = wire.Unmarshal(list, &commands)
	}
	return commands, err
}

// Offer replaces a harness's slash commands.
func (w *Writer) Offer(harness string, commands []driver.SlashCommand) {
	list, err := wire.Marshal(commands)
	w.do(len(list), func(tx *batch) {
		tx.require(err == nil, err)
		tx.exec(`INSERT INTO commands VALUES ($1, $2, $3)
			ON CONFLICT (session, harness) DO UPDATE SET list = excluded.list WHERE commands.list <> excluded.list`, w.session, harness, string(list))
	})
}
