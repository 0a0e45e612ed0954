package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// mendWorktree brings back the session's worktree, if it has one that is gone.
func (j *Job) mendWorktree(ctx context.Context) error {
	if j.ID == "" { // a warm-up is only a hint
		return nil
	}
	news, err := j.Kin.MendWorktree(ctx, j.order.Rights)
	if news == "" || err != nil {
		return err
	}
	j.notice("worktree", "%s", news)
	// Whatever is warm is still in the folder that was removed.
	for _, l := range j.links {
		j.drop(j.patience, l)
	}
	j.leave(j.patience)
	return nil
}

// whereabouts tells the model of its worktree, if it is in one. Earlier turns,
// or a parent's prompt, may name the files of the checkout.
func (g *gate) whereabouts() string {
	w := g.worktree
	if w.Path == "" {
		return ""
	}
	text := fmt.Sprintf("You work in the git worktree %s, on the branch %s. It is a copy of %s, without the files that git ignores. "+
		"Change nothing in that checkout or in other worktrees: where you are given a path there, use the same file in yours. "+
		"Your changes are merged later, committed or not.", w.Path, w.Branch, w.Checkout)
	if w.Renewed > 0 {
		text += fmt.Sprintf(" It was copied anew at %s, and has earlier changes only if they were merged.",
			time.UnixMicro(w.Renewed).UTC().Format(time.RFC3339))
	}
	return text
}

// originals returns the checkouts that the workspace is in a copy of.
func (g *gate) originals() []string {
	if g.worktree.Path == "" {
		return nil
	}
	return slices.Compact([]string{g.worktree.Project, g.worktree.Checkout})
}

// Merge takes a subagent's work as an edit of this run's.
func (h host) Merge(ctx context.Context, call event.Tool, name string) (string, error) {
	children, err := h.Store.Children(ctx, h.Session)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(children, func(c store.Session) bool { return c.Agent == agentName(name) })
	if i < 0 {
		return "", noSubagent(name, agentNames(children))
	}
	return h.Kin.Merge(ctx, children[i], func(top string, files []event.FileChange, patch string) driver.Verdict {
		call.Kind, call.Diff = event.Edit, patch
		for _, f := range files {
			if call.Paths = append(call.Paths, filepath.Join(top, f.Path)); f.From != "" {
				call.Paths = append(call.Paths, filepath.Join(top, f.From))
			}
		}
		return h.gate.authorize(ctx, driver.Action{Tool: call})
	})
}

// An EditGate decides on changes to the files of the checkout top.
type EditGate func(top string, files []event.FileChange, patch string) driver.Verdict
