package store

import (
	"context"
	"errors"
	"math"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// ErrAnswered means that another answer came first.
var ErrAnswered = errors.New("already answered")

// An Answer is the standing of a request. Its Decision is empty while it waits.
type Answer struct {
	Decision event.Decision `json:"-"`
	Reason   string         `json:"reason,omitzero"`
	Answers  [][]string     `json:"answers,omitzero"`
}

// Answer records the first answer to a request.
func (s *Store) Answer(ctx context.Context, session, request string, a Answer) error {
	text, err := wire.Marshal(a)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx *batch) {
		_, tx.err = one[int64](ctx, tx.tx, `SELECT seq FROM requests WHERE session = $1 AND id = $2`, session, request)
		tx.execOr(ErrAnswered, `UPDATE requests SET decision = $3, answer = $4 WHERE session = $1 AND id = $2 AND decision = ''`,
			session, request, a.Decision, string(text))
	})
}

// Answered returns the standing of a request.
func (s *Store) Answered(ctx context.Context, session, request string) (a Answer, err error) {
	var text []byte
	err = each(ctx, s.db, []any{&a.Decision, &text}, func() bool { return false },
		`SELECT decision, answer FROM requests WHERE session = $1 AND id = $2`, session, request)
	if err != nil || a.Decision == "" {
		return a, err
	}
	err = wire.Unmarshal(text, &a)
	return a, err
}

// Request returns the event that opened a request.
func (s *Store) Request(ctx context.Context, session, request string) (event.Event, error) {
	return first(s.openings(ctx, session, `id = $2`, request))
}

// Requests returns the events that opened the requests still waiting.
func (s *Store) Requests(ctx context.Context, session string) ([]event.Event, error) {
	return s.openings(ctx, session, `decision = ''`)
}

func (s *Store) openings(ctx context.Context, session, where string, args ...any) ([]event.Event, error) {
	p, err := s.page(ctx, session, math.MaxInt, selectEvents+`events
		WHERE session = $1 AND seq IN (SELECT seq FROM requests WHERE session = $1 AND `+where+`) ORDER BY seq`, args...)
	return p.events, err
}
