package api

import (
	"bufio"
	"context"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/git"
)

func (s *Server) worktreeRoutes(g group) {
	const path = sessionPath + "/worktree"
	answer(g, route{id: "diffWorktree", pattern: "GET " + path + "/diff", summary: "Show the unmerged work in a session's worktree"},
		inSession(s, func(ctx context.Context, session *reins.Session, _ *SessionRef) (reins.Diff, error) {
			return session.DiffWorktree(ctx, reins.DiffOptions{MaxPatchBytes: maxPatch})
		}))
	answer(g, route{id: "mergeWorktree", pattern: "POST " + path + "/merge", summary: "Bring that work into the checkout, and show what changed there"},
		inSession(s, func(ctx context.Context, session *reins.Session, _ *SessionRef) (reins.Diff, error) {
			d, err := session.MergeWorktree(ctx)
			d.Patch, d.Truncated, _ = git.ReadPatch(bufio.NewReader(strings.NewReader(d.Patch)), maxPatch) // a string can be read
			return d, err
		}))
	act(g, route{id: "discardWorktree", pattern: "DELETE " + path, summary: "Remove a session's worktree, and those of its subagents"},
		toSession(s, func(ctx context.Context, session *reins.Session, in *removal) error {
			return session.DiscardWorktree(ctx, reins.DiscardOptions{Force: in.Force})
		}))
}

type removal struct {
	SessionRef
	Force bool `query:"force" doc:"Throw away unmerged work in worktrees."`
}

func wireWorktree(w *reins.Worktree) *rest.Worktree {
	if w == nil {
		return nil
	}
	return &rest.Worktree{Path: w.Path, Branch: w.Branch, Checkout: w.Checkout, State: rest.WorktreeState(w.State)}
}
