package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/handover"
)

// LogUndos logs the undos that have been done. Like Dismiss, it may be called
// beside a running Job.
func (r *Runner) LogUndos(ctx context.Context) error {
	undos, err := r.Store.UnloggedUndos(ctx, r.Session)
	for _, c := range undos {
		err = errors.Join(err, r.Log.LogUndo(c))
	}
	return err
}

// undoNews returns a note on the undos since the turn that a model saw last, if there were any.
func (j *Job) undoNews(ctx context.Context, seen int64) []string {
	undos, err := j.Store.Undos(ctx, j.Session, seen)
	if err != nil || len(undos) == 0 || j.remote() {
		return nil
	}
	paths := map[string]bool{}
	standing := 0 // runs that stay undone
	for _, c := range undos {
		restored, err := c.Restored()
		if err != nil {
			return nil
		}
		standing += len(restored.Runs) - len(restored.Redone)
		for _, f := range restored.Files {
			paths[f.Path], paths[f.From] = true, true
		}
	}
	delete(paths, "")
	what := "The user undid changes to files and then brought them back."
	if standing > 0 {
		what = "The user undid changes that were made earlier in this conversation. Do not make them again unless you are asked to."
	} else if standing < 0 {
		what = "The user brought back changes that had been undone."
	}
	text := fmt.Sprintf("%s These files may not be as you last saw them, or may be gone: %s.", what, checkpoint.List(slices.Sorted(maps.Keys(paths))))
	return []string{handover.Fence("note", text)}
}
