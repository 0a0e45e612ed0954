package driver

import (
	"context"
	"time"

	"github.com/reins/reins/event"
)

// A SessionLister can list its harness's own sessions, whoever began them.
type SessionLister interface {
	// Sessions is called in place of Open, and returns those of [Config.Dir], in
	// any order. It changes none of them.
	Sessions(ctx context.Context) ([]NativeSession, error)
}

// A NativeSession is one that a harness keeps.
type NativeSession struct {
	// Harness is set by the core.
	Harness string `json:"harness"`
	ID      string `json:"id"`
	// Title is the harness's name for it, or else the start of its first prompt.
	Title   string    `json:"title,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

// A HistoryReader can read one of its harness's own sessions.
type HistoryReader interface {
	// History is called in place of Open, and emits what was said and done in
	// that session of [Config.Dir], in order: [event.MessageUser], whole
	// messages as [event.MessageCompleted], each call once and with its input, as
	// [event.ToolCompleted] or [event.ToolFailed], and [event.ContextCompacted].
	// Of the envelope it sets the time and the model, where it knows them.
	//
	// A session that has grown begins as it did before, so a call that may yet
	// get its result is left out. What History cannot read, it skips, with an
	// [event.Notice] at the end. It calls no model and changes nothing. A session
	// that the harness does not have is [ErrSessionGone]. It emits nothing once it
	// has returned.
	History(ctx context.Context, nativeID string, emit func(event.Event)) error
}

// An OfflineReader lists and reads sessions from the harness's files. For that
// the core looks for no program and no key, and prepares nothing:
// [Harness.Start] is nil.
type OfflineReader interface {
	SessionLister
	HistoryReader
	ReadsOffline()
}

// A Reopener is a [Driver] whose harness has a command line for people.
type Reopener interface {
	// Reopen returns the arguments with which that opens a session of cfg.Dir,
	// and any variables that it needs to find it. It gets a Config as an
	// [OfflineReader] does. A harness that cannot is [event.CodeUnsupported].
	Reopen(ctx context.Context, cfg Config, nativeID string) (args, env []string, err error)
}
