package reins

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// Leftovers clears away a worktree that holds no work.
func (c child) Leftovers(ctx context.Context) string {
	s := c.run.session
	record, err := s.rt.store.Session(ctx, s.id)
	if w := record.Worktree; err != nil || w.Path == "" || w.Discarded {
		return ""
	}
	if err = s.tidy(ctx, record); err == nil {
		return ""
	}
	where := fmt.Sprintf("the worktree %s, on the branch %s", record.Worktree.Path, record.Worktree.Branch)
	if d, err := s.DiffWorktree(ctx, DiffOptions{MaxPatchBytes: -1}); err == nil && len(d.Files) > 0 {
		return fmt.Sprintf("Its changes to %s are not merged. They are in %s.", changedNames(d), where)
	}
	return fmt.Sprintf("It leaves %s: %v.", where, err)
}

// tidy is a discard that nobody has asked for, and so spares ignored files too.
func (s *Session) tidy(ctx context.Context, record store.Session) error {
	ignored, err := s.rt.tree(record).Ignored(ctx)
	if err != nil {
		return err
	} else if len(ignored) > 0 {
		return fmt.Errorf("git ignores %s there, which no merge brings along", checkpoint.List(ignored))
	}
	_, err = s.discard(ctx, DiscardOptions{})
	return err
}

func changedNames(d Diff) string {
	names := make([]string, len(d.Files))
	for i, f := range d.Files {
		names[i] = f.Path
	}
	return checkpoint.List(names)
}

// Merge holds no lock while a person decides, and so checks afterwards that it
// does what they were shown.
func (k kin) Merge(ctx context.Context, agent store.Session, gate runner.EditGate) (string, error) {
	s := k.rt.handle(agent)
	if agent.Worktree.Discarded {
		return "It has no work that is not merged.", nil
	}
	record, t, err := s.ownTree(ctx)
	if err == nil {
		err = k.rt.checkIdle(ctx, record)
	}
	if err != nil {
		return "", err
	}
	plan, err := t.Plan(ctx)
	if err != nil {
		return "", err
	}
	shown, err := describeMerge(ctx, t, plan)
	if err != nil {
		return "", fmt.Errorf("%w. The worktree is %s", err, t.Path)
	}
	if len(shown.Files) > 0 {
		if verdict := gate(t.Target(), shown.Files, shown.Patch); !verdict.Allow {
			return "", errors.New(verdict.Reason)
		}
	}
	_, err = s.merge(ctx, func(now Diff) error {
		if now.Patch != shown.Patch {
			return errors.New("the files changed in the meantime, so nothing was merged; try again")
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if err := s.tidy(ctx, record); err != nil {
		k.rt.logger.Debug("keeping a merged worktree", "session", s.id, "error", err)
	}
	if len(shown.Files) == 0 {
		return "It has no work that is not merged.", nil
	}
	return "Merged its changes to " + changedNames(shown) + ".", nil
}
