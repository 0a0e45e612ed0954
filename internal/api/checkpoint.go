package api

import (
	"context"
	"errors"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

const maxPatch = 4 << 20

func (s *Server) checkpointRoutes() {
	g := group{s, "sessions"}
	answer(g, route{id: "diffSession", pattern: "GET " + sessionPath + "/diff", summary: "Show what a session's runs did to the files"},
		inSession(s, func(ctx context.Context, session *reins.Session, in *diffInput) (reins.Diff, error) {
			diff, err := session.Diff(ctx, reins.DiffOptions{Run: in.Run, MaxPatchBytes: maxPatch})
			return diff, checkpointProblem(err)
		}))
	answer(g, route{id: "undoSession", pattern: "POST " + sessionPath + "/undo", summary: "Put back the files that were last changed"},
		inSession(s, func(ctx context.Context, session *reins.Session, in *undoInput) (event.FilesRestored, error) {
			var opts reins.UndoOptions
			if in.Body != nil {
				opts = reins.UndoOptions(*in.Body)
			}
			restored, err := session.Undo(ctx, opts)
			return restored, checkpointProblem(err)
		}))
}

type diffInput struct {
	SessionRef
	Run string `query:"run" doc:"Only this run's changes. Without it, the whole session's, less what has been undone."`
}

type undoInput struct {
	SessionRef
	Body *rest.Undo
}

func checkpointProblem(err error) error {
	if _, conflict := errors.AsType[*reins.ConflictError](err); conflict {
		return rest.Problemf(rest.Conflict, "%v; force it to overwrite them, which a second undo takes back", err)
	} else if errors.Is(err, reins.ErrNoCheckpoints) {
		return rest.Problemf(rest.NoCheckpoints, "%v", err)
	}
	return err
}
