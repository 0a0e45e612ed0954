package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
)

// snapshotLimit is how long a run waits for a snapshot before it does without.
const snapshotLimit = time.Minute

// A snapshot is the one that a job takes before its prompt. The zero value has not begun.
type snapshot struct {
	done chan struct{}
	// repo is set if it was taken.
	repo *checkpoint.Repo
}

// begin records the files in the background, once, if the run could change any.
func (s *snapshot) begin(ctx context.Context, j *Job) {
	readOnly := j.order.inForce().Permission == driver.ReadOnly && !j.order.BestEffort
	if s.done != nil || readOnly || j.remote() || j.Commons.NoCheckpoints {
		return
	}
	s.done = make(chan struct{})
	go func(root string) {
		defer close(s.done)
		var err error
		if s.repo, err = j.openCheckpoint(ctx, root); err != nil && ctx.Err() == nil && !errors.Is(err, checkpoint.ErrNoRepository) {
			j.notice("checkpoint", "This run has no checkpoint, and cannot be undone: %v.", err)
		}
	}(j.order.Root)
}

func (s *snapshot) wait() {
	if s.done != nil {
		<-s.done
	}
}

// end logs what became of the files, however the run has ended.
func (s *snapshot) end(j *Job) {
	if s.wait(); s.repo != nil {
		j.closeCheckpoint(s.repo, j.ID, j.out)
	}
}

// openCheckpoint returns nil if it took none.
func (j *Job) openCheckpoint(ctx context.Context, root string) (*checkpoint.Repo, error) {
	ctx, cancel := context.WithTimeout(ctx, snapshotLimit)
	defer cancel()
	repo, err := j.Commons.Checkpoints.Open(j.Dir)
	if err != nil {
		return nil, err
	}
	if root != "" { // a subagent in the same checkout is covered by the run above it
		if above, err := j.Store.Session(ctx, root); err != nil || workspace.Root(above.Dir) == repo.Top {
			return nil, err
		}
	}
	err = repo.Hold(ctx, func(repo *checkpoint.Repo) error {
		state, err := repo.Snapshot(ctx)
		if err != nil {
			return err
		}
		if repo.Ignores(state) {
			return fmt.Errorf("the repository in %s ignores this folder; run git init here", repo.Top)
		}
		j.Log.OpenCheckpoint(store.Checkpoint{
			Run: j.ID, Seq: j.firstSeq, Repo: repo.Name, Checkout: repo.Top, All: store.Sides{Before: state},
		})
		return j.Log.Flush()
	})
	if err != nil {
		return nil, err
	}
	return repo, nil
}

// recoverChanges logs those of a run whose process died.
func (r *Runner) recoverChanges(ctx context.Context, run string, out *normalize.Run) {
	c, err := r.Store.Checkpoint(ctx, r.Session, run)
	if err != nil || c.All.After != "" {
		return
	}
	if c.Home != r.Store.Home() {
		out.Emit(event.Notice{Topic: "checkpoint", Text: fmt.Sprintf(
			"Any changes that this run made to files are not recorded, and cannot be undone: it died in %s.", r.Store.Where(ctx, c.Home))})
		return
	}
	if repo, err := r.Commons.Checkpoints.Open(c.Checkout); err == nil && r.closeCheckpoint(repo, run, out) {
		out.Emit(event.Notice{Topic: "checkpoint", Text: "These changes were found after the run had died, and include any made since."})
	}
}

func (r *Runner) closeCheckpoint(repo *checkpoint.Repo, run string, out *normalize.Run) (changed bool) {
	ctx, cancel := context.WithTimeout(r.Term, snapshotLimit)
	defer cancel()
	notice := func(format string, args ...any) {
		out.Emit(event.Notice{Topic: "checkpoint", Text: fmt.Sprintf(format, args...)})
	}
	err := repo.Hold(ctx, func(repo *checkpoint.Repo) error {
		c, err := r.Store.Checkpoint(ctx, r.Session, run)
		if err != nil {
			return err
		}
		files, err := finish(ctx, repo, &c)
		if err != nil {
			return err
		}
		r.Log.CloseCheckpoint(c)
		if changed = len(files) > 0; changed {
			out.Record(event.FilesChanged{Files: files})
			if others, _ := r.Store.Overlapping(ctx, r.Session, c); len(others) > 0 { // only a warning is at stake
				notice("%s worked in this checkout at the same time, so these changes may include theirs. A worktree keeps sessions apart.",
					strings.Join(others, ", "))
			}
		}
		if skipped := repo.Skipped(c.All.Before, c.All.After); len(skipped) > 0 {
			notice("Too large, too many or unreadable, and so left out of diff and undo: %s.", checkpoint.List(skipped))
		}
		return r.Log.Flush()
	})
	if err != nil {
		notice("This run's changes could not be recorded, and cannot be undone: %v.", err)
	}
	return changed
}

// finish fills in the rest of a checkpoint, and lists the files that changed.
func finish(ctx context.Context, repo *checkpoint.Repo, c *store.Checkpoint) (_ []event.FileChange, err error) {
	if c.All.After, err = repo.Snapshot(ctx); err != nil {
		return nil, err
	}
	changes, err := repo.Changes(ctx, c.All.Before, c.All.After)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if c.Changed.Before, c.Changed.After, err = repo.Keep(ctx, changes); err != nil {
		return nil, err
	}
	return repo.Files(ctx, changes)
}
