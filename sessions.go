package reins

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

const (
	sessionPrefix = "ses"
	maxName       = 100
)

// SessionOptions describe a new session. The zero value is a session in the
// current folder, on the default harness, that asks before it acts.
type SessionOptions struct {
	// Name, if given, must be unique in the store.
	Name string
	// Dir is the workspace.
	Dir      string
	Settings Settings
}

// NewSession creates a session. It starts no harness, except to find one that
// is ready when neither the settings nor config name one.
func (rt *Runtime) NewSession(ctx context.Context, opts SessionOptions) (*Session, error) {
	if err := checkName(opts.Name); err != nil {
		return nil, err
	}
	dir, err := folder(opts.Dir)
	if err != nil {
		return nil, err
	}
	settings, err := rt.check(opts.Settings)
	if err == nil && settings.Harness == "" {
		settings.Harness, err = rt.defaultHarness(ctx)
	}
	if err != nil {
		return nil, err
	}
	text, err := wire.Marshal(saved{Settings: settings})
	if err != nil {
		return nil, err
	}
	record := store.Session{ID: store.NewID(sessionPrefix), Name: opts.Name, Dir: dir, Settings: string(text)}
	if err := rt.store.Create(ctx, record); err != nil {
		return nil, fmt.Errorf("session %q: %w", opts.Name, err)
	}
	return rt.handle(record), nil
}

func checkName(name string) error {
	switch {
	case strings.HasPrefix(name, sessionPrefix+"_"):
		return invalid("the session name %q looks like an id; begin it some other way", name)
	case utf8.RuneCountInString(name) > maxName, !utf8.ValidString(name),
		strings.ContainsFunc(name, unicode.IsControl), strings.TrimSpace(name) != name:
		return invalid("a session's name is one line of up to %d characters, with no space at either end", maxName)
	}
	return nil
}

// Session returns the session with that name or id. If a process died while
// running it, the runs and requests left open are closed first.
func (rt *Runtime) Session(ctx context.Context, nameOrID string) (*Session, error) {
	record, err := rt.store.Session(ctx, nameOrID)
	if err != nil {
		return nil, fmt.Errorf("session %q: %w", nameOrID, err)
	}
	s := rt.handle(record)
	if record.Busy {
		err = s.reapTree(ctx)
	}
	return s, err
}

// handle returns this runtime's one Session for that record.
func (rt *Runtime) handle(record store.Session) *Session {
	id := record.ID
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.sessions[id] == nil {
		rt.sessions[id] = &Session{
			rt: rt, id: id, dir: record.Dir, subagent: record.Parent != "", bell: bell.New(filepath.Join(rt.runDir(), id+".sock")),
		}
	}
	return rt.sessions[id]
}

// A Query narrows a list of sessions. The zero value keeps them all.
type Query struct {
	// Dir keeps the sessions of that workspace.
	Dir string
	// Search keeps those whose messages hold every word of it.
	Search string
	// Limit keeps that many.
	Limit int
}

// SessionInfo describes a session at one moment.
type SessionInfo struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	// Title is the start of the first prompt.
	Title string `json:"title,omitzero"`
	Dir   string `json:"dir"`
	// State is "idle", "running", or "waiting" for an answer to a request.
	State      string   `json:"state"`
	Settings   Settings `json:"settings"`
	ForkedFrom string   `json:"forked_from,omitzero"`
	// Parent is set for the session of a subagent.
	Parent  string    `json:"parent,omitzero"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// LastSeq is that of the latest event.
	LastSeq int64 `json:"last_seq"`
}

// Sessions lists sessions but those of subagents, the most recently used first.
func (rt *Runtime) Sessions(ctx context.Context, q Query) (_ []SessionInfo, err error) {
	if q.Dir != "" {
		if q.Dir, err = folder(q.Dir); err != nil {
			return nil, err
		}
	}
	records, err := rt.store.Sessions(ctx, q.Dir, q.Search, q.Limit)
	if err != nil {
		return nil, err
	}
	infos := make([]SessionInfo, len(records))
	for i, record := range records {
		if record.Busy { // or its owner has died
			infos[i], err = rt.handle(record).Info(ctx)
		} else {
			infos[i], err = describe(record)
		}
		if err != nil {
			return nil, err
		}
	}
	return infos, nil
}

func describe(record store.Session) (SessionInfo, error) {
	info := SessionInfo{
		ID: record.ID, Name: record.Name, Title: record.Title, Dir: record.Dir, State: "idle",
		ForkedFrom: record.ForkedFrom, Parent: record.Parent, LastSeq: record.LastSeq,
		Created: time.UnixMicro(record.Created).UTC(), Updated: time.UnixMicro(record.Updated).UTC(),
	}
	switch {
	case record.Asking:
		info.State = "waiting"
	case record.Busy:
		info.State = "running"
	}
	return info, wire.Unmarshal([]byte(record.Settings), &info.Settings)
}
