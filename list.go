package reins

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// A SessionQuery narrows a list of sessions. The zero value keeps them all.
type SessionQuery struct {
	// Dir keeps the sessions of that workspace, and of its copies in worktrees.
	Dir string
	// Group keeps those of that group, in place of those that are in none.
	Group string
	// Waiting keeps those with an open request, of every group.
	Waiting bool
	// Worktrees keeps those that have one, of every group and of subagents too.
	Worktrees bool
	// ChangedSince keeps those that are not idle, and those that have been made, used,
	// renamed or configured since a time within the last day.
	ChangedSince time.Time
	// Search keeps those that have every word of it in their name or messages.
	Search string
	// After keeps those that are listed after it, by its Updated and its ID.
	After *SessionInfo
	// Limit, unless zero, keeps that many.
	Limit int
}

// A SessionState says what a session is doing.
type SessionState string

// The states of a session.
const (
	SessionIdle    SessionState = "idle"
	SessionRunning SessionState = "running"
	SessionWaiting SessionState = "waiting" // for the answer to a request
)

// SessionInfo describes a session at one moment.
type SessionInfo struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	// Title is the start of the first prompt.
	Title    string       `json:"title,omitzero"`
	Dir      string       `json:"dir"`
	State    SessionState `json:"state"`
	Settings Settings     `json:"settings"`
	// Worktree is set if the session has its own, and Dir is then inside it.
	Worktree *Worktree `json:"worktree,omitzero"`
	// MCP names the session's own servers.
	MCP        []string `json:"mcp,omitzero"`
	ForkedFrom string   `json:"forked_from,omitzero"`
	Group      string   `json:"group,omitzero"`
	// Node is the server of a cluster that last ran it, or else made it.
	Node string `json:"node,omitzero"`
	// Parent is set for the session of a subagent.
	Parent  string    `json:"parent,omitzero"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// LastSeq is that of the latest event.
	LastSeq int64 `json:"last_seq"`
}

// Sessions lists sessions but those of subagents, the most recently used first.
func (rt *Runtime) Sessions(ctx context.Context, q SessionQuery) (_ []SessionInfo, err error) {
	filter := store.Filter{Search: q.Search, Limit: q.Limit, Worktrees: q.Worktrees, Group: q.Group, Waiting: q.Waiting}
	if !q.ChangedSince.IsZero() {
		filter.Since = q.ChangedSince.UnixMicro()
	}
	if q.After != nil {
		filter.AfterUpdated, filter.AfterID = q.After.Updated.UnixMicro(), q.After.ID
	}
	if q.Dir != "" {
		if filter.Dir, err = folder(q.Dir); err != nil {
			return nil, err
		}
	}
	records, err := rt.store.Sessions(ctx, filter)
	if err != nil {
		return nil, err
	}
	infos := make([]SessionInfo, len(records))
	for i, record := range records {
		if infos[i], err = rt.describe(record); err != nil {
			return nil, err
		}
		if !record.Busy || record.Owner != "" {
			continue
		}
		// Its owner may have died. It keeps its place in the list, so that pages join up.
		if now, err := rt.handle(record).Info(ctx); err == nil {
			infos[i].State, infos[i].LastSeq = now.State, now.LastSeq
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return infos, nil
}

func describe(record store.Session) (SessionInfo, error) {
	info := SessionInfo{
		ID: record.ID, Name: record.Name, Title: record.Title, Dir: record.Dir, State: SessionIdle,
		ForkedFrom: record.ForkedFrom, Group: record.Group, Parent: record.Parent, LastSeq: record.LastSeq,
		Worktree: describeWorktree(record.Worktree), Node: record.Node,
		Created: time.UnixMicro(record.Created).UTC(), Updated: time.UnixMicro(record.Updated).UTC(),
	}
	switch {
	case record.Asking:
		info.State = SessionWaiting
	case record.Busy:
		info.State = SessionRunning
	}
	var v saved
	err := wire.Unmarshal([]byte(record.Settings), &v)
	info.Settings, info.MCP = v.Settings, slices.Sorted(maps.Keys(v.MCP))
	return info, err
}
