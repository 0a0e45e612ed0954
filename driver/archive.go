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
	ID string `json:"id"`
	// Title is the harness's name for it, or else the start of its first prompt.
	Title   string    `json:"title,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

// A HistoryReader can read one of its harness's own sessions.
type HistoryReader interface {
	// History is called in place of Open, and emits what was said and done in
	// that session of [Config.Dir], in order: [event.MessageUser], whole
	// messages as [event.MessageCompleted], and each call once, as
	// [event.ToolCompleted] or [event.ToolFailed]. What it cannot read, it skips
	// with an [event.Notice]. It calls no model and changes nothing. A session
	// that the harness does not have is [ErrSessionGone]. It emits nothing once it
	// has returned.
	History(ctx context.Context, nativeID string, emit func(event.Data)) error
}
