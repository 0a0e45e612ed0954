package reins

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
	"weak"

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
	Dir string
	// Worktree gives the session a copy of the git checkout that holds Dir, as
	// it is now, to work in instead; see [Worktree].
	Worktree bool
	Settings Settings
	// MCP are the session's own servers, by name; see [Session.Mount].
	MCP map[string]MCPServer
	// Group keeps a session that a program works in out of the person's lists; see
	// [SessionQuery.Group]. No harness is looked for on its behalf.
	Group string
	// Memo is kept with the session as it is, for [Session.Memo].
	Memo []byte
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
	servers, err := rt.sealServers(opts.MCP)
	if err != nil {
		return nil, err
	}
	settings, err := rt.check(opts.Settings)
	if err == nil {
		settings, err = rt.appointed(ctx, dir, settings)
	}
	if err == nil && settings.Harness == "" && opts.Group == "" {
		settings.Harness, err = rt.defaultHarness(ctx)
	}
	if err != nil {
		return nil, err
	}
	text, err := wire.Marshal(saved{Settings: settings, MCP: servers})
	if err != nil {
		return nil, err
	}
	record := store.Session{ID: store.NewID(sessionPrefix), Name: opts.Name, Dir: dir, Settings: string(text), Group: opts.Group, Memo: opts.Memo}
	if opts.Worktree {
		if err := rt.isolate(ctx, &record, settings.trust()); err != nil {
			return nil, err
		}
	}
	if err := rt.store.Create(ctx, record); err != nil {
		return nil, fmt.Errorf("session %q: %w", opts.Name, rt.retract(ctx, record, err))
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
	if record.Busy && record.Owner == "" {
		err = s.reapTree(ctx)
	}
	return s, err
}

// A held is a Session for as long as anyone has it, so that a server keeps
// nothing of those that it has served.
type held struct {
	session weak.Pointer[Session]
	bell    bell.Bell
}

// handle returns this runtime's one Session for that record.
func (rt *Runtime) handle(record store.Session) *Session {
	id := record.ID
	rt.mu.Lock()
	defer rt.mu.Unlock()
	// A flow that was placed on a node may have moved into its worktree since.
	if s := rt.sessions[id].session.Value(); s != nil && (s.dir == record.Dir || record.Worktree.Path == "") {
		return s
	}
	s := &Session{
		rt: rt, id: id, dir: record.Dir, subagent: record.Parent != "", bell: rt.peers.bell(id),
	}
	rt.sessions[id] = held{weak.Make(s), s.bell}
	runtime.AddCleanup(s, func(h held) {
		h.bell.Close()
		rt.mu.Lock()
		defer rt.mu.Unlock()
		if rt.sessions[id] == h {
			delete(rt.sessions, id)
		}
	}, rt.sessions[id])
	return s
}
