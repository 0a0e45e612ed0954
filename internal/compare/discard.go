package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reins/reins"
)

// Discard removes a comparison with its worktrees, branches and sessions. Without
// force, it removes nothing if any has work that is not applied.
func (a *Arena) Discard(ctx context.Context, id string, force bool) error {
	err := a.edit(ctx, id, func(c *Comparison) error {
		sessions, err := a.removable(ctx, c, force)
		if err != nil {
			return err
		}
		for _, session := range sessions {
			if err := session.DiscardWorktree(ctx, reins.DiscardOptions{Force: force}); err != nil {
				return err
			}
			if err := session.Delete(ctx); err != nil {
				return err
			}
		}
		return os.Remove(a.path(id, recordFile))
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(a.path(id, "")) // Windows would not remove a lock that is held
}

// removable returns the sessions that a comparison still has, or why they must stay.
func (a *Arena) removable(ctx context.Context, c *Comparison, force bool) (sessions []*reins.Session, _ error) {
	var unapplied []string
	for _, attempt := range c.Attempts {
		// The process may have died between making a session and recording it.
		session, err := a.rt.Session(ctx, cmp.Or(attempt.Session, attempt.sessionName(c.ID)))
		if errors.Is(err, reins.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		info, err := session.Info(ctx)
		if err != nil {
			return nil, err
		}
		if info.State != reins.SessionIdle {
			return nil, refuse(reins.ErrBusy, "the session of %v has a run that has not ended; cancel it first", attempt)
		}
		if sessions = append(sessions, session); force || info.Worktree == nil || info.Worktree.State == reins.WorktreeDiscarded {
			continue
		}
		if diff, err := session.DiffWorktree(ctx, reins.DiffOptions{MaxPatchBytes: -1}); err != nil {
			return nil, refuse(reins.ErrUnmerged, "%v may have work that is not applied, but cannot be read: %v", attempt, err)
		} else if len(diff.Files) > 0 {
			unapplied = append(unapplied, attempt.String())
		}
	}
	if unapplied != nil {
		return nil, refuse(reins.ErrUnmerged, "the work of %s is not applied", few(unapplied))
	}
	switch origin, err := a.rt.Session(ctx, originName(c.ID)); {
	case err == nil:
		return append(sessions, origin), nil
	case !errors.Is(err, reins.ErrNotFound):
		return nil, err
	}
	return sessions, nil
}

// few words a list that may be long.
func few(items []string) string {
	const most = 3
	if last := len(items) - 1; last >= most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	} else if last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return items[0]
}
