package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

const sessionPath = "/v1/sessions/{id}"

func (s *Server) sessionRoutes() {
	g := group{s, "sessions"}
	answer(g, route{id: "listSessions", pattern: "GET /v1/sessions", summary: "List sessions, the most recently used first"}, s.listSessions)
	answer(g, route{id: "createSession", pattern: "POST /v1/sessions", summary: "Create a session", status: http.StatusCreated}, s.createSession)
	answer(g, route{id: "getSession", pattern: "GET " + sessionPath, summary: "Describe a session"},
		inSession(s, func(ctx context.Context, session *reins.Session, _ *SessionRef) (rest.Session, error) {
			return describe(ctx, session)
		}))
	answer(g, route{id: "updateSession", pattern: "PATCH " + sessionPath, summary: "Change a session's name, settings or MCP servers"},
		inSession(s, s.updateSession))
	act(g, route{id: "deleteSession", pattern: "DELETE " + sessionPath, summary: "Delete a session whose runs have ended"},
		toSession(s, deleteSession))
	answer(g, route{id: "forkSession", pattern: "POST " + sessionPath + "/fork", summary: "Copy a session's finished runs to a new one", status: http.StatusCreated},
		inSession(s, forkSession))
	s.worktreeRoutes(g)
	act(g, route{id: "warmSession", pattern: "POST " + sessionPath + "/warm", summary: "Start a session's harness in the background"},
		toSession(s, s.warmSession))
	answer(g, route{id: "getUsage", pattern: "GET " + sessionPath + "/usage", summary: "Count the tokens and cost of a session's ended runs"},
		inSession(s, sessionUsage))
	answer(g, route{id: "listCommands", pattern: "GET " + sessionPath + "/commands", summary: "List the slash commands of a session's harness"},
		inSession(s, func(ctx context.Context, session *reins.Session, _ *SessionRef) (rest.List[driver.SlashCommand], error) {
			return whole(session.Commands(ctx))
		}))
	answer(g, route{id: "listMessages", pattern: "GET " + sessionPath + "/messages", summary: "List the conversation so far, oldest first"},
		inSession(s, listMessages))
	stream(g, route{id: "streamActivity", pattern: "GET /v1/activity", summary: "Follow the changes to all sessions, by any process"},
		func(context.Context, *struct{}) (feed[rest.Activity], error) {
			return feed[rest.Activity]{values: s.activity.follow}, nil
		})
}

// A SessionRef is the part of an input that names a session. Like every embedded
// input, it is exported only for huma to see it.
type SessionRef struct {
	Session string `path:"id" doc:"The session's id or name."`
}

func (r *SessionRef) ref() string { return r.Session }

type sessionInput interface{ ref() string }

// inSession finds the session for a handler that answers.
func inSession[I sessionInput, O any](s *Server, handle func(context.Context, *reins.Session, I) (O, error)) func(context.Context, I) (O, error) {
	return func(ctx context.Context, in I) (out O, err error) {
		session, err := s.Runtime.Session(ctx, in.ref())
		if err != nil {
			return out, err
		}
		return handle(ctx, session, in)
	}
}

// toSession finds the session for a handler that only acts.
func toSession[I sessionInput](s *Server, handle func(context.Context, *reins.Session, I) error) func(context.Context, I) error {
	return func(ctx context.Context, in I) error {
		session, err := s.Runtime.Session(ctx, in.ref())
		if err != nil {
			return err
		}
		return handle(ctx, session, in)
	}
}

func describe(ctx context.Context, session *reins.Session) (rest.Session, error) {
	info, err := session.Info(ctx)
	return wireSession(info), err
}

func (s *Server) listSessions(ctx context.Context, in *struct {
	Dir       string `query:"dir" doc:"Keep those of this workspace, and of its copies in worktrees."`
	Worktrees bool   `query:"worktrees" doc:"Keep those that have a worktree, and take in those of subagents and comparisons."`
	Search    string `query:"search" doc:"Keep those whose messages hold every word of this."`
	Paging
}) (list rest.List[rest.Session], err error) {
	q := reins.SessionQuery{Dir: in.Dir, Worktrees: in.Worktrees, Search: in.Search, Limit: in.Limit + 1}
	if q.After, err = in.after(); err != nil {
		return list, err
	}
	infos, err := s.Runtime.Sessions(ctx, q)
	if len(infos) > in.Limit {
		infos = infos[:in.Limit]
		last := infos[in.Limit-1]
		list.Next = cursorAfter(last.ID, last.Updated)
	}
	list.Items = each(infos, wireSession)
	return list, err
}

func cursorAfter(id string, updated time.Time) string {
	return fmt.Sprintf("%d.%s", updated.UnixMicro(), id)
}

// after reads what [cursorAfter] wrote, as a [reins.SessionQuery] takes it.
func (p Paging) after() (*reins.SessionInfo, error) {
	if p.Cursor == "" {
		return nil, nil
	}
	updated, id, _ := strings.Cut(p.Cursor, ".")
	micros, err := strconv.ParseInt(updated, 10, 64)
	if err != nil || id == "" {
		return nil, badCursor()
	}
	return &reins.SessionInfo{ID: id, Updated: time.UnixMicro(micros)}, nil
}

func (s *Server) createSession(ctx context.Context, in *struct{ Body *rest.NewSession }) (rest.Session, error) {
	var body rest.NewSession
	patch(&body, in.Body)
	if err := s.checkNode(body.Node); err != nil {
		return rest.Session{}, err
	}
	if body.Harness = s.castFor(ctx, body.Dir, body.Settings); s.Cast != nil && body.Harness == "" {
		if body.Harness = s.Cast.lead(s.Runtime.Defaults().Harness); body.Harness == "" {
			return rest.Session{}, rest.Problemf(rest.Code(event.CodeNotInstalled),
				"no harness is installed for the scripted model; run `reins install %s`", s.Cast.Names[0])
		}
	}
	if err := s.checkCast(body.Harness); err != nil {
		return rest.Session{}, err
	}
	session, err := s.Runtime.NewSession(ctx, reins.SessionOptions{
		Name: body.Name, Dir: body.Dir, Worktree: body.Worktree, Settings: ownSettings(body.Settings), MCP: ownServers(body.MCP),
	})
	if err != nil {
		return rest.Session{}, err
	}
	return describe(ctx, session)
}

// updateSession changes all or nothing. The settings can be checked beforehand
// and the name put back, but the servers cannot be read, so they go in between.
func (s *Server) updateSession(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Body rest.SessionPatch
}) (none rest.Session, err error) {
	before, err := session.Info(ctx)
	if err != nil {
		return none, err
	}
	var changed reins.Settings
	patchSettings(&changed, in.Body)
	if err := s.Runtime.Check(reins.Prompt{Text: "any", Settings: changed}); err != nil {
		return none, err
	}
	if changed.Harness != "" {
		if err := s.checkCast(changed.Harness); err != nil {
			return none, err
		}
	}
	if in.Body.Name != nil {
		if err := session.Rename(ctx, *in.Body.Name); err != nil {
			return none, err
		}
	}
	if in.Body.MCP != nil {
		if err := session.Mount(ctx, ownServers(in.Body.MCP)); err != nil {
			return none, errors.Join(err, session.Rename(ctx, before.Name))
		}
	}
	if err := session.Configure(ctx, func(settings *reins.Settings) { patchSettings(settings, in.Body) }); err != nil {
		return none, err
	}
	return describe(ctx, session)
}

func deleteSession(ctx context.Context, session *reins.Session, in *removal) error {
	err := session.Delete(ctx)
	if in.Force && errors.Is(err, reins.ErrUnmerged) {
		if err = session.DiscardWorktree(ctx, reins.DiscardOptions{Force: true}); err == nil {
			err = session.Delete(ctx)
		}
	}
	return err
}

func forkSession(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Body *rest.NewFork
}) (rest.Session, error) {
	var body rest.NewFork
	patch(&body, in.Body)
	fork, err := session.Fork(ctx, reins.ForkOptions{Name: body.Name, Run: body.Run, Worktree: body.Worktree})
	if err != nil {
		return rest.Session{}, err
	}
	return describe(ctx, fork)
}

func (s *Server) warmSession(ctx context.Context, session *reins.Session, _ *SessionRef) error {
	if err := s.checkStart(ctx, session, ""); err != nil {
		return err
	}
	return session.Warm(ctx, reins.Settings{})
}

func sessionUsage(ctx context.Context, session *reins.Session, _ *SessionRef) (usage rest.SessionUsage, err error) {
	usage.Harnesses, err = session.Usage(ctx)
	for _, u := range usage.Harnesses {
		usage.Total = usage.Total.Add(u)
	}
	return usage, err
}

func listMessages(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Paging
}) (rest.List[rest.Message], error) {
	messages, err := session.Messages(ctx)
	if err != nil {
		return rest.List[rest.Message]{}, err
	}
	return page(each(messages, wireMessage), in.Paging)
}
