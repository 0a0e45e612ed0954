package store

import (
	"context"
	"errors"

	"github.com/reins/reins/event"
)

// ErrAnswered means that another answer came first.
var ErrAnswered = errors.New("already answered")

// An Answer is the standing of a request. Its Decision is empty while it waits.
type Answer struct {
	Decision event.Decision
	Reason   string
}

// Answer records the first answer to a request.
func (s *Store) Answer(ctx context.Context, session, request string, a Answer) error {
	return s.write(ctx, func(tx *batch) {
		var earlier event.Decision
		earlier, tx.err = one[event.Decision](ctx, tx.tx,
			`SELECT decision FROM requests WHERE session = $1 AND id = $2`, session, request)
		tx.require(earlier == "", ErrAnswered)
		tx.exec(`UPDATE requests SET decision = $3, reason = $4 WHERE session = $1 AND id = $2`,
			session, request, a.Decision, a.Reason)
	})
}

// Answered returns the standing of a request.
func (s *Store) Answered(ctx context.Context, session, request string) (Answer, error) {
	return first(all(ctx, s.db, func(a *Answer) []any { return []any{&a.Decision, &a.Reason} },
		`SELECT decision, reason FROM requests WHERE session = $1 AND id = $2`, session, request))
}

// Requests returns the events that opened the requests still waiting.
func (s *Store) Requests(ctx context.Context, session string) ([]event.Event, error) {
	return s.events(ctx, session, `seq IN (SELECT seq FROM requests WHERE session = $1 AND decision = '')`)
}
