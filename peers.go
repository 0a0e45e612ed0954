package reins

import (
	"context"
	"time"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/store"
)

// peers is how a runtime deals with the other processes that use its store: by
// files and sockets in a home's own, and by leases in a shared database.
type peers interface {
	// arrive makes the runtime known as a client, and returns it as one. A runtime
	// that only reads never needs to.
	arrive(context.Context) (client, error)
	// self is the client that the runtime was last, or will be.
	self() client
	// gone reports whether the client with that id has closed, died or lapsed.
	gone(ctx context.Context, id string) bool
	leave() error

	// claim returns nil if the session has an owner already.
	claim(context.Context, *Session) (*claim, error)
	// reserve waits for other borrowers of a session, and makes it wanted.
	reserve(context.Context, *Session) (release func() error, err error)
	// wanted reports whether somebody waits to borrow a session.
	wanted(context.Context, *Session) bool

	bell(session string) bell.Bell
	// lookAgain is how often to look in the store although nobody has rung.
	lookAgain() time.Duration
}

// A client is a runtime as the submitter of runs, which end when it has gone.
type client struct {
	id   string
	term store.Term
}

// A claim is the right to write a session's log.
type claim struct {
	client
	log *store.Writer
	// yield gives it up, once the log is closed.
	yield func() error
}
