package place

import (
	"context"
	"errors"

	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/lease"
)

var (
	// ErrLost means that a job is no longer this process's.
	ErrLost = errors.New("this process lost its lease, and the work with it")
	// ErrReturned is for a taker to return, so that its job goes back in line at once.
	ErrReturned = errors.New("the work is left to another node")
)

// A Ticket is a process's hold on a job.
type Ticket struct {
	Job
	board *Board
	id    string
	term  *lease.Term
	// member is nil in a process that is no node.
	member *cluster.Member
}

// Node returns the name of the holder, if that is a node.
func (t *Ticket) Node() string {
	if t.member == nil {
		return ""
	}
	return t.member.Self().Name
}

// Lapsed reports whether the process has lost the lease under which it got the job.
func (t *Ticket) Lapsed() bool { return t.term.Lapsed() }

// Held fails with [ErrLost] unless the database says that the job is still this process's.
func (t *Ticket) Held(ctx context.Context) error {
	held, err := t.board.Store.Holds(ctx, t.ID, t.id)
	if t.Lapsed() || err == nil && !held {
		return ErrLost
	}
	return err
}

// Require replaces the job's needs, and fails with [ErrReturned] unless this node meets them.
func (t *Ticket) Require(n Needs) error {
	if t.Needs = n; n.misfit(&site{Node: t.member.Self()}) != "" {
		return ErrReturned
	}
	return nil
}

// Rest says whether the job only waits for a person, and so leaves its room to
// others. One that stops resting goes on at once, even if its node is full.
func (t *Ticket) Rest(resting bool) {
	t.change(func(ctx context.Context) error { return t.board.Store.RestPlacement(ctx, t.ID, t.id, resting) })
}

// Draining reports whether the holder is a node that is to get rid of its work,
// and returns a channel that is closed when that may have changed.
func (t *Ticket) Draining() (draining bool, changed <-chan struct{}) {
	if t.member == nil {
		return false, nil
	}
	changed = t.member.Changed()
	return t.member.Self().Draining, changed
}

// Finish takes the job off the board.
func (t *Ticket) Finish() {
	t.change(func(ctx context.Context) error { return t.board.Store.RemovePlacement(ctx, t.ID, t.id) })
}

// Return puts the job back at its place in line.
func (t *Ticket) Return() {
	t.change(func(ctx context.Context) error {
		return t.board.Store.ReturnPlacement(ctx, t.ID, t.id, t.Needs.String())
	})
}

func (t *Ticket) change(write func(context.Context) error) {
	t.term.Insist(write)
	t.board.Process.Ring(topic)
}
