package api

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

func (s *Server) importRoutes() {
	g := group{s, "imports"}
	answer(g, route{id: "listImportable", pattern: "GET /v1/native-sessions", summary: "List a workspace's native sessions across harnesses, the latest first"},
		s.listImportable)
	answer(g, route{id: "importSession", pattern: "POST /v1/imports", summary: "Import a native session or an export, or what is new in it", limit: maxPromptBody},
		s.importSession)
	answer(g, route{id: "getNativeCommand", pattern: "GET " + sessionPath + "/native", summary: "Get the command that reopens a session in its harness's own CLI"},
		inSession(s, nativeCommand))
}

func (s *Server) listImportable(ctx context.Context, in *struct {
	Workspace
	Harness string `query:"harness" doc:"The only harness to look in."`
	Paging
}) (out rest.Importables, _ error) {
	list, err := s.Runtime.Importable(ctx, in.Harness, in.Dir)
	if err != nil {
		if in.Harness != "" || errors.Is(err, reins.ErrInvalid) || ctx.Err() != nil {
			return out, err
		}
		out.Problems = strings.Split(err.Error(), "\n")
	}
	offered := s.offered()
	list = slices.DeleteFunc(list, func(n reins.Importable) bool { return !slices.Contains(offered, n.Harness) })
	p, err := page(list, in.Paging)
	out.Items, out.Next = each(p.Items, func(n reins.Importable) rest.Importable { return rest.Importable(n) }), p.Next
	return out, err
}

func (s *Server) importSession(ctx context.Context, in *struct{ Body rest.NewImport }) (out rest.Imported, _ error) {
	opts := reins.ImportOptions{Dir: in.Body.Dir, Harness: in.Body.Harness, ID: in.Body.ID, Name: in.Body.Name}
	if in.Body.Export != nil {
		opts.Export = bytes.NewReader(in.Body.Export)
	}
	ctx, cancel := s.untilStop(ctx)
	defer cancel()
	done, err := s.Runtime.Import(ctx, opts)
	if err != nil {
		return out, err
	}
	out = rest.Imported{New: done.New, Runs: done.Runs, Notices: done.Notices}
	out.Session, err = describe(ctx, done.Session)
	return out, err
}

func nativeCommand(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Harness string `query:"harness" doc:"The default is the one that had the last turn."`
}) (rest.NativeCommand, error) {
	c, missed, err := session.NativeCommand(ctx, in.Harness)
	return rest.NativeCommand{Args: c.Args, Dir: c.Dir, Env: c.Env, Line: c.String(), Missed: missed}, err
}
